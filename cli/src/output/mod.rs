//! What reaches the terminal.

mod json;
mod table;

use std::{
    fmt::Display,
    io::{self, Write},
};

use kondor_crds::queue::printable;

pub use json::JsonItems;
pub use table::Table;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// {"items": [...]}
    Json,
    /// The table, with more columns
    Wide,
}

/// A line on stderr. It may quote a job or a server, so it is escaped.
pub fn note(text: impl Display) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(io::stderr(), "{}", printable(&text.to_string()));
}

/// A line on stdout about a change. A reader that has gone must not stop the changes that follow.
pub fn say(text: impl Display) {
    let _ = writeln!(io::stdout(), "{}", printable(&text.to_string()));
}
