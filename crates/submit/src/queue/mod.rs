//! `queue [COUNT] [VARIABLES] [in|from|matching [SLICE] LIST]`

mod lists;
mod rows;
mod slice;

use self::lists::{List, Wanted};
use self::slice::Slice;
use crate::macros::is_macro_name;
use crate::readers::strip_prefix;
use crate::site::{OVERHEAD_BYTES, Site};
use crate::source::Source;
use crate::{MAX_JOBS, Refusal};

pub struct Queue {
    /// The jobs of each row.
    pub count: usize,
    /// None if there is no list.
    pub names: Vec<String>,
    /// Each with its place in the list before that was sliced, and a value for each name.
    pub rows: Vec<(usize, Vec<String>)>,
}

const SEPARATORS: [char; 3] = [' ', '\t', ','];

impl Queue {
    /// `text` is what follows the keyword, expanded. A list in brackets may go on in `source`.
    pub fn read(text: &str, source: &mut Source, site: &mut Site) -> Result<Self, Refusal> {
        let Some((head, keyword, mut tail)) = split_at_keyword(text) else {
            return Ok(Self { count: count(text, site)?, names: vec![], rows: vec![(0, vec![])] });
        };
        let (count_text, mut names) = split_names(head);
        let count = count(count_text, site)?;

        let early_slice = Slice::take(&mut tail)?;
        let is_table = keyword == "from" && take_option(&mut tail, "table");
        if is_table && tail.starts_with('(') && tail.contains(')') && !tail.ends_with(')') {
            return Err(Refusal::new("a table takes no options in Kondor")
                .way_round("Start it with a line of names, and separate its columns by commas."));
        }
        let wanted = match keyword {
            "matching" if take_option(&mut tail, "files") => Wanted::Files,
            "matching" if take_option(&mut tail, "dirs") => Wanted::Folders,
            "matching" if take_option(&mut tail, "any") => Wanted::Any,
            _ => Wanted::Any,
        };
        let slice = early_slice.or(Slice::take(&mut tail)?).unwrap_or_default();

        let list = List::read(tail, source)?;
        let mut lines = match keyword {
            "in" => list.words()?,
            "from" => list.lines(site)?,
            _ => lists::matches(&list.words()?, wanted, site)?,
        };
        if is_table {
            names = rows::take_headings(&mut lines, &names)?;
        } else if names.is_empty() {
            names.push("Item".into());
        }

        let mut rows: Vec<(usize, Vec<String>)> = Vec::new();
        for index in slice.indexes(lines.len()) {
            let values = match (lines[index].as_str(), rows.last()) {
                ("", Some((_, before))) => {
                    site.warn(None, "a blank line in a list of items repeats the item before it");
                    before.clone()
                }
                (line, _) if is_table => rows::split_columns(line, names.len()),
                (line, _) => rows::split_fields(line, names.len()),
            };
            site.spend(values.iter().map(|value| value.len() + OVERHEAD_BYTES).sum())?;
            rows.push((index, values));
        }
        Ok(Self { count, names, rows })
    }
}

fn count(text: &str, site: &mut Site) -> Result<usize, Refusal> {
    if text.trim().is_empty() {
        return Ok(1);
    }
    let invalid = || Refusal::new(format!("Invalid Queue count expression: {}", text.trim()));
    let count = site.integer(text)?.ok_or_else(invalid)?;
    count.try_into().map_err(|_| Refusal::new("Queue count out of range"))
}

pub fn too_many_jobs() -> Refusal {
    Refusal::new(format!("a submission has at most {MAX_JOBS} jobs"))
        .way_round("Submit them in several parts.")
}

fn split_at_keyword(text: &str) -> Option<(&str, &'static str, &str)> {
    let starts = text.match_indices(SEPARATORS).map(|(at, _)| at + 1);
    [0].into_iter().chain(starts).find_map(|start| {
        ["in", "from", "matching"].into_iter().find_map(|keyword| {
            let tail = strip_prefix(&text[start..], keyword)?;
            tail.starts_with([' ', '\t', '(', '[']).then(|| (&text[..start], keyword, tail.trim()))
        })
    })
}

/// The count, and the names that follow it.
fn split_names(head: &str) -> (&str, Vec<String>) {
    let (mut rest, mut names) = (head, Vec::new());
    loop {
        rest = rest.trim_end_matches(SEPARATORS);
        let (before, word) = rest.rsplit_once(SEPARATORS).unwrap_or(("", rest));
        if !is_macro_name(word) || word.starts_with(|c: char| c.is_ascii_digit()) {
            names.reverse();
            return (rest, names);
        }
        names.push(word.into());
        rest = before;
    }
}

/// Takes `word` from the start of `text`, if more follows.
fn take_option(text: &mut &str, word: &str) -> bool {
    let rest = strip_prefix(text, word).filter(|rest| rest.starts_with([' ', '\t', '(']));
    rest.inspect(|rest| *text = rest.trim_start()).is_some()
}
