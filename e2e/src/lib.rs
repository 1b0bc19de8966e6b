//! Drives Kondor on the private cluster as a user would: through `kubectl`, `helm` and
//! `kubectl-kondor`. It links none of Kondor's code, so it sees what `make dist` made.
//!
//! A test takes a [`Lab`], applies a [`Spec`] in it, and waits on the [`Batch`] that it gets.

mod batch;
mod cluster;
mod lab;
mod pod;
mod process;
mod spec;
mod volume;
mod wait;
mod watch;

pub use batch::{Batch, Condition, Job, Status};
pub use cluster::{Cluster, NODES, SYSTEM_NAMESPACE, script};
pub use lab::{Lab, SlotCensus};
pub use pod::{Component, Pod};
pub use process::{Cmd, Running};
pub use spec::{BUSYBOX, Spec};
pub use volume::Volume;
pub use wait::{PATIENCE, eventually};
pub use watch::Watch;
