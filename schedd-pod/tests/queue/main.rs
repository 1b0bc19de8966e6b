//! The queue and its real store, driven by hand: no clock and no socket.
#![cfg(test)]

mod batches;
mod black_holes;
mod caps;
mod closings;
mod crashes;
mod farm;
mod faults;
mod grouping;
mod offers;
mod priorities;
mod queries;
mod rig;
mod running_jobs;
