//! The small languages inside a command's value.

mod expressions;
mod files;
mod match_time;
mod sizes;
mod words;

pub(crate) use expressions::*;
pub use files::*;
pub use match_time::*;
pub(crate) use sizes::*;
pub(crate) use words::*;

/// Where HTCondor refuses the same text, these are its words.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SyntaxError {
    #[error("Unbalanced quote starting here: {0}")]
    UnbalancedQuote(String),
    #[error("Unterminated double-quote.")]
    UnterminatedDoubleQuote,
    #[error("Unexpected characters following double-quote. Inside the quotes, write it twice: {0}")]
    AfterDoubleQuote(String),
    #[error("Found illegal unescaped double-quote: {0}")]
    UnescapedDoubleQuote(String),
    #[error("Missing '=' after environment variable '{0}'.")]
    VariableWithoutValue(String),
    #[error("missing variable in '{0}'.")]
    ValueWithoutVariable(String),
    #[error("the remap '{0}' is not of the form 'name = new name'")]
    Remap(String),
    #[error("'{0}' is not of the form $$(Attribute), $$(Attribute:default) or $$([expression])")]
    MatchTime(String),
}

impl From<SyntaxError> for crate::Refusal {
    fn from(error: SyntaxError) -> Self {
        Self::new(error.to_string())
    }
}

/// Without the double quotes around it, if it has them.
pub(crate) fn unquote(text: &str) -> &str {
    text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text)
}
