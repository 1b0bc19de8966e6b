//! The built-in functions.

mod conversions;
mod jobs;
mod lists;
mod math;
mod patterns;
mod reflection;
mod regexps;
mod site;
mod string_lists;
mod strings;
mod table;
mod times;
mod versions;

use std::sync::{Arc, OnceLock};

use patterns::Pattern;
use site::Site;
use table::{ADDED, Beyond, Function, LIBRARY};

use crate::eval::{Evaluator, Frame, Val};
use crate::{Expr, Name};

/// Which functions exist. A call of any other is `error`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Functions {
    /// Those of an HTCondor pool.
    All,
    /// Those of HTCondor's ClassAd library on its own, which lacks `split()`, most of
    /// `stringList*()` and a few more.
    Library,
}

impl Functions {
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let added = if self == Self::All { ADDED } else { &[] };
        LIBRARY.iter().chain(added).map(|function| function.name)
    }
}

pub(crate) struct Call {
    pub name: Name,
    pub arguments: Vec<Expr>,
    /// None if no function has this name and takes this many arguments.
    function: Option<&'static Function>,
    is_in_library: bool,
    /// A constant regular expression, from its first use on.
    pattern: OnceLock<Option<Arc<Pattern>>>,
}

impl Call {
    pub fn new(name: Name, arguments: Vec<Expr>) -> Self {
        let find = |table: &'static [Function]| {
            let named = table.iter().find(|it| it.name.eq_ignore_ascii_case(name.as_str()));
            named.filter(|function| function.arity.contains(&arguments.len()))
        };
        let in_library = find(LIBRARY);
        let function = in_library.or_else(|| find(ADDED));
        let is_in_library = in_library.is_some();
        Self { name, arguments, function, is_in_library, pattern: OnceLock::new() }
    }

    fn reads(&self) -> Beyond {
        self.function.map_or(Beyond::Nothing, |function| function.reads)
    }

    pub fn is_open(&self) -> bool {
        matches!(self.reads(), Beyond::Attributes | Beyond::Anything)
    }

    pub fn is_volatile(&self) -> bool {
        match self.reads() {
            Beyond::ClockOrChance | Beyond::Anything => true,
            Beyond::ClockIfNoArguments => self.arguments.is_empty(),
            Beyond::Nothing | Beyond::Attributes => false,
        }
    }

    pub fn eval<'a>(&'a self, evaluator: &mut Evaluator<'a>, frame: &'a Frame<'a>) -> Val<'a> {
        let exists = self.is_in_library || evaluator.functions == Functions::All;
        let Some(function) = self.function.filter(|_| exists) else { return Val::Error };
        (function.body)(&mut Site { evaluator, call: self, frame }).unwrap_or_else(|early| early)
    }
}

impl PartialEq for Call {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.arguments == other.arguments
    }
}
