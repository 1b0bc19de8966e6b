//! The file that `--items` names.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use kondor_crds::ItemsFormat;
use kondor_items::Format;
use kondor_protocol::{limits::MAX_ITEM_BYTES, v1::Table};

use super::{
    Fault,
    manifest::{is_stdin, read_past},
};

#[derive(clap::Args)]
pub struct ItemFlags {
    /// A file with one item for each row or line. - is stdin
    #[arg(long, value_name = "FILE")]
    items: Option<PathBuf>,
    /// How to read the items [default: by the file's extension, or else lines]
    #[arg(long, value_name = "FORMAT", requires = "items")]
    #[arg(value_parser = PossibleValuesParser::new(["csv", "tsv", "jsonl", "lines"])
        .map(|extension| Format::of_file(&format!(".{extension}"))))]
    items_format: Option<Format>,
}

pub struct ItemsFile {
    pub bytes: Vec<u8>,
    pub format: ItemsFormat,
    pub table: Table,
}

impl ItemFlags {
    pub fn is_given(&self) -> bool {
        self.items.is_some()
    }

    pub fn reads_stdin(&self) -> bool {
        self.items.as_deref().is_some_and(is_stdin)
    }

    pub fn read(&self) -> Result<Option<ItemsFile>, Fault> {
        let Some(file) = &self.items else { return Ok(None) };
        let format = self.items_format.unwrap_or_else(|| Format::of_file(&file.to_string_lossy()));
        let bytes = read_past(file, MAX_ITEM_BYTES)?;
        let table = kondor_items::parse(&bytes, format)
            .map_err(|why| Fault::Items { file: file.clone(), why })?;
        let format = match format {
            Format::Csv => ItemsFormat::Csv,
            Format::Tsv => ItemsFormat::Tsv,
            Format::JsonLines => ItemsFormat::JsonLines,
            Format::Lines => ItemsFormat::Lines,
        };
        Ok(Some(ItemsFile { bytes, format, table }))
    }
}
