//! A batch in one line: its counts, how it stands, and why.

use jiff::Timestamp;
use kondor_crds::queue::{BatchOutline, Column};
use serde::Serialize;

use super::Row;
use crate::{output::BATCH_PREFIX, standing::Standing};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BatchSummary {
    pub namespace: Option<String>,
    pub name: Option<String>,
    #[serde(flatten)]
    pub standing: Standing,
    pub access_point: String,
    pub cluster: Option<u64>,
    pub created_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
}

impl From<BatchOutline> for BatchSummary {
    fn from(batch: BatchOutline) -> Self {
        let ending = batch.condition("Complete", true).or(batch.condition("Failed", true));
        Self {
            standing: Standing::of(&batch),
            ended_at: ending.map(|it| it.last_transition_time.0),
            namespace: batch.metadata.namespace,
            name: batch.metadata.name,
            access_point: batch.spec.access_point,
            cluster: batch.status.cluster,
            created_at: batch.metadata.creation_timestamp.map(|time| time.0),
        }
    }
}

impl Row for BatchSummary {
    const NAMESPACE: Column<Self> = Column::new("Namespace", |it, _| it.namespace.clone());
    const PREFIX: &str = BATCH_PREFIX;

    fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }
}
