//! What a function sees of its call.

use super::Call;
use crate::eval::{Evaluator, Frame, List, Val};

/// `Err` is a value too: the one with which a function ends early.
pub(super) type Outcome<'a, T = Val<'a>> = Result<T, Val<'a>>;

pub(super) struct Site<'s, 'a> {
    pub evaluator: &'s mut Evaluator<'a>,
    pub call: &'a Call,
    pub frame: &'a Frame<'a>,
}

impl<'a> Site<'_, 'a> {
    /// Evaluates an argument, if there is one, and pays for one pass over it.
    pub fn optional(&mut self, index: usize) -> Option<Val<'a>> {
        let value = self.evaluator.eval(self.call.arguments.get(index)?, self.frame);
        Some(self.evaluator.read(value))
    }

    pub fn argument(&mut self, index: usize) -> Val<'a> {
        self.optional(index).unwrap_or(Val::Error)
    }

    pub fn pair(&mut self) -> [Val<'a>; 2] {
        [self.argument(0), self.argument(1)]
    }

    /// The arguments from `first` on.
    pub fn rest(&mut self, first: usize) -> Vec<Val<'a>> {
        (first..self.call.arguments.len()).map(|index| self.argument(index)).collect()
    }

    pub fn items(&mut self, list: List<'a>) -> impl Iterator<Item = Val<'a>> {
        (0..).map_while(move |index| self.item(list, index))
    }

    pub fn item(&mut self, list: List<'a>, index: usize) -> Option<Val<'a>> {
        let item = self.evaluator.item(list, index)?;
        Some(self.evaluator.read(item))
    }

    pub fn spend(&mut self, steps: usize) -> Outcome<'a, ()> {
        if self.evaluator.spend(steps) { Ok(()) } else { Err(Val::Error) }
    }

    pub fn string(&mut self, text: &str) -> Outcome<'a> {
        Ok(self.evaluator.string(text))
    }

    /// Adds to a string that is being built, which must stay within its limit on the way too.
    pub fn append(&mut self, built: &mut String, more: &str) -> Outcome<'a, ()> {
        if built.len() + more.len() > crate::MAX_STRING_BYTES {
            return Err(self.evaluator.give_up());
        }
        built.push_str(more);
        self.spend(more.len() / crate::eval::BYTES_PER_STEP)
    }
}

/// Ends the function with `undefined` if any of these is.
pub(super) fn defined<'a>(values: &[Val]) -> Outcome<'a, ()> {
    let any_undefined = values.iter().any(|value| matches!(value, Val::Undefined));
    if any_undefined { Err(Val::Undefined) } else { Ok(()) }
}

/// Like `defined`, but `error` comes first.
pub(super) fn strict<'a>(values: &[Val]) -> Outcome<'a, ()> {
    let any_error = values.iter().any(|value| matches!(value, Val::Error));
    if any_error { Err(Val::Error) } else { defined(values) }
}

pub(super) fn text(value: Val<'_>) -> Outcome<'_, &str> {
    match value {
        Val::Str(text) => Ok(text),
        _ => Err(Val::Error),
    }
}

pub(super) fn list(value: Val<'_>) -> Outcome<'_, List<'_>> {
    match value {
        Val::List(list) => Ok(list),
        _ => Err(value.rejected()),
    }
}
