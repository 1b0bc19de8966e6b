//! The built-in functions.

use crate::eval::{Evaluator, Frame, Val};
use crate::{Expr, Name};

#[derive(PartialEq)]
pub(crate) struct Call {
    pub name: Name,
    pub arguments: Vec<Expr>,
}

impl Call {
    pub fn new(name: Name, arguments: Vec<Expr>) -> Self {
        Self { name, arguments }
    }

    pub fn is_open(&self) -> bool {
        self.name == "eval".into()
    }

    pub fn is_volatile(&self) -> bool {
        self.name == "time".into()
    }

    pub fn eval<'a>(&'a self, evaluator: &mut Evaluator<'a>, frame: &'a Frame<'a>) -> Val<'a> {
        match (self.name.as_str().to_ascii_lowercase().as_str(), &self.arguments[..]) {
            ("time", []) => Val::Int(evaluator.now),
            ("ifthenelse", [a, b, c]) => evaluator.choose([a, b, c], frame),
            _ => Val::Error,
        }
    }
}
