//! The end-to-end tests that wait too long for CI. `make soak` runs them on a fresh cluster.

mod access_points;
mod black_holes;
mod burst;
mod by_hand;
mod holders;
mod htcondor;
mod large_jobs;
mod lender;
mod malformed;
mod matching;
mod nights;
mod nodes;
mod outages;
mod partitions;
mod placement;
mod policy;
mod probes;
mod reclaims;
mod repairs;
mod rival_pools;
mod sharing;
mod spool;
mod uninstall;
mod why;
