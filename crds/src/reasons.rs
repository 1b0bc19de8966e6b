//! The reasons of a JobBatch's conditions that clients act on.

/// Of `Waiting`: a batch in `after` is not yet Complete.
pub const AFTER: &str = "After";
/// Of `Blocked`, as are the next two. The cause may lie with a batch further up the chain.
pub const AFTER_CYCLE: &str = "AfterCycle";
pub const AFTER_MISSING: &str = "AfterMissing";
pub const AFTER_FAILED: &str = "AfterFailed";
/// Of `Accepted`: what `itemsFrom` names is not there. The operator keeps looking.
pub const ITEMS_NOT_FOUND: &str = "ItemsNotFound";
