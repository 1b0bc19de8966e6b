//! What users are told of a job that went wrong. A hold's reason names no job, as it is also shown
//! for all that are held alike.

use kondor_protocol::v1::{Finished, HoldCode, Outcome};

use crate::queue::{amendments::quantity, records::BatchRecord, standing::HoldKind};

const MAX_DETAIL_BYTES: usize = 2048;
/// The kubelet's words for an emptyDir that is over its own limit.
const VOLUME_OVERFLOW: &str = "Usage of EmptyDir volume";

pub fn clip(detail: &str) -> &str {
    &detail[..detail.floor_char_boundary(MAX_DETAIL_BYTES)]
}

pub fn failure(index: u32, detail: &str) -> String {
    format!("job {index}: {detail}")
}

/// It has none of the job's own text, and so may be shown to other tenants.
pub fn headline(result: &Finished) -> String {
    let exited = || format!("exited with code {}", result.exit_code.unwrap_or(-1));
    match result.outcome() {
        Outcome::Vacated => "was vacated".to_owned(),
        Outcome::Exited => exited(),
        Outcome::OutOfMemory => "ran out of memory".to_owned(),
        Outcome::OutOfDisk => "ran out of disk space".to_owned(),
        Outcome::CannotStart => "could not start".to_owned(),
        Outcome::TimedOut => "was stopped at its time limit".to_owned(),
        Outcome::InputFailed => "could not get its inputs".to_owned(),
        Outcome::OutputFailed => format!("{}, and its outputs could not be saved", exited()),
    }
}

pub fn describe(result: &Finished) -> String {
    let headline = headline(result);
    match result.detail.as_str() {
        "" => headline,
        detail if detail.strip_prefix("it ") == Some(&headline) => headline,
        detail => format!("{headline}: {}", clip(detail)),
    }
}

pub fn out_of_memory(batch: &BatchRecord, bytes: u64) -> String {
    let held = held_jobs(batch, HoldKind::MEMORY);
    let remedy = format!("Add a step to job.retryMemory or run {}", edit(&held, "--memory SIZE"));
    then_release(&format!("ran out of memory at {}", quantity(bytes)), &remedy, &held)
}

pub fn out_of_disk(batch: &BatchRecord, result: &Finished) -> String {
    let held = held_jobs(batch, HoldKind::DISK);
    if result.detail.contains(VOLUME_OVERFLOW) {
        return then_release(&describe(result), "Raise its sizeLimit in job.volumes", &held);
    }
    let command = edit(&held, "--request ephemeral-storage=SIZE");
    then_release(&describe(result), &format!("Write to a volume or run {command}"), &held)
}

pub fn cannot_start(batch: &BatchRecord, result: &Finished) -> String {
    let held = held_jobs(batch, HoldKind::of(HoldCode::CannotStart));
    then_release(&describe(result), "Check job.command, job.workingDir and job.image", &held)
}

pub fn input_failed(batch: &BatchRecord, result: &Finished) -> String {
    let held = held_jobs(batch, HoldKind::of(HoldCode::Input));
    then_release(&describe(result), "Check job.inputs", &held)
}

pub fn output_failed(batch: &BatchRecord, result: &Finished) -> String {
    let held = held_jobs(batch, HoldKind::of(HoldCode::Output));
    then_release(&describe(result), "Check the job's logs and job.outputs", &held)
}

pub fn held_by_policy(batch: &BatchRecord, finding: &str) -> String {
    let held = held_jobs(batch, HoldKind::of(HoldCode::Policy));
    then_release(finding, "Deal with the cause or change the expression", &held)
}

pub fn paused(batch: &BatchRecord, failures: u32) -> String {
    let BatchRecord { namespace, name, .. } = batch;
    let what = format!("pauseAfterFailures: {failures} failed before any job succeeded");
    let remedy = format!("See why with `kubectl kondor describe -n {namespace} {name}`");
    then_release(&what, &remedy, &held_jobs(batch, HoldKind::of(HoldCode::Policy)))
}

/// The arguments that choose the jobs which are held alike, and none that a user held.
fn held_jobs(batch: &BatchRecord, kind: HoldKind) -> String {
    let (BatchRecord { namespace, name, .. }, code) = (batch, i32::from(kind.code));
    let subcode = match kind.subcode {
        0 => String::new(),
        subcode => format!(" && HoldReasonSubCode == {subcode}"),
    };
    format!("-n {namespace} {name} --constraint 'HoldReasonCode == {code}{subcode}'")
}

fn edit(jobs: &str, flag: &str) -> String {
    format!("`kubectl kondor edit {jobs} {flag}`")
}

fn then_release(what: &str, remedy: &str, jobs: &str) -> String {
    let what = what.trim_end_matches(['.', ' ']);
    format!("{what}. {remedy}, then run `kubectl kondor release {jobs}`")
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
