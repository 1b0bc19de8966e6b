//! The end-to-end tests that wait too long for CI. `make soak` runs them on a fresh cluster.

mod nights;
mod outages;
mod probes;
