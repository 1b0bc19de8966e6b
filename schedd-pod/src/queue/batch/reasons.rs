//! What users are told of a job that went wrong. A hold's reason names no job, as it is also shown
//! for all that are held alike.

use kondor_protocol::v1::{Finished, Outcome};

use crate::queue::amendments::quantity;

const MAX_DETAIL_BYTES: usize = 2048;
/// The kubelet's words for an emptyDir that is over its own limit.
const VOLUME_OVERFLOW: &str = "Usage of EmptyDir volume";

pub fn clip(detail: &str) -> &str {
    &detail[..detail.floor_char_boundary(MAX_DETAIL_BYTES)]
}

pub fn failure(index: u32, detail: &str) -> String {
    format!("job {index}: {detail}")
}

pub fn describe(result: &Finished) -> String {
    let exited = || format!("exited with code {}", result.exit_code.unwrap_or(-1));
    let headline = match result.outcome() {
        Outcome::Vacated => "was vacated".to_owned(),
        Outcome::Exited => exited(),
        Outcome::OutOfMemory => "ran out of memory".to_owned(),
        Outcome::OutOfDisk => "ran out of disk space".to_owned(),
        Outcome::CannotStart => "could not start".to_owned(),
        Outcome::TimedOut => "was stopped at its time limit".to_owned(),
        Outcome::InputFailed => "could not get its inputs".to_owned(),
        Outcome::OutputFailed => format!("{}, and its outputs could not be saved", exited()),
    };
    match result.detail.as_str() {
        "" => headline,
        detail => format!("{headline}: {}", clip(detail)),
    }
}

pub fn out_of_memory(batch: &str, bytes: u64) -> String {
    let remedy = format!("Add a step to job.retryMemory or run {}", edit(batch, "--memory SIZE"));
    then_release(&format!("ran out of memory at {}", quantity(bytes)), &remedy, batch)
}

pub fn out_of_disk(batch: &str, result: &Finished) -> String {
    if result.detail.contains(VOLUME_OVERFLOW) {
        return then_release(&describe(result), "Raise its sizeLimit in job.volumes", batch);
    }
    let command = edit(batch, "--request ephemeral-storage=SIZE");
    then_release(&describe(result), &format!("Write to a volume or run {command}"), batch)
}

pub fn cannot_start(batch: &str, result: &Finished) -> String {
    then_release(&describe(result), "Check job.command, job.workingDir and job.image", batch)
}

pub fn input_failed(batch: &str, result: &Finished) -> String {
    then_release(&describe(result), "Check job.inputs", batch)
}

pub fn output_failed(batch: &str, result: &Finished) -> String {
    then_release(&describe(result), "Check the job's logs and job.outputs", batch)
}

pub fn held_by_policy(batch: &str, finding: &str) -> String {
    then_release(finding, "Deal with the cause or change the expression", batch)
}

pub fn paused(batch: &str, failures: u32) -> String {
    let what = format!("pauseAfterFailures: {failures} failed before any job succeeded");
    then_release(&what, &format!("See why with `kubectl kondor describe {batch}`"), batch)
}

fn edit(batch: &str, flag: &str) -> String {
    format!("`kubectl kondor edit {batch} --state Held {flag}`")
}

fn then_release(what: &str, remedy: &str, batch: &str) -> String {
    format!(
        "{}. {remedy}, then run `kubectl kondor release {batch}`",
        what.trim_end_matches(['.', ' '])
    )
}

/// Such as `held by ada`, or in HTCondor's form `wrong input (by user ada)`.
pub fn by_user(done: &str, user: &str, reason: &str) -> String {
    match (clip(reason), clip(user)) {
        ("", "") => format!("{done} by a user"),
        ("", user) => format!("{done} by {user}"),
        (reason, "") => reason.to_owned(),
        (reason, user) => format!("{reason} (by user {user})"),
    }
}
