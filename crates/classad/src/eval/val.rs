//! Values while an evaluation runs. They borrow from the ads and from its arenas, so they copy freely.

use super::Frame;
use crate::{Expr, Value};

#[derive(Clone, Copy)]
pub(crate) enum Val<'a> {
    Undefined,
    Error,
    Bool(bool),
    Int(i64),
    Real(f64),
    Str(&'a str),
    List(List<'a>),
    Record(Frame<'a>),
    AbsTime(i64, i32),
    RelTime(f64),
}

#[derive(Clone, Copy)]
pub(crate) enum List<'a> {
    /// Its items are evaluated when they are needed, in the frame where they were written.
    Written(&'a Vec<Expr>, &'a Frame<'a>),
    Computed(&'a [Val<'a>]),
}

#[derive(Clone, Copy)]
pub(crate) enum Number {
    Int(i64),
    Real(f64),
}

impl<'a> Val<'a> {
    pub fn literal(value: &'a Value) -> Self {
        match *value {
            Value::Undefined => Self::Undefined,
            Value::Bool(value) => Self::Bool(value),
            Value::Int(value) => Self::Int(value),
            Value::Real(value) => Self::Real(value),
            Value::String(ref text) => Self::Str(text),
            _ => Self::Error,
        }
    }

    /// The value as a condition, in which a number counts too.
    pub fn truth(self) -> Option<bool> {
        match self {
            Self::Bool(value) => Some(value),
            Self::Int(value) => Some(value != 0),
            Self::Real(value) => Some(value != 0.0),
            _ => None,
        }
    }

    /// The value as an operand of arithmetic, in which a boolean counts too.
    pub fn number(self) -> Option<Number> {
        match self {
            Self::Bool(value) => Some(Number::Int(value.into())),
            Self::Int(value) => Some(Number::Int(value)),
            Self::Real(value) => Some(Number::Real(value)),
            _ => None,
        }
    }

    /// The result of an operation that has no use for this value.
    pub fn rejected(self) -> Self {
        match self {
            Self::Undefined => Self::Undefined,
            _ => Self::Error,
        }
    }
}

impl List<'_> {
    pub fn len(self) -> usize {
        match self {
            Self::Written(items, _) => items.len(),
            Self::Computed(items) => items.len(),
        }
    }
}

impl Number {
    pub fn real(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Real(value) => value,
        }
    }
}

impl From<Number> for Val<'_> {
    fn from(number: Number) -> Self {
        match number {
            Number::Int(value) => Self::Int(value),
            Number::Real(value) => Self::Real(value),
        }
    }
}
