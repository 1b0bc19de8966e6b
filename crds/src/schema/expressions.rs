//! The bounds of ClassAd expressions. Only the operator can tell whether they parse.

use super::{
    Error,
    bounds::{MAX_EXPRESSION_LENGTH, MAX_QUEUE_ATTRIBUTES},
    common::{self, MAX_LABEL_LENGTH},
    editor::Field,
};
use crate::{JobPolicy, ads::reserved_attributes};

pub fn of_job(job: &mut Field) -> Result<(), Error> {
    for field in ["requirements", "rank", "concurrencyLimitsExpr"] {
        expression(&mut job.at(field)?);
    }
    for (field, _) in JobPolicy::default().expressions() {
        expression(&mut job.at("policy")?.at(field)?);
    }
    job.rule(
        "!has(self.concurrencyLimitsExpr) || !has(self.concurrencyLimits) \
         || size(self.concurrencyLimits) == 0",
        "concurrencyLimits and concurrencyLimitsExpr can't be used together",
    );
    expression(&mut job.at("envFromMachine.*")?);
    // A rule for so many names would cost too much, so the operator checks them.
    job.at("queueAttributes")?.set("maxProperties", MAX_QUEUE_ATTRIBUTES);
    let mut map = job.at("attributes")?;
    let reserved = reserved_attributes();
    let lower_case = reserved.join("', '").to_ascii_lowercase();
    attributes(&mut map)?;
    map.rule(
        &format!("self.all(name, !(name.lowerAscii() in ['{lower_case}']))"),
        &format!("can't have those that Kondor sets: {}", reserved.join(", ")),
    );
    Ok(())
}

pub fn of_group(group: &mut Field) -> Result<(), Error> {
    let mut policy = group.at("policy")?;
    for field in ["start", "rank", "preempt", "suspend", "continue"] {
        expression(&mut policy.at(field)?);
    }
    // Kubernetes escapes the names that CEL reserves.
    policy.rule(
        "!has(self.__continue__) || has(self.suspend)",
        "continue can't be used without suspend",
    );
    attributes(&mut group.at("attributes")?)
}

fn expression(text: &mut Field) {
    text.set("minLength", 1).set("maxLength", MAX_EXPRESSION_LENGTH);
}

fn attributes(map: &mut Field) -> Result<(), Error> {
    common::names_that_ignore_case(
        map,
        MAX_LABEL_LENGTH,
        "^[A-Za-z_][A-Za-z0-9_]*$",
        "letters, digits and '_', with no digit first",
    );
    expression(&mut map.at("*")?);
    Ok(())
}
