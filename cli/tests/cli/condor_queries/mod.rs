//! `condor_q`, `condor_history`, `condor_status`, `condor_userprio` and `condor_version`.

mod jobs;
mod mock;
mod pool;
mod tools;
