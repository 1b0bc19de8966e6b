//! The queue and its real store, driven by hand: no clock and no socket.
#![cfg(test)]

mod batches;
mod black_holes;
mod closings;
mod crashes;
mod farm;
mod faults;
mod queries;
mod rig;
