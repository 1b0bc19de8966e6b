use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Policy;

/// What the operator last saw.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct PoolStatus {
    /// The members whose startd is reporting, less those that are cordoned or being removed.
    pub nodes: u32,
    /// Their allocatable cores.
    pub cpus: u32,
    /// The cores that slots hold, rounded up.
    pub claimed_cpus: u32,
    /// The slots that are starting, idle or running a job.
    pub slots: u32,
    /// Each node group, and then `lent-by-hand` once a node that none selects has been lent by hand.
    pub groups: Vec<GroupStatus>,
    /// The groups in one line, for `kubectl get`.
    pub group_summary: String,
    /// Each group's last `policy` and `attributes` that had no error. They stay in force while
    /// those in the spec have one.
    pub last_good_policies: Vec<GoodPolicy>,
    /// The concurrency limits that are declared or in use, by name.
    pub limits: Vec<LimitStatus>,
    /// The first 32 nodes that are silent, lost or set aside, by name.
    pub troubled_nodes: Vec<TroubledNode>,
    /// The cluster IP at which starters reach their node's startd.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub startd_address: Option<String>,
    /// When the Pool was first `Ready`. From then on, nodes that are down or joining leave it so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_ready_time: Option<Time>,
    /// `Ready` is true while the daemons serve. `InvalidPolicy`, `InvalidSchedule`, `GroupShadowed`
    /// and `CatchAllAfterBorrow` are there only while they are true.
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct GroupStatus {
    /// As in the spec, or `lent-by-hand`.
    pub name: String,
    /// Open, Retiring, Vacating, Closed or Reclaimed. One node's loan or reclaim leaves it as it is.
    pub state: String,
    /// When the clock will next change the state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_change: Option<Time>,
    /// The group's part of the Pool's `nodes`.
    pub nodes: u32,
    /// The group's part of the Pool's `slots`.
    pub slots: u32,
    /// The pods that ask an autoscaler for more nodes.
    pub placeholders: u32,
    /// The core-seconds for which slots on the group's nodes have held a job.
    pub core_seconds_given: u64,
    /// The core-seconds of attempts that were vacated or lost there.
    pub core_seconds_lost: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GoodPolicy {
    /// The node group's name.
    pub group: String,
    #[serde(skip_serializing_if = "crate::is_default")]
    pub policy: Policy,
    /// As in the group.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub attributes: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LimitStatus {
    /// In lower case.
    pub name: String,
    /// Absent if the limit is uncapped: it is in neither `limits` nor a set, and there is no default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capacity: Option<u64>,
    /// The units that slots hold.
    pub used: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TroubledNode {
    /// The Node's name.
    pub name: String,
    /// Silent, Lost or SetAside.
    pub state: String,
    /// Why.
    pub detail: String,
}
