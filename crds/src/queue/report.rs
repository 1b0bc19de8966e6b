//! `GET namespaces/NAMESPACE/batchreports/BATCH` gives a [`BatchReport`].

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::JobState;

pub const REPORTS: &str = "batchreports";

/// How a batch's jobs have fared, as its schedd has it now.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BatchReport {
    pub batch: String,
    pub counts: Counts,
    pub ended_at: Option<Timestamp>,
    /// Its files and logs are no longer kept.
    pub expired: bool,
    /// The failed and the held jobs: the 20 commonest causes, the commonest first.
    pub troubles: Vec<Trouble>,
    /// The template's, with the defaults.
    pub requests: BTreeMap<String, String>,
    /// Those that the template sets.
    #[serde(default)]
    pub limits: BTreeMap<String, String>,
    /// These three are over the attempts that were measured and not vacated.
    pub wall_millis: Option<Spread>,
    pub millicpus: Option<Spread>,
    pub peak_memory_bytes: Option<Spread>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub total: u32,
    pub idle: u32,
    pub running: u32,
    pub held: u32,
    pub succeeded: u32,
    pub failed: u32,
    pub removed: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Trouble {
    pub state: JobState,
    pub hold_code: Option<u32>,
    pub cause: String,
    pub jobs: u32,
    /// The first five.
    pub indexes: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Spread {
    pub mean: u64,
    pub max: u64,
}
