use std::fmt;
use std::sync::Arc;

const MAX_MESSAGE_CHARACTERS: usize = 2000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// A file's name, an included command, or a flag such as `-append`.
    pub file: Arc<str>,
    /// From 1. Of continued lines, the first.
    pub line: usize,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "on Line {} of {}", self.line, self.file)
    }
}

/// Why nothing is submitted. It prints as the text that follows `ERROR: `.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Refusal {
    /// None if no one line is at fault.
    pub location: Option<Location>,
    pub reason: String,
    pub way_round: Option<String>,
}

impl Refusal {
    pub fn new(reason: impl Into<String>) -> Self {
        Self { location: None, reason: reason.into(), way_round: None }
    }

    /// Names the line, unless a nearer one is known.
    pub fn at(self, location: Option<&Location>) -> Self {
        Self { location: self.location.or_else(|| location.cloned()), ..self }
    }

    pub fn way_round(self, advice: impl Into<String>) -> Self {
        Self { way_round: Some(advice.into()), ..self }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write_message(f, self.location.as_ref(), &self.reason)?;
        self.way_round.iter().try_for_each(|advice| write!(f, "\n{advice}"))
    }
}

/// It prints as the text that follows `WARNING: `.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub location: Option<Location>,
    pub text: String,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write_message(f, self.location.as_ref(), &self.text)
    }
}

/// A message quotes the file, which must neither steer nor flood the terminal.
fn write_message(f: &mut fmt::Formatter, location: Option<&Location>, text: &str) -> fmt::Result {
    let place = location.map(|location| format!("{location}: ")).unwrap_or_default();
    let mut characters = place.chars().chain(text.chars());
    for character in characters.by_ref().take(MAX_MESSAGE_CHARACTERS) {
        if character.is_control() && !matches!(character, '\n' | '\t') {
            write!(f, "{}", character.escape_default())?;
        } else {
            write!(f, "{character}")?;
        }
    }
    characters.next().map_or(Ok(()), |_| f.write_str("..."))
}
