//! The program itself, against an API server on loopback that answers from a script, or
//! keeps Nodes and Pools.
#![cfg(test)]

mod ads;
mod connection;
mod eval;
mod lend;
mod logs;
mod q;
mod reclaim;
mod script;
mod site;
mod status;
mod userprio;
mod wait;
mod why;
