//! What `-o json` prints.

use std::io::{self, Write};

use serde::Serialize;

#[derive(clap::Args)]
pub struct JsonFlag {
    /// How to print it [default: as text]
    #[arg(short, long, global = true, value_name = "FORMAT", value_parser = ["json"])]
    output: Option<String>,
}

impl JsonFlag {
    pub fn is_json(&self) -> bool {
        self.output.is_some()
    }
}

pub fn write_json(out: &mut impl Write, object: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, object)?;
    writeln!(out)
}

/// `{"items": [...]}` with an item on each line, written as the items arrive.
///
/// Without [`Self::finish`] the text is not JSON, so a list that broke off cannot pass for a whole one.
#[derive(Default)]
pub struct JsonItems {
    begun: bool,
}

impl JsonItems {
    pub fn write_all(out: &mut impl Write, items: &[impl Serialize]) -> io::Result<()> {
        let mut json = Self::default();
        json.write(out, items)?;
        json.finish(out)
    }

    pub fn write(&mut self, out: &mut impl Write, items: &[impl Serialize]) -> io::Result<()> {
        for item in items {
            out.write_all(if self.begun { b",\n" } else { b"{\"items\": [\n" })?;
            self.begun = true;
            serde_json::to_writer(&mut *out, item)?;
        }
        Ok(())
    }

    pub fn finish(self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(if self.begun { b"\n]}\n" } else { b"{\"items\": []}\n" })
    }
}
