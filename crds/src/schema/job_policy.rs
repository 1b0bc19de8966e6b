//! The rules of the fields that say what becomes of a job that goes wrong.

use super::{
    Error,
    bounds::{EXIT_CODES, MAX_MEMORY_STEPS, MAX_RETRIES},
    common,
    editor::Field,
};

pub fn policy(job: &mut Field) -> Result<(), Error> {
    job.at("maxRetries")?.set("maximum", MAX_RETRIES);
    common::duration(&mut job.at("retryBackoff")?, "0s", "24h");
    common::duration(&mut job.at("timeLimit")?, "1ms", "8760h");
    memory_steps(&mut job.at("retryMemory")?);
    exit_codes(job)
}

fn memory_steps(steps: &mut Field) {
    common::positive_quantity_text(&mut steps.set("maxItems", MAX_MEMORY_STEPS).items());
    steps.rule(
        "!self.all(step, isQuantity(step)) \
         || self.map(step, quantity(step).asApproximateFloat()).isSorted() && self.all(step, \
         self.exists_one(other, quantity(other).compareTo(quantity(step)) == 0))",
        "each amount must be larger than the one before it",
    );
}

fn exit_codes(job: &mut Field) -> Result<(), Error> {
    for field in ["successExitCodes", "noRetryExitCodes"] {
        let mut codes = job.at(field)?;
        codes.set("maxItems", EXIT_CODES).items().set("minimum", 0).set("maximum", EXIT_CODES - 1);
    }
    job.rule(
        "!has(self.noRetryExitCodes) || self.noRetryExitCodes.all(code, \
         has(self.successExitCodes) && size(self.successExitCodes) > 0 \
         ? !(code in self.successExitCodes) : code != 0)",
        "noRetryExitCodes can't have a code that means success",
    );
    Ok(())
}
