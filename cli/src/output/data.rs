//! What `-o json` and `-o yaml` print.

use std::io::{self, Write};

use serde::Serialize;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Encoding {
    Json,
    Yaml,
}

/// `-o`, for a command that prints no list of objects.
#[derive(clap::Args)]
pub struct EncodingFlag {
    /// How to print it [default: as text]
    #[arg(short = 'o', long = "output", global = true, value_name = "FORMAT")]
    pub encoding: Option<Encoding>,
}

impl Encoding {
    pub fn write(self, out: &mut impl Write, object: &impl Serialize) -> io::Result<()> {
        match self {
            Self::Json => {
                serde_json::to_writer_pretty(&mut *out, object)?;
                writeln!(out)
            }
            // Through a string, as the library's own error would hide a closed pipe.
            Self::Yaml => {
                out.write_all(serde_saphyr::to_string(object).map_err(io::Error::other)?.as_bytes())
            }
        }
    }

    pub fn write_list(self, out: &mut impl Write, items: &[impl Serialize]) -> io::Result<()> {
        let mut list = Items::new(self);
        list.write(out, items)?;
        list.finish(out)
    }
}

/// An object with `items`, written as they arrive.
///
/// JSON has an item on each line, and is not valid without [`Self::finish`], so a list that broke
/// off cannot pass for a whole one.
pub struct Items {
    encoding: Encoding,
    begun: bool,
}

impl Items {
    pub fn new(encoding: Encoding) -> Self {
        Self { encoding, begun: false }
    }

    pub fn write(&mut self, out: &mut impl Write, items: &[impl Serialize]) -> io::Result<()> {
        for item in items {
            match self.encoding {
                Encoding::Json => {
                    out.write_all(if self.begun { b",\n" } else { b"{\"items\": [\n" })?;
                    serde_json::to_writer(&mut *out, item)?;
                }
                Encoding::Yaml => {
                    out.write_all(if self.begun { b"" } else { b"items:\n" })?;
                    Encoding::Yaml.write(out, &[item].as_slice())?;
                }
            }
            self.begun = true;
        }
        Ok(())
    }

    pub fn finish(self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(match (self.encoding, self.begun) {
            (Encoding::Json, true) => b"\n]}\n",
            (Encoding::Json, false) => b"{\"items\": []}\n",
            (Encoding::Yaml, true) => b"",
            (Encoding::Yaml, false) => b"items: []\n",
        })
    }
}
