//! From text to a tree, and back.

mod lexer;
mod operators;
mod parser;
mod printer;

pub(crate) use lexer::is_blank;
pub(crate) use printer::{Quoted, Unparsed};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem} at character {position}")]
pub struct ParseError {
    /// In characters, from 1.
    pub position: usize,
    problem: Problem,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
enum Problem {
    #[error("expected {0}")]
    Expected(&'static str),
    #[error("expected {0:?}")]
    ExpectedSymbol(&'static str),
    #[error("expected \"==\" in place of \"=\"")]
    Assignment,
    #[error("unexpected {0:?}")]
    Unexpected(char),
    #[error("unclosed {0}")]
    Unclosed(&'static str),
    #[error("malformed number")]
    Number,
    #[error("integer outside 64 bits")]
    Overflow,
    #[error("NUL in a string")]
    Nul,
    #[error("more than {} bytes", crate::MAX_EXPRESSION_BYTES)]
    TooLong,
    #[error("more than {} levels of nesting", crate::MAX_DEPTH)]
    TooDeep,
}

impl Problem {
    fn at(self, text: &str, offset: usize) -> ParseError {
        let before = text.char_indices().take_while(|&(start, _)| start < offset).count();
        ParseError { position: before + 1, problem: self }
    }
}

/// Whether `text` is a plain identifier that is no reserved word.
pub fn is_attribute_name(text: &str) -> bool {
    is_identifier(text) && parser::side(text).is_none()
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(lexer::starts_word)
        && text.chars().all(lexer::continues_word)
        && lexer::keyword(text).is_none()
}
