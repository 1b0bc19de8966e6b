//! The rows of a table that a batch needs at hand: the first, and all only if its policy reads them.

use kondor_protocol::v1::Variable;

use super::Batch;
use crate::queue::{items, queue_attributes::job_variables, table::Page};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    FirstPage,
    Whole,
}

#[derive(Default)]
pub struct Rows {
    extent: Option<Extent>,
    pages: Vec<Page>,
}

impl Batch {
    /// What it should have in place of what it has.
    pub fn rows_lacking(&self) -> Option<Extent> {
        self.record.table?;
        let reads_rows = self.rules.iter().flatten().any(|it| it.reading.is_personal);
        let extent = if reads_rows { Extent::Whole } else { Extent::FirstPage };
        (self.rows.extent != Some(extent)).then_some(extent)
    }

    pub fn set_rows(&mut self, extent: Extent, pages: Vec<Page>) {
        self.rows = Rows { extent: Some(extent), pages };
    }

    pub fn variables(&self, index: u32) -> Vec<Variable> {
        let mut item = items::variables(&self.record.items, index);
        let (row, pages) = (items::item_of(&self.record.items, index), &self.rows.pages);
        if let Some(page) = pages[..pages.partition_point(|it| it.first_row <= row)].last() {
            page.fill(row, &mut item);
        }
        job_variables(item, self.record.cluster, index)
    }
}
