//! `{"items": [...]}` with an item on each line, written as the items arrive.

use std::io::{self, Write};

use serde::Serialize;

/// Without [`Self::finish`] the text is not JSON, so a list that broke off cannot pass for a whole one.
#[derive(Default)]
pub struct JsonItems {
    begun: bool,
}

impl JsonItems {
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
