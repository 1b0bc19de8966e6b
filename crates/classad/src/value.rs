use std::fmt;
use std::sync::Arc;

use crate::{Ad, Expr};

/// What an expression evaluates to. It prints in ClassAd syntax, on one line.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Undefined,
    Error,
    Bool(bool),
    Int(i64),
    Real(f64),
    String(Arc<str>),
    List(Arc<[Value]>),
    /// Its attributes are not evaluated.
    Record(Arc<Ad>),
    /// Unix seconds, and the seconds east of UTC at which they are shown.
    AbsTime {
        seconds: i64,
        offset: i32,
    },
    /// Seconds.
    RelTime(f64),
}

impl Value {
    /// Whether a requirement with this value is met: `true`, or a number other than 0.
    pub fn is_true(&self) -> bool {
        self.as_number().is_some_and(|number| number != 0.0)
    }

    /// The value as a rank, in which `true` counts as 1.
    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Bool(value) => Some(value.into()),
            Self::Int(value) => Some(value as f64),
            Self::Real(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

value_from!(
    bool => Bool, i64 => Int, f64 => Real, &str => String, String => String,
    Vec<Value> => List, Ad => Record
);

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Expr::from(self.clone()).fmt(f)
    }
}
