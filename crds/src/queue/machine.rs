//! A node as its Pool's negotiator sees it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use kube::core::ObjectMeta;
use serde::{Deserialize, Serialize};

use super::Column;

pub const MACHINE_KIND: &str = "Machine";
pub const MACHINE_AD_KIND: &str = "MachineAd";
pub const MACHINES: &str = "machines";

/// A node that a Pool selects or was lent, member or not. It has the Node's name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Machine {
    pub api_version: String,
    pub kind: String,
    pub metadata: ObjectMeta,
    pub pool: String,
    pub group: String,
    /// The negotiator's word, such as `Open`, `Vacating` or `Lost`.
    pub state: String,
    /// Why, where the state does not say it all.
    pub reason: Option<String>,
    /// When the clock will next change its state.
    pub next_change: Option<Timestamp>,
    pub millicpus: u64,
    pub claimed_millicpus: u64,
    /// Those that have not ended.
    pub slots: u32,
    /// Those that hold a job.
    pub busy_slots: u32,
}

/// What a job's expressions see of a machine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MachineAd {
    pub api_version: String,
    pub kind: String,
    pub metadata: ObjectMeta,
    pub pool: String,
    /// ClassAd expressions, by name.
    pub attributes: BTreeMap<String, String>,
}

pub type MachineList = PooledList<Machine>;

/// What the Pools' negotiators have listed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PooledList<T> {
    pub items: Vec<T>,
    /// The Pools whose items are missing from the list.
    pub unavailable: Vec<UnavailablePool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("the negotiator of the Pool {pool} is unavailable: {why}")]
pub struct UnavailablePool {
    pub pool: String,
    pub why: String,
}

impl Machine {
    /// Claimed and allocatable, such as `2.5/8`.
    pub fn cores(&self) -> String {
        let [claimed, all] = [self.claimed_millicpus, self.millicpus].map(|it| it as f64 / 1000.0);
        format!("{claimed}/{all}")
    }
}

pub const MACHINE_COLUMNS: &[Column<Machine>] = &[
    Column::new("Name", |it, _| it.metadata.name.clone()),
    Column::new("Pool", |it, _| Some(it.pool.clone())),
    Column::new("Group", |it, _| Some(it.group.clone())),
    Column::new("State", |it, _| Some(it.state.clone())),
    Column::new("Until", |it, _| Some(format!("{:.0}", it.next_change?))),
    Column::new("Cores", |it, _| Some(it.cores())),
    Column::new("Slots", |it, _| Some(it.slots.to_string())),
    Column::wide("Busy", |it, _| Some(it.busy_slots.to_string())),
    Column::new("Reason", |it, _| it.reason.clone()),
];
