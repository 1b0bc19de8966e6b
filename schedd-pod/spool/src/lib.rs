//! The files that an access point keeps for its jobs.
