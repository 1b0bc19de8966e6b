//! The queue and its real store, driven by hand: no clock and no socket.
#![cfg(test)]

mod batches;
mod crashes;
mod faults;
mod queries;
mod rig;
