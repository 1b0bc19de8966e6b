use std::collections::BTreeMap;

use k8s_openapi::{
    api::core::v1::Toleration,
    apimachinery::pkg::apis::meta::v1::{Condition, LabelSelector},
};
use kube::{
    CustomResource,
    core::{Duration, Selector, SelectorExt},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Which nodes are members, and how their slots are kept.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "kondor.dev",
    version = "v1alpha1",
    kind = "Pool",
    status = "PoolStatus",
    shortname = "kpool",
    category = "kondor",
    doc = "The nodes that run jobs, and the negotiator that shares them out."
)]
#[serde(rename_all = "camelCase")]
pub struct PoolSpec {
    /// The Pool's nodes. A node belongs to the first group that selects it, and to the oldest
    /// Pool that does.
    pub node_groups: Vec<NodeGroup>,
    /// How long a slot with no job is kept for the next one, such as `10s` or `2m30s`.
    #[serde(default = "default_unused_claim_timeout")]
    pub unused_claim_timeout: Duration,
}

fn default_unused_claim_timeout() -> Duration {
    std::time::Duration::from_secs(10).into()
}

/// Nodes that are treated alike.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NodeGroup {
    /// Unique in the Pool. Members have it as their label `kondor.dev/group`.
    pub name: String,
    /// The group's nodes, by their labels. `{}` selects every node.
    pub selector: LabelSelector,
    /// The taints that any job may tolerate on the group's nodes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tolerations: Vec<Toleration>,
}

/// What the operator last saw.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct PoolStatus {
    /// The members whose startd is reporting.
    pub nodes: u32,
    /// Their allocatable cores.
    pub cpus: u32,
    /// The cores that slots hold, rounded up.
    pub claimed_cpus: u32,
    /// The slots that are starting, idle or running a job.
    pub slots: u32,
    /// The cluster IP at which starters reach their node's startd.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub startd_address: Option<String>,
    /// `Ready` is true while the negotiator serves and, if there are nodes, a startd is ready.
    pub conditions: Vec<Condition>,
}

impl PoolSpec {
    /// The group of a node with these labels. A selector that can't be read selects nothing.
    pub fn group_of(&self, node_labels: &BTreeMap<String, String>) -> Option<&NodeGroup> {
        self.node_groups.iter().find(|group| {
            Selector::try_from(group.selector.clone()).is_ok_and(|it| it.matches(node_labels))
        })
    }
}
