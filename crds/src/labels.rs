//! The labels and annotations that Kondor sets.

/// On every pod: `operator`, `negotiator`, `schedd`, `startd`, `slot` or `burst`.
pub const COMPONENT: &str = "app.kubernetes.io/component";
/// On a member Node, and on a Pool's daemons and slots: the Pool's name.
pub const POOL: &str = "kondor.dev/pool";
/// On a member Node: the name of its node group.
pub const GROUP: &str = "kondor.dev/group";
/// On a schedd and on its slots: the AccessPoint's name.
pub const ACCESS_POINT: &str = "kondor.dev/access-point";
/// On a slot: the key of the shape that it was made from.
pub const SHAPE: &str = "kondor.dev/shape";
/// On a Node that may leave at any time, so that the daemons keep off it: `borrowed` or `burst`.
pub const TRANSIENT: &str = "kondor.dev/transient";
pub const TRANSIENT_BORROWED: &str = "borrowed";
pub const TRANSIENT_BURST: &str = "burst";
/// Those that the operator sets on Nodes. A group's selector does not see them.
pub const ON_NODES: [&str; 3] = [POOL, GROUP, TRANSIENT];

/// A Node's annotation: a [`crate::tenure::Loan`].
pub const LOAN: &str = "kondor.dev/loan";
/// A Node's annotation: a [`crate::tenure::Reclaim`].
pub const RECLAIM: &str = "kondor.dev/reclaim";
/// With a group's name, a Pool's annotation: a [`crate::tenure::Reclaim`] of all its nodes.
pub const GROUP_RECLAIM_PREFIX: &str = "reclaim.kondor.dev/";
