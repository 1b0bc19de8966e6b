//! A schedd's jobs in the API's words.

use std::collections::BTreeMap;

use jiff::Timestamp;
use kondor_crds::queue::{
    API_VERSION, Attempt, BATCH_LABEL, BatchJob, Counts, Edits, JobEvent, JobHistory, JobName,
    JobState, KIND, Scope, Usage,
};
use kondor_protocol::v1::{self, Outcome};
use kube::core::ObjectMeta;

use super::Batch;

pub fn job(batch: &Batch, job: v1::Job) -> BatchJob {
    BatchJob {
        api_version: API_VERSION.into(),
        kind: KIND.into(),
        metadata: ObjectMeta {
            name: Some(JobName { batch: batch.name.clone(), index: job.index }.to_string()),
            namespace: Some(batch.namespace.clone()),
            labels: Some([(BATCH_LABEL.into(), batch.name.clone())].into()),
            creation_timestamp: batch.created.clone(),
            ..ObjectMeta::default()
        },
        index: job.index,
        state: api_state(job.state()),
        node: some(job.node),
        starts: job.starts,
        exit_code: job.exit_code,
        hold_code: job.hold.as_ref().and_then(|hold| hold_code(hold.code)),
        hold_subcode: job.hold.as_ref().map(|hold| hold.subcode),
        hold_reason: job.hold.map(|hold| hold.reason),
        reason: some(job.detail),
        started_at: job.started_unix_millis.map(time),
        ended_at: job.ended_unix_millis.map(time),
        usage: job.usage.map(usage),
        edits: job.amendment.map(edits).filter(|edits| *edits != Edits::default()),
        variables: by_name(job.variables),
    }
}

pub fn history(batch: &Batch, history: v1::JobHistory) -> JobHistory {
    JobHistory {
        job: job(batch, history.job.unwrap_or_default()),
        attempts: history.attempts.into_iter().map(attempt).collect(),
        events: history.events.into_iter().map(event).collect(),
    }
}

pub fn attempt(attempt: v1::Attempt) -> Attempt {
    let outcome = match attempt.outcome.map(|_| attempt.outcome()) {
        None => "Running",
        Some(Outcome::Exited) => "Exited",
        Some(Outcome::Vacated) => "Vacated",
        Some(Outcome::TimedOut) => "TimedOut",
        Some(Outcome::OutOfMemory) => "OutOfMemory",
        Some(Outcome::OutOfDisk) => "OutOfDisk",
        Some(Outcome::CannotStart) => "CannotStart",
        Some(Outcome::InputFailed) => "InputFailed",
        Some(Outcome::OutputFailed) => "OutputFailed",
    };
    Attempt {
        number: attempt.number,
        node: attempt.node,
        started_at: time(attempt.started_unix_millis),
        ended_at: attempt.ended_unix_millis.map(time),
        outcome: outcome.into(),
        exit_code: attempt.exit_code,
        signal: attempt.signal,
        detail: some(attempt.detail),
        usage: attempt.usage.map(usage),
    }
}

fn event(v1::JobEvent { unix_millis, kind, detail, user }: v1::JobEvent) -> JobEvent {
    JobEvent { at: time(unix_millis), kind, detail: some(detail), user: some(user) }
}

fn usage(v1::Usage { wall_millis, cpu_millis, peak_memory_bytes }: v1::Usage) -> Usage {
    Usage { wall_millis, cpu_millis, peak_memory_bytes }
}

fn edits(v1::Amendment { image, requests, priority, .. }: v1::Amendment) -> Edits {
    Edits { image: some(image), requests: by_name(requests), priority, ..Edits::default() }
}

pub fn counts(counts: v1::Counts) -> Counts {
    let v1::Counts { total, idle, running, held, succeeded, failed, removed } = counts;
    Counts { total, idle, running, held, succeeded, failed, removed }
}

pub fn ad(attributes: Vec<v1::Attribute>) -> BTreeMap<String, String> {
    attributes.into_iter().map(|it| (it.name, it.expression)).collect()
}

pub fn schedd_scope(scope: Scope) -> v1::Scope {
    match scope {
        Scope::Queue => v1::Scope::Queue,
        Scope::History => v1::Scope::History,
        Scope::All => v1::Scope::All,
    }
}

/// A `HoldCode`'s number is HTCondor's.
pub fn hold_code(code: i32) -> Option<u32> {
    u32::try_from(code).ok().filter(|code| *code != 0)
}

pub fn time(unix_millis: i64) -> Timestamp {
    Timestamp::from_millisecond(unix_millis).unwrap_or_default()
}

fn by_name(variables: Vec<v1::Variable>) -> BTreeMap<String, String> {
    variables.into_iter().map(|it| (it.name, it.value)).collect()
}

pub fn some(text: String) -> Option<String> {
    (!text.is_empty()).then_some(text)
}

macro_rules! same_states {
    ($($state:ident),*) => {
        pub fn api_state(state: v1::JobState) -> JobState {
            match state { $(v1::JobState::$state => JobState::$state),* }
        }

        pub fn schedd_state(state: JobState) -> v1::JobState {
            match state { $(JobState::$state => v1::JobState::$state),* }
        }
    };
}

same_states!(Idle, Running, Held, Succeeded, Failed, Removed);
