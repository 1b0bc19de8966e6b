//! `GET namespaces/NAMESPACE/jobevents/ACCESS_POINT/log` takes an [`EventsQuery`] and gives an
//! [`EventPage`]. Only a batch with `recordEvents` has any.
//!
//! It is a `log` because that may wait without holding one of the API server's few seats.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Attempt;

pub const EVENTS: &str = "jobevents";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct EventsQuery {
    /// From the path.
    #[serde(skip)]
    pub access_point: String,
    /// 0: those of all the namespace's batches.
    pub cluster: u64,
    /// Only those with a higher sequence number.
    pub after: u64,
    /// Put off an empty answer for a while.
    pub wait: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EventPage {
    /// In order, and at most 1,000.
    pub items: Vec<LoggedEvent>,
    /// The `after` of the next call.
    pub cursor: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LoggedEvent {
    /// It rises over all of an AccessPoint's batches, and is never used twice.
    pub sequence: u64,
    pub at: Timestamp,
    pub cluster: u64,
    /// The first and the last index of the jobs that it happened to.
    pub jobs: (u32, u32),
    pub kind: EventKind,
    /// For the first three kinds.
    pub attempt: Option<Attempt>,
    /// The spool has outputs of that attempt.
    pub saved_outputs: bool,
    pub hold_code: Option<u32>,
    pub hold_subcode: Option<u32>,
    /// Why the jobs were held, released or removed, and by whom.
    pub reason: Option<String>,
    pub user: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EventKind {
    Started,
    /// The attempt ended, and the job did not succeed or fail for good with it.
    Evicted,
    /// The attempt ended, and so did the job.
    Terminated,
    /// This and the next follow the `Evicted` of a job that ended by itself, and precede that of one
    /// that they stopped.
    Held,
    Removed,
    /// A retry of a failed job too.
    Released,
}
