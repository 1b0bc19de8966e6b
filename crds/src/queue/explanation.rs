//! Why a batch's jobs wait, or one of them.

use kube::core::ObjectMeta;
use serde::{Deserialize, Serialize};

use super::{BatchJob, Column, Counts};

pub const EXPLANATION_KIND: &str = "Explanation";
pub const EXPLANATIONS: &str = "explanations";

/// It has the JobBatch's name. What does not apply is `null` or empty, never left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    pub api_version: String,
    pub kind: String,
    pub metadata: ObjectMeta,
    /// One CamelCase word.
    pub reason: String,
    pub message: String,
    /// Something is in the way that is not just the turn of other jobs.
    pub blocked: bool,
    /// Those that the Pool selects or was lent, if its negotiator has judged the jobs.
    pub nodes: Option<u32>,
    /// Those of them that would take a job if they were empty.
    pub matching_nodes: Option<u32>,
    /// Each judged alone, and the one that rules out the most nodes first.
    pub clauses: Vec<Clause>,
    pub notes: Vec<Note>,
    pub counts: Counts,
    /// The one that was asked about, if its schedd has it.
    pub job: Option<BatchJob>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Clause {
    pub text: String,
    pub nodes_ruled_out: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    /// One CamelCase word.
    pub topic: String,
    pub text: String,
}

pub const EXPLANATION_COLUMNS: &[Column<Explanation>] = &[
    Column::new("Name", |it, _| it.metadata.name.clone()),
    Column::new("Reason", |it, _| Some(it.reason.clone())),
    Column::new("Matching", |it, _| Some(format!("{}/{}", it.matching_nodes?, it.nodes?))),
    Column::new("Message", |it, _| Some(it.message.clone())),
];
