//! The real starter, as PID 1 of namespaces of its own. Needs `unshare` and user namespaces.
#![cfg(test)]

mod clean_slate;
mod container;
mod harness;
mod inputs;
mod jobs;
mod lifecycle;
mod outputs;
mod policy;
mod process;
mod spool;
mod streams;
mod tls;
mod trust;
mod urls;
