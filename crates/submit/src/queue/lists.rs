//! Where the items of a `queue` statement come from.

use std::collections::HashSet;

use super::{SEPARATORS, too_many_jobs};
use crate::site::{Site, describe};
use crate::source::Source;
use crate::{Entry, MAX_JOBS, Refusal};

/// What a look at the file system counts as, in bytes of work.
const GLOB_BYTES: usize = 4096;

pub enum List<'a> {
    Bare(&'a str),
    Bracketed(Vec<String>),
}

#[derive(Clone, Copy)]
pub enum Wanted {
    Files,
    Folders,
    Any,
}

impl<'a> List<'a> {
    /// A bracket that its own line leaves open ends at the line that starts with `)`.
    pub fn read(text: &'a str, source: &mut Source) -> Result<Self, Refusal> {
        let Some(first) = text.strip_prefix('(') else { return Ok(Self::Bare(text)) };
        let closed = first.strip_suffix(')');
        let first = closed.unwrap_or(first).trim();
        let mut lines = Vec::from_iter((!first.is_empty()).then(|| first.into()));
        if closed.is_some() {
            return Ok(Self::Bracketed(lines));
        }
        while let Some(line) = source.next_line()? {
            if line.text.starts_with(')') {
                return Ok(Self::Bracketed(lines));
            }
            push(&mut lines, line.text)?;
        }
        Err(Refusal::new("Reached end of file without finding closing brace ')' for Queue command"))
    }

    pub fn words(self) -> Result<Vec<String>, Refusal> {
        let lines = match self {
            Self::Bare(text) => vec![text.into()],
            Self::Bracketed(lines) => lines,
        };
        let mut words = Vec::new();
        for word in lines.iter().flat_map(|line| line.split(SEPARATORS)) {
            if !word.is_empty() {
                push(&mut words, word.into())?;
            }
        }
        Ok(words)
    }

    /// Those in the brackets, or of a file, a command or the standard input.
    pub fn lines(self, site: &mut Site) -> Result<Vec<String>, Refusal> {
        let name = match self {
            Self::Bare(name) => name,
            Self::Bracketed(lines) => return Ok(lines),
        };
        let bytes = match name.strip_suffix('|') {
            Some(command) => site.run(command)?,
            None => site.read(if name == "-" { "/dev/stdin" } else { name })?,
        };
        let (mut source, mut lines) = (Source::new(name, &bytes)?, Vec::new());
        while let Some(line) = source.next_row()? {
            push(&mut lines, line.text)?;
        }
        Ok(lines)
    }
}

fn push(items: &mut Vec<String>, item: String) -> Result<(), Refusal> {
    if items.len() == MAX_JOBS {
        return Err(too_many_jobs());
    }
    items.push(item);
    Ok(())
}

/// Each pattern's matches in order, and none twice. A folder's name ends in a slash.
pub fn matches(
    patterns: &[String],
    wanted: Wanted,
    site: &mut Site,
) -> Result<Vec<String>, Refusal> {
    let (mut items, mut seen) = (Vec::new(), HashSet::new());
    for pattern in patterns {
        let mut names = site.host.glob(pattern).map_err(|error| {
            Refusal::new(format!("can't match '{pattern}': {}", describe(&error)))
        })?;
        site.spend(GLOB_BYTES + names.iter().map(String::len).sum::<usize>())?;
        if names.is_empty() {
            site.warn(None, format!("'{pattern}' does not match any files"));
        }
        names.sort();
        for name in names {
            if !seen.insert(name.clone()) {
                site.warn(None, format!("what '{pattern}' matches again is skipped"));
                continue;
            }
            let entry = site.host.inspect(site.absolute(&name).as_ref());
            match (entry.is_ok_and(|entry| entry == Entry::Folder), wanted) {
                (true, Wanted::Files) | (false, Wanted::Folders) => {}
                (true, _) => push(&mut items, format!("{}/", name.trim_end_matches('/')))?,
                (false, _) => push(&mut items, name)?,
            }
        }
    }
    Ok(items)
}
