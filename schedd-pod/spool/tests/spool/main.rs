//! The spool through its two services, on loopback.
#![cfg(test)]

mod rig;
mod rights;
mod saves;
mod turns;
mod upkeep;
mod uploads;
