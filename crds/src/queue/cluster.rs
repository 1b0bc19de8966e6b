//! Batches by their numbers in one AccessPoint's queue. Below `namespaces/NAMESPACE/`:
//!
//! - `POST clusters` takes a [`ReservationRequest`] and gives a [`Reservation`].
//! - `GET clusters` takes a [`ClustersQuery`] and gives a [`ClusterList`].

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Counts;
use crate::SharedFileSystem;

pub const CLUSTERS: &str = "clusters";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReservationRequest {
    pub access_point: String,
}

/// A number for `spec.reservedCluster`, and the AccessPoint's settings for submit files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reservation {
    pub cluster: u64,
    pub default_image: String,
    pub gpu_resource: String,
    pub shared_file_systems: Vec<SharedFileSystem>,
}

/// Every job is in one of the first two at every moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scope {
    #[default]
    Queue,
    History,
    All,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ClustersQuery {
    pub access_point: String,
    /// Only those that have a job in it.
    pub scope: Scope,
    /// Numbers, separated by commas. Empty: any.
    pub clusters: String,
}

/// As the schedd has them now, by rising number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ClusterList {
    pub items: Vec<ClusterSummary>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ClusterSummary {
    pub cluster: u64,
    /// The JobBatch's name.
    pub batch: String,
    pub uid: String,
    pub counts: Counts,
    /// The jobs that have ended and are still in the queue.
    pub lingering: u32,
    /// The lowest and the highest index in the queue.
    pub queued: Option<(u32, u32)>,
    /// The expressions of `Owner`, `JobBatchName`, `Cmd`, `QDate` and `SubmitFile` in its first job.
    pub attributes: BTreeMap<String, String>,
    /// The sequence number of its latest event. 0: none.
    pub last_event: u64,
}
