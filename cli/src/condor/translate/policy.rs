//! Retries, holds and the expressions that decide about a job.

use kondor_classad::Expr;
use kondor_crds::ads::reserved_attributes;
use kondor_submit::Refusal;
use serde_json::json;

use super::{
    Purpose,
    job::Job,
    matching::is_among,
    part::{Fields, Part},
};

const MAX_RETRIES: u32 = 1000;
const COMPLETED: i64 = 4;
const HELD: u8 = 5;
const RETRIES_ARE_USED_UP: &str = "NumJobCompletions > JobMaxRetries";
const EXIT_CODE_IS: &str = "ExitCode =?= ";

pub fn policy(job: &Job, part: &mut Part) -> Result<(), Refusal> {
    let retries = job.number::<u32>("JobMaxRetries")?;
    if let Some(retries @ 1..) = retries {
        part.set("maxRetries", retries.min(MAX_RETRIES));
        part.warnings.extend((retries > MAX_RETRIES).then(|| {
            job.warning("JobMaxRetries", format!("a job is retried at most {MAX_RETRIES} times"))
        }));
    }
    let success = job.number::<u8>("JobSuccessExitCode")?.unwrap_or(0);
    if success != 0 {
        part.set("successExitCodes", [success]);
    }

    let mut policy = Fields::new();
    let mut holds = Vec::from_iter(condition(job, part, "PeriodicHold"));
    for limit in ["AllowedExecuteDuration", "AllowedJobDuration"] {
        holds.extend(
            job.number::<u64>(limit)?.map(|seconds| {
                format!("JobStatus == 2 && time() - JobCurrentStartDate > {seconds}")
            }),
        );
    }
    match holds.as_slice() {
        [] => None,
        [hold] => policy.insert("periodicHold".into(), hold.as_str().into()),
        _ => policy.insert("periodicHold".into(), format!("({})", holds.join(") || (")).into()),
    };
    for (field, attribute) in [
        ("periodicRelease", "PeriodicRelease"),
        ("periodicRemove", "PeriodicRemove"),
        ("onExitHold", "OnExitHold"),
    ] {
        policy.extend(condition(job, part, attribute).map(|text| (field.into(), text.into())));
    }
    let ending = ending(job, part, retries, success);
    policy.extend(ending.map(|text| ("onExitRemove".into(), text.into())));
    if !policy.is_empty() {
        part.set("policy", policy);
    }

    if job.number("JobStatus")? == Some(HELD) {
        part.set("startHeld", true);
    }
    let ended = [("JobStatus", COMPLETED), ("CompletionDate", job.site.now)];
    let stays = job.expr("LeaveJobInQueue").is_some_and(|it| job.evaluate(it, &ended).is_true());
    if job.site.purpose == Purpose::Queue && (stays || job.site.is_spooling) {
        part.set("leaveInQueue", true);
    }
    Ok(())
}

fn condition(job: &Job, part: &mut Part, attribute: &str) -> Option<String> {
    let expr = job.expr(attribute).filter(|expr| **expr != Expr::from(false))?;
    show_attributes(job, part, expr);
    Some(expr.to_string())
}

/// `OnExitRemove`, less what `maxRetries` and the exit codes say already.
fn ending(job: &Job, part: &mut Part, retries: Option<u32>, success: u8) -> Option<String> {
    let expr = job.expr("OnExitRemove").filter(|expr| **expr != Expr::from(true))?;
    let text = expr.to_string();
    let added = ["JobSuccessExitCode", "0"].iter().filter(|_| retries.is_some()).find_map(|code| {
        text.strip_prefix(&format!("{RETRIES_ARE_USED_UP} || {EXIT_CODE_IS}{code}"))
    });
    let own = match added {
        Some("") => return None,
        Some(rest) => rest.strip_prefix(" || ").unwrap_or(&text),
        None => &text,
    };
    // Without retries the job ends at its first exit, which is also what no expression means.
    if added.is_some() && retries == Some(0) {
        return None;
    }
    let code = own.strip_prefix(EXIT_CODE_IS).and_then(|code| code.parse::<u8>().ok());
    if let Some(code) = code.filter(|_| added.is_some()) {
        part.set_list("noRetryExitCodes", Vec::from_iter((code != success).then_some(code)));
        return None;
    }
    show_attributes(job, part, &own.parse().unwrap_or_else(|_| expr.clone()));
    Some(own.into())
}

/// A manifest has only those of HTCondor's attributes that its policy reads.
fn show_attributes(job: &Job, part: &mut Part, expr: &Expr) {
    if job.site.purpose == Purpose::Manifest {
        let reserved = reserved_attributes();
        for (name, definition) in job.read_by(expr).iter().filter(|it| !is_among(it.0, &reserved)) {
            let text = part.hole(definition.to_string());
            part.set("queueAttributes", json!({name.as_str(): text}));
        }
    }
}
