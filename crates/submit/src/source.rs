//! The lines of a file, with continued ones joined.

use std::sync::Arc;

use crate::{Location, MAX_FILE_BYTES, MAX_VALUE_BYTES, Refusal};

pub struct Source {
    name: Arc<str>,
    text: String,
    offset: usize,
    lines_read: usize,
}

pub struct Line {
    /// Without blanks at either end.
    pub text: String,
    pub location: Location,
}

impl Source {
    pub fn new(name: &str, bytes: &[u8]) -> Result<Self, Refusal> {
        if bytes.len() > MAX_FILE_BYTES {
            return Err(Refusal::new(format!(
                "{name} is longer than {} MiB",
                MAX_FILE_BYTES >> 20
            )));
        }
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let text = String::from_utf8_lossy(bytes).into();
        Ok(Self { name: name.into(), text, offset: 0, lines_read: 0 })
    }

    /// The next line that is no comment. It may be blank.
    pub fn next_line(&mut self) -> Result<Option<Line>, Refusal> {
        while self.peek().is_some_and(|line| line.trim_ascii_start().starts_with('#')) {
            self.advance();
        }
        self.next_row()
    }

    /// The next line of a list of items, where `#` starts no comment.
    pub fn next_row(&mut self) -> Result<Option<Line>, Refusal> {
        if self.peek().is_none() {
            return Ok(None);
        }
        let location = Location { file: self.name.clone(), line: self.lines_read + 1 };
        let mut text = String::new();
        while let Some(part) = self.peek().map(str::trim_ascii) {
            let is_continued = part.ends_with('\\');
            if text.is_empty() || !part.starts_with('#') {
                text.push_str(part.strip_suffix('\\').unwrap_or(part));
            }
            self.advance();
            if !is_continued {
                break;
            }
        }
        text.truncate(text.trim_ascii_end().len());
        if text.len() > MAX_VALUE_BYTES {
            let reason = format!("the line is longer than {} MiB", MAX_VALUE_BYTES >> 20);
            return Err(Refusal::new(reason).at(Some(&location)));
        }
        if text.contains(['\0', char::REPLACEMENT_CHARACTER]) {
            let refusal = Refusal::new("the line is not UTF-8 text").at(Some(&location));
            return Err(refusal.way_round("Save the file as UTF-8."));
        }
        Ok(Some(Line { text, location }))
    }

    fn peek(&self) -> Option<&str> {
        self.text[self.offset..].split_inclusive('\n').next()
    }

    fn advance(&mut self) {
        self.offset += self.peek().map_or(0, str::len);
        self.lines_read += 1;
    }
}
