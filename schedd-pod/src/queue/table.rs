//! A table of items. Its cells are in the store alone, in pages that are written a few at a time
//! before the batch is, so that a million rows cost no memory and hold up no other batch.

use kondor_protocol::{
    limits::{MAX_ITEM_BYTES, MAX_ITEM_ROWS},
    v1::{Table, Variable},
};

use super::Refusal;

/// What one row may add to a `Run`.
pub const MAX_ROW_BYTES: usize = 256 << 10;
/// What a cell takes in a `Run` besides its name and its value, at most.
const CELL_OVERHEAD_BYTES: usize = 12;
/// A page ends with the row that takes it past this.
const PAGE_BYTES: usize = 1024;

/// Whole rows, laid out as in a `Table`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Page {
    pub first_row: u32,
    pub cells: Vec<u8>,
}

impl Page {
    /// Gives each of a row's variables its value.
    pub fn fill(&self, row: u32, variables: &mut [Variable]) {
        let cells_before = row.saturating_sub(self.first_row) as usize * variables.len();
        let cells = self.cells.split(|byte| *byte == 0).skip(cells_before);
        for (variable, cell) in variables.iter_mut().zip(cells) {
            variable.value = String::from_utf8_lossy(cell).into_owned();
        }
    }
}

pub struct Paged {
    pub rows: u32,
    pub pages: Vec<Page>,
}

pub fn into_pages(Table { names, cells }: Table) -> Result<Paged, Refusal> {
    let columns = names.len();
    if cells.len() > MAX_ITEM_BYTES {
        return Err(Refusal::TableTooLarge);
    }
    if columns == 0 || cells.last().is_some_and(|it| *it != 0) || str::from_utf8(&cells).is_err() {
        return Err(Refusal::BadTable);
    }
    let ends = (1..).zip(&cells).filter(|(_, byte)| **byte == 0).map(|(end, _)| end);
    let mut paged = Paged { rows: 0, pages: Vec::new() };
    let mut start = 0;
    for end in ends.skip(columns - 1).step_by(columns) {
        let row = &cells[start..end];
        if row.len() + columns * CELL_OVERHEAD_BYTES > MAX_ROW_BYTES {
            return Err(Refusal::RowTooLarge(paged.rows + 1));
        }
        if paged.rows as usize == MAX_ITEM_ROWS {
            return Err(Refusal::TableTooLarge);
        }
        match paged.pages.last_mut().filter(|page| page.cells.len() < PAGE_BYTES) {
            Some(page) => page.cells.extend_from_slice(row),
            None => paged.pages.push(Page { first_row: paged.rows, cells: row.to_vec() }),
        }
        (start, paged.rows) = (end, paged.rows + 1);
    }
    if start == cells.len() { Ok(paged) } else { Err(Refusal::BadTable) }
}
