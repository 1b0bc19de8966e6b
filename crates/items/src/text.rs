//! From bytes as an editor or a spreadsheet saved them to plain text.

use std::borrow::Cow;

use kondor_protocol::limits::MAX_ITEM_BYTES;

use crate::{Error, Fault};

/// Gives text without byte order marks or NULs, whose lines end with `\n` alone.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    if bytes.len() > MAX_ITEM_BYTES {
        return Err(Error::TooLarge);
    }
    // By a byte order mark, or else by how the first two characters are padded.
    if let [0xff, 0xfe, ..]
    | [0xfe, 0xff, ..]
    | [0, 0, 0xfe, 0xff, ..]
    | [1..=0xff, 0, 1..=0xff, 0, ..]
    | [0, 1..=0xff, 0, 1..=0xff, ..] = bytes
    {
        return Err(Fault::WideEncoding.at(1));
    }
    let (valid, invalid) =
        bytes.utf8_chunks().next().map_or(("", &[][..]), |chunk| (chunk.valid(), chunk.invalid()));
    let text = drop_marks(unify_line_ends(valid));
    let line_at = |offset: usize| text[..offset].matches('\n').count() + 1;
    match text.find('\0') {
        Some(offset) => Err(Fault::Nul.at(line_at(offset))),
        None if !invalid.is_empty() => Err(Fault::NotUtf8.at(line_at(text.len()))),
        None => Ok(text),
    }
}

fn unify_line_ends(text: &str) -> Cow<'_, str> {
    match text.contains('\r') {
        true => text.replace("\r\n", "\n").replace('\r', "\n").into(),
        false => text.into(),
    }
}

/// Files that were joined have one at the start of each.
fn drop_marks(text: Cow<'_, str>) -> Cow<'_, str> {
    const MARK: char = '\u{feff}';
    match text.contains(MARK) {
        true => text.split_inclusive('\n').map(|line| line.trim_start_matches(MARK)).collect(),
        false => text,
    }
}

/// The lines that are not blank, trimmed, with their numbers.
pub fn filled_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty())
}
