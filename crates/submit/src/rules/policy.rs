use kondor_classad::{Value, is_attribute_name};

use super::Outcome;
use crate::Refusal;
use crate::jobs::Draft;
use crate::macros::Given;

const DEFAULT_MAX_RETRIES: i64 = 2;

/// Any of the three commands for retries turns them on. They all end up in `OnExitRemove`.
pub fn retries(job: &mut Draft) -> Outcome {
    let max = job.integer(&["max_retries", "JobMaxRetries"])?;
    let success = job.integer(&["success_exit_code", "JobSuccessExitCode"])?;
    let until = job.command(&["retry_until"])?;
    let remove = job.command(&["on_exit_remove", "OnExitRemove"])?;
    let numbers = max.iter().chain(&success).map(|(_, given)| given);
    let Some(cause) = numbers.chain(&until).next() else {
        return remove.map_or(Ok(()), |given| job.set_expression("OnExitRemove", &given));
    };

    job.set("JobMaxRetries", max.as_ref().map_or(DEFAULT_MAX_RETRIES, |(max, _)| *max), cause);
    job.default("OnExitHold", false);
    let mut text = String::from("NumJobCompletions > JobMaxRetries || ExitCode =?= ");
    text += if success.is_some() { "JobSuccessExitCode" } else { "0" };
    if let Some((code, given)) = &success {
        job.set("JobSuccessExitCode", *code, given);
    }
    if let Some(until) = &until {
        text += &match job.macros.site.evaluate(&until.text)? {
            Value::Int(code) => format!(" || ExitCode =?= {code}"),
            _ => alternative(job, "retry_until", until)?,
        };
    }
    if let Some(remove) = &remove {
        text += &alternative(job, "OnExitRemove", remove)?;
    }
    let location = remove.as_ref().unwrap_or(cause).location.clone();
    job.set_expression("OnExitRemove", &Given { text, location })
}

/// ` || given`, with brackets if a `?:` in it may bind more loosely than that.
fn alternative(job: &mut Draft, name: &str, given: &Given) -> Result<String, Refusal> {
    job.parse(name, &given.text, given.location.as_ref())?;
    Ok(match given.text.replace("=?=", "").contains('?') {
        true => format!(" || ({})", given.text),
        false => format!(" || {}", given.text),
    })
}

pub fn concurrency_limits(job: &mut Draft) -> Outcome {
    let expression = job.command(&["concurrency_limits_expr"])?;
    let given = match (job.command(&["concurrency_limits"])?, expression) {
        (None, None) => return Ok(()),
        (None, Some(given)) => return job.set_expression("ConcurrencyLimits", &given),
        (Some(given), None) => given,
        (Some(given), Some(_)) => {
            let reason = "concurrency_limits and concurrency_limits_expr can't be used together";
            return Err(given.refuse(reason));
        }
    };
    let text = given.text.to_ascii_lowercase();
    let mut limits = Vec::from_iter(text.split([',', ' ', '\t']).filter(|limit| !limit.is_empty()));
    for limit in &limits {
        let name = limit.split(':').next().unwrap_or(limit);
        if !name.splitn(2, '.').all(is_attribute_name) {
            return Err(given
                .refuse(format!("Invalid concurrency limit '{limit}'"))
                .way_round("A name has letters, digits, _ and at most one dot."));
        }
    }
    limits.sort_unstable();
    job.set("ConcurrencyLimits", limits.join(","), &given);
    Ok(())
}
