//! `GET namespaces/NAMESPACE/batchjobs/NAME/history` gives a [`JobHistory`].

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::BatchJob;

/// Each list has the latest 1,000 at most, the oldest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobHistory {
    pub job: BatchJob,
    pub attempts: Vec<Attempt>,
    pub events: Vec<JobEvent>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    /// From 1.
    pub number: u32,
    pub node: String,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    /// `Running`, `Exited`, `Vacated`, `TimedOut`, `OutOfMemory`, `OutOfDisk`, `CannotStart`,
    /// `InputFailed` or `OutputFailed`.
    pub outcome: String,
    pub exit_code: Option<i32>,
    /// The signal that ended its first process, if one did.
    pub signal: Option<i32>,
    pub detail: Option<String>,
    pub usage: Option<Usage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub wall_millis: u64,
    pub cpu_millis: u64,
    pub peak_memory_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobEvent {
    pub at: Timestamp,
    /// `Submitted`, `Held`, `Released`, `Removed`, `Retried` or `Edited`.
    pub kind: String,
    pub detail: Option<String>,
    /// Who asked for it, if anyone did.
    pub user: Option<String>,
}
