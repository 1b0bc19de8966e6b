//! Reads a batch's items from CSV, TSV, JSON Lines or plain lines.

mod builder;
mod delimited;
mod error;
mod json_lines;
#[cfg(test)]
mod tests;
mod text;

use kondor_protocol::v1::Table;

use self::builder::Builder;
pub use self::error::{Error, Fault};

/// The variable that holds each of plain lines.
const LINE_VARIABLE: &str = "item";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Separated by commas, semicolons or tabs, whichever the header uses most.
    Csv,
    Tsv,
    JsonLines,
    Lines,
}

impl Format {
    /// Goes by the extension, in either case.
    pub fn of_file(name: &str) -> Self {
        let extension = name.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase());
        match extension.as_deref() {
            Some("csv") => Self::Csv,
            Some("tsv" | "tab") => Self::Tsv,
            Some("jsonl" | "ndjson" | "json") => Self::JsonLines,
            _ => Self::Lines,
        }
    }
}

/// Gives a table with at least one variable and one row.
pub fn parse(bytes: &[u8], format: Format) -> Result<Table, Error> {
    let text = text::decode(bytes)?;
    match format {
        Format::Csv => delimited::parse(&text, None),
        Format::Tsv => delimited::parse(&text, Some('\t')),
        Format::JsonLines => json_lines::parse(&text),
        Format::Lines => {
            let mut table = Builder::new(1, vec![LINE_VARIABLE.into()])?;
            for (line, item) in text::filled_lines(&text) {
                table.push(line, [item])?;
            }
            table.finish()
        }
    }
}

pub fn rows(table: &Table) -> usize {
    let cells = table.cells.iter().filter(|&&byte| byte == 0).count();
    cells.checked_div(table.names.len()).unwrap_or(0)
}
