//! Command lines in HTCondor's style: one dash or two, abbreviations, and `:modifiers`.

mod selection;

use std::{iter::Peekable, str::FromStr, vec};

use kondor_classad::{Expr, ParseError};

use crate::error::Error;
pub use selection::{JobId, Selection, Selector};

/// One row of a command's table of flags. Of those that an abbreviation fits, the first wins.
pub struct Flag<T> {
    name: &'static str,
    shortest: usize,
    takes_modifiers: bool,
    meaning: T,
}

impl<T: Copy> Flag<T> {
    /// `shortest` is how many letters of the name must be given.
    pub const fn new(name: &'static str, shortest: usize, meaning: T) -> Self {
        Self { name, shortest, takes_modifiers: false, meaning }
    }

    /// It may be followed by a colon and more, as in `-af:jr`.
    pub const fn with_modifiers(self) -> Self {
        Self { takes_modifiers: true, ..self }
    }
}

#[derive(Debug, PartialEq)]
pub enum Argument<T> {
    Flag(T),
    /// It starts with no dash, or is a dash alone.
    Word(String),
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadArgument {
    #[error("unrecognized argument {0}")]
    Unknown(String),
    #[error("{0} requires another argument")]
    NoValue(String),
    #[error("{flag} requires {wanted}, not {given:?}")]
    Value { flag: String, wanted: &'static str, given: String },
    #[error("invalid expression {text:?}: {error}")]
    Expression { text: String, error: ParseError },
    #[error("{0:?} is not a cluster, a cluster.proc or a user name")]
    Selector(String),
    #[error("{0} are incompatible")]
    Incompatible(&'static str),
}

impl From<BadArgument> for Error {
    fn from(error: BadArgument) -> Self {
        Self::Unmet(error.to_string())
    }
}

pub struct Arguments {
    words: Peekable<vec::IntoIter<String>>,
    /// The latest one, as it was typed.
    flag: String,
}

impl Arguments {
    /// `words` is without the command's name.
    pub fn new(words: Vec<String>) -> Self {
        Self { words: words.into_iter().peekable(), flag: String::new() }
    }

    pub fn next<T: Copy>(&mut self, flags: &[Flag<T>]) -> Result<Option<Argument<T>>, BadArgument> {
        let Some(word) = self.words.next() else { return Ok(None) };
        if !is_flag(&word) {
            return Ok(Some(Argument::Word(word)));
        }
        let bare = word.strip_prefix("--").or(word.strip_prefix('-')).unwrap_or_default();
        let (name, has_modifiers) = bare.split_once(':').map_or((bare, false), |it| (it.0, true));
        let fits =
            |flag: &&Flag<T>| name.len() >= flag.shortest.max(1) && flag.name.starts_with(name);
        match flags.iter().find(fits).filter(|flag| flag.takes_modifiers || !has_modifiers) {
            Some(flag) => {
                self.flag = word;
                Ok(Some(Argument::Flag(flag.meaning)))
            }
            None => Err(BadArgument::Unknown(word)),
        }
    }

    /// What follows the colon in the latest flag.
    pub fn modifiers(&self) -> &str {
        self.flag.split_once(':').map_or("", |it| it.1)
    }

    /// The next word, even if it starts with a dash.
    pub fn value(&mut self) -> Result<String, BadArgument> {
        self.words.next().ok_or_else(|| BadArgument::NoValue(self.flag.clone()))
    }

    /// The next word, unless it is a flag.
    pub fn optional_value(&mut self) -> Option<String> {
        self.words.next_if(|word| !is_flag(word))
    }

    pub fn number<N: FromStr>(&mut self) -> Result<N, BadArgument> {
        let given = self.value()?;
        given.parse().map_err(|_| self.unfit("a number", &given))
    }

    pub fn expression(&mut self) -> Result<Expr, BadArgument> {
        expression(&self.value()?)
    }

    /// The error for a value or a modifier that the latest flag can't take.
    pub fn unfit(&self, wanted: &'static str, given: &str) -> BadArgument {
        BadArgument::Value { flag: self.flag.clone(), wanted, given: given.into() }
    }
}

pub fn expression(text: &str) -> Result<Expr, BadArgument> {
    text.parse().map_err(|error| BadArgument::Expression { text: text.into(), error })
}

fn is_flag(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLAGS: &[Flag<char>] = &[
        Flag::new("limit", 3, 'm'),
        Flag::new("long", 1, 'l'),
        Flag::new("af", 2, 'a').with_modifiers(),
    ];

    fn arguments(line: &str) -> Arguments {
        Arguments::new(line.split(' ').map(Into::into).collect())
    }

    #[test]
    fn a_flag_has_one_dash_or_two_and_may_be_cut_short() {
        for (word, meaning) in [("-l", 'l'), ("--long", 'l'), ("-lim", 'm'), ("--af:jr", 'a')] {
            assert_eq!(arguments(word).next(FLAGS), Ok(Some(Argument::Flag(meaning))), "{word}");
        }
        for word in ["-li", "-longer", "-Long", "-long:x", "--", "---long", "-:", "-é"] {
            assert_eq!(arguments(word).next(FLAGS), Err(BadArgument::Unknown(word.into())));
        }
    }

    #[test]
    fn only_a_required_value_may_start_with_a_dash() {
        let mut arguments = arguments("-af:jr Owner -limit -5 - -limit");
        arguments.next(FLAGS).unwrap();
        assert_eq!(arguments.modifiers(), "jr");
        assert_eq!(arguments.optional_value().as_deref(), Some("Owner"));
        assert_eq!(arguments.optional_value(), None);
        arguments.next(FLAGS).unwrap();
        assert_eq!(arguments.number(), Ok(-5));
        assert_eq!(arguments.next(FLAGS), Ok(Some(Argument::Word("-".into()))));
        arguments.next(FLAGS).unwrap();
        assert_eq!(arguments.value(), Err(BadArgument::NoValue("-limit".into())));
    }
}
