//! The part of a JobBatch that readers of the queue need.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::{Resource, core::ObjectMeta};
use serde::Deserialize;

use crate::{JobBatch, JobBatchStatus};

/// A JobBatch without its items and its template, which can be large, or unreadable to this version.
#[derive(Resource, Clone, Debug, Deserialize)]
#[resource(inherit = JobBatch)]
pub struct BatchOutline {
    pub metadata: ObjectMeta,
    pub spec: BatchOutlineSpec,
    #[serde(default)]
    pub status: JobBatchStatus,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BatchOutlineSpec {
    pub access_point: String,
    #[serde(default)]
    pub suspend: bool,
}

impl BatchOutline {
    /// The condition of this type, if it has this status.
    pub fn condition(&self, type_: &str, status: bool) -> Option<&Condition> {
        let status = if status { "True" } else { "False" };
        self.status.conditions.iter().find(|it| it.type_ == type_ && it.status == status)
    }
}
