//! A table in kubectl's style, written as the rows arrive.

use std::io::{self, Write};

use jiff::Timestamp;
use kondor_crds::queue::Column;

const GAP: usize = 3;
/// A longer cell pushes the rest of its own row aside, and no other row.
const MAX_WIDTH: usize = 80;

/// Columns fit the rows seen so far, so a later page can widen them.
pub struct Table<'a, T> {
    columns: Vec<&'a Column<T>>,
    widths: Vec<usize>,
    begun: bool,
}

impl<'a, T> Table<'a, T> {
    pub fn new(columns: impl IntoIterator<Item = &'a Column<T>>, wide: bool) -> Self {
        let columns: Vec<_> = columns.into_iter().filter(|column| wide || !column.wide).collect();
        Self { widths: vec![0; columns.len()], columns, begun: false }
    }

    pub fn write(&mut self, out: &mut impl Write, items: &[T], now: Timestamp) -> io::Result<()> {
        let mut rows: Vec<Vec<String>> = Vec::new();
        if !self.begun && !items.is_empty() {
            self.begun = true;
            rows.push(self.columns.iter().map(|column| column.name.to_uppercase()).collect());
        }
        for item in items {
            rows.push(self.columns.iter().map(|column| column.cell(item, now)).collect());
        }
        for row in &rows {
            for (width, cell) in self.widths.iter_mut().zip(row) {
                *width = cell.chars().count().clamp(*width, MAX_WIDTH);
            }
        }
        for (last, others) in rows.iter().filter_map(|row| row.split_last()) {
            for (cell, &width) in others.iter().zip(&self.widths) {
                write!(out, "{cell:width$}{:GAP$}", "")?;
            }
            writeln!(out, "{last}")?;
        }
        Ok(())
    }
}

/// A table after a blank line, or nothing if it has no rows.
pub fn section<T>(out: &mut impl Write, columns: &[Column<T>], rows: &[T]) -> io::Result<()> {
    if !rows.is_empty() {
        writeln!(out)?;
    }
    Table::new(columns, false).write(out, rows, Timestamp::now())
}

#[cfg(test)]
mod tests {
    use super::*;

    const COLUMNS: &[Column<&str>] = &[
        Column::new("Text", |text, _| Some(text.to_string())),
        Column::wide("Hidden", |_, _| None),
        Column::new("Bytes", |text, _| Some(text.len().to_string())),
    ];

    fn render(pages: &[&[&'static str]]) -> String {
        let (mut table, mut out) = (Table::new(COLUMNS, false), Vec::new());
        for page in pages {
            table.write(&mut out, page, Timestamp::UNIX_EPOCH).unwrap();
        }
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn there_is_one_heading_and_columns_never_narrow() {
        assert_eq!(render(&[&[]]), "");
        assert_eq!(
            render(&[&[], &["größer"], &["", "a\n"]]),
            "TEXT     BYTES\ngrößer   8\n-        0\na\\n      2\n"
        );
    }

    #[test]
    fn one_huge_cell_does_not_widen_every_row() {
        let text = render(&[&["x".repeat(100_000).leak(), "y"]]);
        assert_eq!(text.lines().last().unwrap().len(), MAX_WIDTH + GAP + 1);
    }
}
