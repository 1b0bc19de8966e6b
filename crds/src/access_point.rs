use k8s_openapi::apimachinery::pkg::{
    api::resource::Quantity,
    apis::meta::v1::{Condition, LabelSelector},
};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A job queue: a schedd and its volume.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "kondor.dev",
    version = "v1alpha1",
    kind = "AccessPoint",
    status = "AccessPointStatus"
)]
#[serde(rename_all = "camelCase")]
pub struct AccessPointSpec {
    /// The Pool that runs this queue's jobs.
    pub pool: String,
    /// The namespaces whose JobBatches are taken. `{}` selects every namespace.
    pub namespace_selector: LabelSelector,
    pub storage: Storage,
}

/// The volume that holds the queue and the jobs' output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Storage {
    pub size: Quantity,
    pub storage_class_name: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct AccessPointStatus {
    pub conditions: Vec<Condition>,
}
