//! `POST namespaces/NAMESPACE/jobactions` takes a [`JobAction`] and gives an [`ActionResult`].

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::JobState;

pub const ACTIONS: &str = "jobactions";

/// It passes over the chosen jobs that its verb does not apply to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct JobAction {
    pub batch: String,
    pub verb: Verb,
    /// Pairs of a first and a last index. Empty: every job.
    #[serde(default)]
    pub ranges: Vec<(u32, u32)>,
    /// Empty: any state.
    #[serde(default)]
    pub states: Vec<JobState>,
    pub constraint: Option<String>,
    /// Kept in the jobs' history, and as the reason of a hold.
    pub reason: Option<String>,
    /// With `Edit`, and only then.
    pub edits: Option<Edits>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verb {
    /// Idle and running jobs.
    Hold,
    /// Held jobs.
    Release,
    /// Jobs that have not ended.
    Remove,
    /// Failed jobs.
    Retry,
    /// Jobs that have not ended or have failed.
    Edit,
}

/// What some jobs have in place of their template's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Edits {
    pub image: Option<String>,
    /// Quantities by resource name.
    pub requests: BTreeMap<String, String>,
    pub priority: Option<i32>,
    /// ClassAd expressions by name: the job's own attributes, `Requirements` and `Rank`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub attributes: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ActionResult {
    pub changed: u32,
    /// Those that were chosen, and passed over for their state.
    pub skipped: u32,
}
