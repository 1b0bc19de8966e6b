//! An AccessPoint's backup, in parts that each end well within the API server's time limit.
//!
//! - `GET backups/ACCESS_POINT` takes a [`BackupQuery`] and gives the next bytes.
//! - `PUT backups/ACCESS_POINT` takes a [`RestoreQuery`] and the next bytes, and gives a [`RestoreProgress`].

use serde::{Deserialize, Serialize};

pub const BACKUPS: &str = "backups";
/// `true` on the last part of a backup. An earlier one may be empty.
pub const LAST_PART_HEADER: &str = "kondor-last-part";

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct BackupQuery {
    /// A number that the caller picks for all parts of one transfer.
    pub id: u64,
    pub offset: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RestoreQuery {
    pub id: u64,
    pub offset: u64,
    #[serde(default)]
    pub last: bool,
    /// Without this, only an empty queue is restored over.
    #[serde(default)]
    pub replace: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RestoreProgress {
    /// If false, the part is to be sent again.
    pub taken: bool,
}
