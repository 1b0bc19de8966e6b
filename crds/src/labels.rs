//! The labels that Kondor sets.

/// On every pod: `operator`, `negotiator`, `schedd`, `startd` or `slot`.
pub const COMPONENT: &str = "app.kubernetes.io/component";
/// On a member Node, and on a Pool's daemons and slots: the Pool's name.
pub const POOL: &str = "kondor.dev/pool";
/// On a member Node: the name of its node group.
pub const GROUP: &str = "kondor.dev/group";
/// On a schedd and on its slots: the AccessPoint's name.
pub const ACCESS_POINT: &str = "kondor.dev/access-point";
/// On a slot: the key of the shape that it was made from.
pub const SHAPE: &str = "kondor.dev/shape";
