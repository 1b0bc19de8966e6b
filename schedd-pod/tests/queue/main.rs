//! The queue and its real store, driven by hand: no clock and no socket.
#![cfg(test)]

mod acts;
mod amendments;
mod batches;
mod black_holes;
mod caps;
mod checkpoints;
mod closings;
mod constraints;
mod crashes;
mod expiry;
mod farm;
mod faults;
mod grouping;
mod holds;
mod messages;
mod offers;
mod pins;
mod policies;
mod priorities;
mod queries;
mod retries;
mod rig;
mod running_jobs;
mod tables;
mod upheavals;
