//! The end-to-end tests that wait too long for CI. `make soak` runs them on a fresh cluster.

mod burst;
mod holders;
mod htcondor;
mod large_jobs;
mod lender;
mod malformed;
mod nights;
mod outages;
mod partitions;
mod placement;
mod probes;
mod reclaims;
mod repairs;
mod rival_pools;
mod spool;
mod uninstall;
