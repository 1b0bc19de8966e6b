//! The real starter, as PID 1 of namespaces of its own. Needs `unshare` and user namespaces.
#![cfg(test)]

mod clean_slate;
mod harness;
mod jobs;
mod lifecycle;
mod policy;
