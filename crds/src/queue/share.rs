//! A namespace's or an owner's part of a Pool.

use kube::core::ObjectMeta;
use serde::{Deserialize, Serialize};

use super::Column;

pub const SHARE_KIND: &str = "Share";
pub const SHARES: &str = "shares";

/// It is named `POOL.NAMESPACE`, or `POOL.NAMESPACE.OWNER`. A slot counts as the part of its node's
/// cores that equals its largest part of any resource there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Share {
    pub api_version: String,
    pub kind: String,
    pub metadata: ObjectMeta,
    pub pool: String,
    pub namespace: String,
    /// `None` for the namespace as a whole.
    pub owner: Option<String>,
    pub weight: f64,
    /// What it has held, averaged with the Pool's half-life.
    pub usage_cores: f64,
    pub held_cores: f64,
    /// What it would hold if every job could run on every node.
    pub due_cores: f64,
    /// For the nodes that are present.
    pub floor_cores: Option<f64>,
    pub ceiling_cores: Option<f64>,
    pub max_jobs_running: Option<u32>,
    pub running_jobs: u64,
    pub idle_jobs: u64,
}

pub const SHARE_COLUMNS: &[Column<Share>] = &[
    Column::new("Pool", |it, _| Some(it.pool.clone())),
    Column::new("Namespace", |it, _| Some(it.namespace.clone())),
    Column::new("Owner", |it, _| Some(it.owner.as_deref().unwrap_or("(all)").into())),
    Column::new("Weight", |it, _| Some(it.weight.to_string())),
    Column::new("Usage", |it, _| Some(cores(it.usage_cores))),
    Column::new("Held", |it, _| Some(cores(it.held_cores))),
    Column::new("Due", |it, _| Some(cores(it.due_cores))),
    Column::new("Floor", |it, _| it.floor_cores.map(cores)),
    Column::new("Ceiling", |it, _| it.ceiling_cores.map(cores)),
    Column::new("Cap", |it, _| Some(it.max_jobs_running?.to_string())),
    Column::new("Running", |it, _| Some(it.running_jobs.to_string())),
    Column::new("Idle", |it, _| Some(it.idle_jobs.to_string())),
];

fn cores(amount: f64) -> String {
    format!("{amount:.2}")
}
