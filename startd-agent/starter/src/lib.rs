//! The first process of a slot. It runs one job after another, and leaves each a clean slate.
//!
//! [`slot`] and [`invocation`] decide; [`shell`] makes the system calls.

pub mod invocation;
pub mod shell;
pub mod slot;
