use kondor_protocol::limits::{MAX_ITEM_BYTES, MAX_ITEM_ROWS};

use crate::builder::MAX_ROW_BYTES;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("there are more than {} MiB of items", MAX_ITEM_BYTES >> 20)]
    TooLarge,
    #[error("there are more than {MAX_ITEM_ROWS} items")]
    TooManyRows,
    #[error("there are no items")]
    NoRows,
    /// Lines count from 1, as an editor shows them.
    #[error("line {line}: {fault}")]
    Line { line: usize, fault: Fault },
}

/// What is wrong with a line. Columns count from 1.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("the text is UTF-16 or UTF-32; save it as UTF-8")]
    WideEncoding,
    #[error("the text is not UTF-8; save it as UTF-8")]
    NotUtf8,
    #[error("there is a NUL character, which can't be passed to a job")]
    Nul,
    #[error("the row is longer than {} KiB", MAX_ROW_BYTES >> 10)]
    LongRow,
    #[error("a quote is opened and never closed")]
    UnclosedQuote,
    #[error(
        "the quote opened here is closed on line {closed}, and text follows it; \
         write a quote inside quotes as \"\""
    )]
    TextAfterQuote { closed: usize },
    #[error("the row has {found} {}, but the header has {expected}", columns(*found))]
    Ragged { found: usize, expected: usize },
    #[error("column {column} has no name, but line {filled} has a value in it")]
    UnnamedColumn { column: usize, filled: usize },
    #[error("{0:?} can't name a variable: it is empty or has a control character")]
    BadName(String),
    #[error("the variable {0:?} is named twice")]
    RepeatedName(String),
    #[error("expected one JSON object on the line: {0}")]
    NotAnObject(String),
    #[error("the object has no variables")]
    EmptyObject,
    #[error("the value of {0:?} is a list or an object; use a string, a number or a boolean")]
    NotScalar(String),
    #[error("the variable {0:?} is missing, but the first item has it")]
    MissingVariable(String),
    #[error("the first item has no variable {0:?}")]
    ExtraVariable(String),
}

impl Fault {
    pub(crate) fn at(self, line: usize) -> Error {
        Error::Line { line, fault: self }
    }
}

fn columns(count: usize) -> &'static str {
    if count == 1 { "column" } else { "columns" }
}
