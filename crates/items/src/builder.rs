//! Fills a table, within the bounds that hold for every format.

use std::collections::HashSet;

use kondor_protocol::{
    limits::{MAX_ITEM_BYTES, MAX_ITEM_ROWS},
    v1::Table,
};

use crate::{Error, Fault};

/// The most that the names or one row may take. Both travel with each job, in a bounded message.
pub const MAX_ROW_BYTES: usize = 128 << 10;

pub struct Builder {
    names: Vec<String>,
    cells: Vec<u8>,
    rows: usize,
}

impl Builder {
    pub fn new(line: usize, names: Vec<String>) -> Result<Self, Error> {
        if names.iter().map(|name| name.len() + 1).sum::<usize>() > MAX_ROW_BYTES {
            return Err(Fault::LongRow.at(line));
        }
        let mut seen = HashSet::new();
        for name in &names {
            if name.is_empty() || name.contains(char::is_control) {
                return Err(Fault::BadName(name.clone()).at(line));
            }
            if !seen.insert(name) {
                return Err(Fault::RepeatedName(name.clone()).at(line));
            }
        }
        Ok(Self { names, cells: Vec::new(), rows: 0 })
    }

    /// Takes one cell for each name.
    pub fn push(
        &mut self,
        line: usize,
        cells: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<(), Error> {
        if self.rows == MAX_ITEM_ROWS {
            return Err(Error::TooManyRows);
        }
        let start = self.cells.len();
        for cell in cells {
            let cell = cell.as_ref();
            if cell.contains('\0') {
                return Err(Fault::Nul.at(line));
            }
            if self.cells.len() - start + cell.len() >= MAX_ROW_BYTES {
                return Err(Fault::LongRow.at(line));
            }
            self.cells.extend_from_slice(cell.as_bytes());
            self.cells.push(0);
        }
        self.rows += 1;
        if self.cells.len() > MAX_ITEM_BYTES { Err(Error::TooLarge) } else { Ok(()) }
    }

    pub fn finish(self) -> Result<Table, Error> {
        match self.rows {
            0 => Err(Error::NoRows),
            _ => Ok(Table { names: self.names, cells: self.cells }),
        }
    }
}
