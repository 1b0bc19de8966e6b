//! The program itself, against an API server on loopback that answers from a script.
#![cfg(test)]

mod connection;
mod logs;
mod q;
mod script;
