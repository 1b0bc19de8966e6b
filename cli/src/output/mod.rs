//! What reaches the terminal.

mod json;
mod table;

use std::{
    fmt::Display,
    io::{self, Write},
};

use kondor_crds::queue::{printable, rearranges_text};

pub use json::{JsonFlag, JsonItems, write_json};
pub use table::{Table, section};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// {"items": [...]}
    Json,
    /// The table, with more columns
    Wide,
}

/// A value or an ad, safe on a terminal and still ClassAd syntax. Its printer escapes control
/// characters, and these others can only be inside quotes, where octal bytes mean the same.
pub fn classad_text(printed: &impl Display) -> String {
    let mut shown = String::new();
    for character in printed.to_string().chars() {
        if rearranges_text(character) {
            shown.extend(character.to_string().bytes().map(|byte| format!("\\{byte:03o}")));
        } else {
            shown.push(character);
        }
    }
    shown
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
