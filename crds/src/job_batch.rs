use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::JobTemplate;

/// Many jobs made from one template.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "kondor.dev",
    version = "v1alpha1",
    kind = "JobBatch",
    namespaced,
    status = "JobBatchStatus"
)]
#[serde(rename_all = "camelCase")]
pub struct JobBatchSpec {
    pub access_point: String,
    pub count: u32,
    pub items: Option<Vec<BTreeMap<String, String>>>,
    pub matrix: Option<BTreeMap<String, Vec<String>>>,
    pub suspend: bool,
    pub job: JobTemplate,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct JobBatchStatus {
    /// The schedd's number for the batch, as in `$(Cluster)`. Set once the batch is in the queue.
    pub cluster: Option<u64>,
    pub total: u32,
    pub idle: u32,
    pub running: u32,
    pub held: u32,
    pub succeeded: u32,
    pub failed: u32,
    pub removed: u32,
    pub conditions: Vec<Condition>,
}
