//! What reaches the terminal.

pub mod amounts;
mod data;
mod table;

use std::{
    fmt::Display,
    io::{self, Write},
};

use kondor_crds::queue::{printable, rearranges_text};

pub use data::{Encoding, EncodingFlag, Items};
pub use table::{Table, section};

/// What `-o name` puts before a batch's name.
pub const BATCH_PREFIX: &str = "jobbatch.kondor.dev/";
pub const JOB_PREFIX: &str = "batchjob.queue.kondor.dev/";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Json,
    Yaml,
    Wide,
    Name,
}

impl Format {
    pub fn encoding(self) -> Option<Encoding> {
        match self {
            Self::Json => Some(Encoding::Json),
            Self::Yaml => Some(Encoding::Yaml),
            Self::Wide | Self::Name => None,
        }
    }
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
