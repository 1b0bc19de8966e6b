//! Rows of cells, spaced as HTCondor spaces them.

use std::{
    io::{self, Write},
    iter, mem,
};

/// Columns are fitted to this many rows at a time, and never shrink.
const WINDOW_ROWS: usize = 10_000;

pub struct Cell {
    text: String,
    /// How wide a column that grows must be for it.
    room: usize,
}

impl Cell {
    pub fn needing(room: usize, text: String) -> Self {
        Self { text, room }
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self { room: text.chars().count(), text }
    }
}

/// What becomes of a cell that is wider than its column.
#[derive(Clone, Copy, PartialEq)]
pub enum Fit {
    Grow,
    Cut,
    Overflow,
}

pub struct Column<T> {
    /// It is at the left even where the cells are not.
    heading: String,
    width: usize,
    is_at_right: bool,
    fit: Fit,
    /// What parts it from the column before.
    gap: String,
    cell: Box<dyn Fn(&T) -> Cell>,
}

impl<T> Column<T> {
    /// As wide as its heading, at the least.
    pub fn left<C: Into<Cell>>(heading: &str, cell: impl Fn(&T) -> C + 'static) -> Self {
        Self {
            heading: heading.into(),
            width: heading.chars().count(),
            is_at_right: false,
            fit: Fit::Grow,
            gap: " ".into(),
            cell: Box::new(move |item| cell(item).into()),
        }
    }

    pub fn right<C: Into<Cell>>(heading: &str, cell: impl Fn(&T) -> C + 'static) -> Self {
        Self { is_at_right: true, ..Self::left(heading, cell) }
    }

    pub fn width(self, width: usize, fit: Fit) -> Self {
        Self { width, fit, ..self }
    }

    pub fn unpadded(self) -> Self {
        self.width(0, Fit::Overflow)
    }

    pub fn after(self, gap: &str) -> Self {
        Self { gap: gap.into(), ..self }
    }

    fn put(&self, line: &mut String, text: &str, is_at_right: bool) {
        let text = if self.fit == Fit::Cut { cut(text, self.width) } else { text };
        let padding = iter::repeat_n(' ', self.width.saturating_sub(text.chars().count()));
        if is_at_right {
            line.extend(padding);
            line.push_str(text);
        } else {
            line.push_str(text);
            line.extend(padding);
        }
    }
}

/// The text around the rows.
#[derive(Clone, Default)]
pub struct Frame {
    pub opening: String,
    /// What follows the headings. `None`: there are none.
    pub after_headings: Option<&'static str>,
    pub before_row: &'static str,
    pub after_row: &'static str,
    pub between_rows: &'static str,
    pub closing: &'static str,
    /// Rows and headings are cut to it.
    pub width: Option<usize>,
}

impl Frame {
    pub fn table() -> Self {
        Self { after_headings: Some("\n"), after_row: "\n", ..Self::default() }
    }
}

pub struct Row(Vec<Cell>);

/// It writes nothing before it has a window of rows or is finished, so that a query which fails
/// does not look like an empty one.
pub struct Report<T> {
    columns: Vec<Column<T>>,
    pub frame: Frame,
    unwritten: Vec<Row>,
    has_begun: bool,
}

impl<T> Report<T> {
    pub fn new(columns: Vec<Column<T>>, frame: Frame) -> Self {
        Self { columns, frame, unwritten: Vec::new(), has_begun: false }
    }

    /// No column cuts its cells.
    pub fn widen(&mut self) {
        self.columns.iter_mut().filter(|it| it.fit == Fit::Cut).for_each(|it| it.fit = Fit::Grow);
    }

    pub fn is_empty(&self) -> bool {
        !self.has_begun && self.unwritten.is_empty()
    }

    pub fn row(&self, item: &T) -> Row {
        Row(self.columns.iter().map(|column| (column.cell)(item)).collect())
    }

    pub fn push(&mut self, out: &mut impl Write, row: Row) -> io::Result<()> {
        if self.unwritten.len() == WINDOW_ROWS {
            self.write_window(out)?;
        }
        self.unwritten.push(row);
        Ok(())
    }

    pub fn finish(mut self, out: &mut impl Write) -> io::Result<()> {
        self.write_window(out)?;
        out.write_all(self.frame.closing.as_bytes())
    }

    pub fn write_all(mut self, out: &mut impl Write, items: &[T]) -> io::Result<()> {
        self.unwritten = items.iter().map(|item| self.row(item)).collect();
        self.finish(out)
    }

    fn write_window(&mut self, out: &mut impl Write) -> io::Result<()> {
        let rows = mem::take(&mut self.unwritten);
        rows.iter().for_each(|row| self.grow(row, |cell| cell.room));
        let Frame { before_row, after_row, between_rows, .. } = self.frame;
        let mut is_first = !mem::replace(&mut self.has_begun, true);
        if is_first {
            out.write_all(self.frame.opening.as_bytes())?;
            if let Some(end) = self.frame.after_headings {
                write!(out, "{}{end}", self.line(None))?;
            }
        }
        for row in &rows {
            let between = if mem::take(&mut is_first) { "" } else { between_rows };
            write!(out, "{between}{before_row}{}{after_row}", self.line(Some(row)))?;
            // What claimed too little room widens its column for the rows below it.
            self.grow(row, |cell| cell.text.chars().count());
        }
        Ok(())
    }

    fn grow(&mut self, Row(cells): &Row, room: impl Fn(&Cell) -> usize) {
        for (column, cell) in self.columns.iter_mut().zip(cells) {
            if column.fit == Fit::Grow {
                column.width = column.width.max(room(cell));
            }
        }
    }

    /// A row, or the headings.
    fn line(&self, row: Option<&Row>) -> String {
        let mut line = String::new();
        for (at, column) in self.columns.iter().enumerate() {
            let cell = row.and_then(|row| row.0.get(at));
            match cell {
                _ if at == 0 => {}
                // The two halves of a job's id share a heading.
                None if column.gap == "." => line.push(' '),
                _ => line.push_str(&column.gap),
            }
            match cell {
                Some(cell) => column.put(&mut line, &cell.text, column.is_at_right),
                None => column.put(&mut line, &column.heading, false),
            }
        }
        if let Some(width) = self.frame.width {
            line.truncate(cut(&line, width).len());
        }
        line
    }
}

fn cut(text: &str, width: usize) -> &str {
    text.char_indices().nth(width).map_or(text, |(end, _)| &text[..end])
}
