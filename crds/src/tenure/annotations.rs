//! What `kubectl kondor lend` and `reclaim` write.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// The Node annotation [`crate::labels::LOAN`], as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loan {
    pub pool: String,
    /// Only decides whether the loan or a reclaim came later. A loan holds as soon as it is seen.
    pub at: Timestamp,
    pub until: Timestamp,
}

/// The Node annotation [`crate::labels::RECLAIM`], or the Pool annotation
/// [`crate::labels::GROUP_RECLAIM_PREFIX`] and a group's name, as JSON.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reclaim {
    pub at: Timestamp,
    pub mode: ReclaimMode,
    /// The end of the stay that it cut short, so that no later edit revives or voids it. Without
    /// it, that stay is looked up in the present schedule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ReclaimMode {
    Now,
    Graceful,
    Peaceful,
}
