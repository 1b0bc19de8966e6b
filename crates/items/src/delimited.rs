//! CSV and TSV.
//!
//! The `csv` crate would let an unclosed quote swallow the rest of the file, and with it the jobs.

use std::borrow::Cow;

use kondor_protocol::v1::Table;

use crate::{
    Error, Fault,
    builder::{Builder, MAX_ROW_BYTES},
};

/// Of two that a header has equally often, the later is taken.
const SEPARATORS: [char; 3] = ['\t', ';', ','];

pub fn parse(text: &str, separator: Option<char>) -> Result<Table, Error> {
    let mut reader = Reader { rest: text, line: 1, separator: ',' };
    reader.skip_blank_lines();
    let declared = reader.declared_separator();
    reader.skip_blank_lines();
    reader.separator = declared.or(separator).unwrap_or_else(|| likeliest_separator(reader.rest));

    let mut header = Vec::new();
    let header_line = reader.next_row(&mut header)?.ok_or(Error::NoRows)?;
    let header: Vec<&str> = header.iter().map(|name| name.trim()).collect();
    // Spreadsheets save columns that were once used, with neither name nor values.
    let (unnamed, named): (Vec<_>, Vec<_>) =
        (0..header.len()).partition(|&column| header[column].is_empty());
    let names = named.iter().map(|&column| header[column].to_owned()).collect();
    let mut table = Builder::new(header_line, names)?;

    let mut row = Vec::new();
    while let Some(line) = reader.next_row(&mut row)? {
        if row.len() != header.len() {
            return Err(Fault::Ragged { found: row.len(), expected: header.len() }.at(line));
        }
        if let Some(column) = unnamed.iter().find(|&&column| !row[column].is_empty()) {
            return Err(Fault::UnnamedColumn { column: column + 1, filled: line }.at(header_line));
        }
        table.push(line, named.iter().map(|&column| &row[column]))?;
    }
    table.finish()
}

/// The separator that the first line has most often outside quotes.
fn likeliest_separator(text: &str) -> char {
    let header = text.lines().next().unwrap_or_default();
    let count = |separator: &char| -> usize {
        header.split('"').step_by(2).map(|unquoted| unquoted.matches(*separator).count()).sum()
    };
    SEPARATORS.into_iter().max_by_key(count).unwrap_or(',')
}

struct Reader<'a> {
    rest: &'a str,
    line: usize,
    separator: char,
}

impl<'a> Reader<'a> {
    /// Skips lines of nothing but spaces and one kind of separator.
    fn skip_blank_lines(&mut self) {
        while !self.rest.is_empty() {
            let (line, rest) = self.split_line();
            let is_all = |separator| line.chars().all(|c| c == separator || c.is_whitespace());
            if !SEPARATORS.into_iter().any(is_all) {
                return;
            }
            (self.rest, self.line) = (rest, self.line + 1);
        }
    }

    /// Takes Excel's `sep=;` line, which may have been saved with empty columns after it.
    fn declared_separator(&mut self) -> Option<char> {
        let (line, rest) = self.split_line();
        let (key, value) = line.trim_matches('"').split_at_checked("sep=".len())?;
        let separator = value.chars().next().filter(|_| key.eq_ignore_ascii_case("sep="))?;
        if !value.trim_matches([separator, ' ']).is_empty() {
            return None;
        }
        (self.rest, self.line) = (rest, self.line + 1);
        Some(separator)
    }

    fn split_line(&self) -> (&'a str, &'a str) {
        self.rest.split_once('\n').unwrap_or((self.rest, ""))
    }

    /// Reads the next row that has a value, and gives the line on which it starts.
    fn next_row(&mut self, row: &mut Vec<Cow<'a, str>>) -> Result<Option<usize>, Error> {
        loop {
            self.skip_blank_lines();
            if self.rest.is_empty() {
                return Ok(None);
            }
            let line = self.line;
            row.clear();
            row.push(self.cell()?);
            while let Some(rest) = self.rest.strip_prefix(self.separator) {
                if row.len() == MAX_ROW_BYTES {
                    return Err(Fault::LongRow.at(line));
                }
                self.rest = rest;
                row.push(self.cell()?);
            }
            (self.rest, self.line) = (self.split_line().1, self.line + 1);
            if row.iter().any(|cell| !cell.trim().is_empty()) {
                return Ok(Some(line));
            }
        }
    }

    /// Reads up to a separator or the end of a line. Only quotes keep spaces around a value.
    fn cell(&mut self) -> Result<Cow<'a, str>, Error> {
        let separator = self.separator;
        let is_padding = |c: char| c.is_whitespace() && c != separator && c != '\n';
        let Some(quoted) = self.rest.trim_start_matches(is_padding).strip_prefix('"') else {
            return Ok(self.up_to_separator().into());
        };
        let opened = self.line;
        let length = closing_quote(quoted).ok_or(Fault::UnclosedQuote.at(opened))?;
        let value = &quoted[..length];
        self.line += value.matches('\n').count();
        self.rest = &quoted[length + 1..];
        if !self.up_to_separator().is_empty() {
            return Err(Fault::TextAfterQuote { closed: self.line }.at(opened));
        }
        Ok(if value.contains('"') { value.replace("\"\"", "\"").into() } else { value.into() })
    }

    fn up_to_separator(&mut self) -> &'a str {
        let length = self.rest.find([self.separator, '\n']).unwrap_or(self.rest.len());
        let (value, rest) = self.rest.split_at(length);
        self.rest = rest;
        value.trim()
    }
}

/// The place of the first quote that is not doubled.
fn closing_quote(text: &str) -> Option<usize> {
    let mut from = 0;
    loop {
        let quote = from + text[from..].find('"')?;
        if !text[quote + 1..].starts_with('"') {
            return Some(quote);
        }
        from = quote + 2;
    }
}
