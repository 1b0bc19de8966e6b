//! `if`, `elif`, `else` and `endif`.

use std::cmp::Ordering;

use crate::macros::{Macros, is_macro_name};
use crate::{HTCONDOR_VERSION, Location, MAX_NESTING, Refusal};

/// The `if`s that are open in one file.
#[derive(Default)]
pub struct Conditions(Vec<Branch>);

struct Branch {
    start: Location,
    is_taken: bool,
    /// No later branch can be taken.
    is_decided: bool,
    is_else: bool,
    has_queued: bool,
}

impl Conditions {
    pub fn are_met(&self) -> bool {
        self.0.last().is_none_or(|branch| branch.is_taken)
    }

    pub fn open(
        &mut self,
        test: &str,
        start: &Location,
        macros: &mut Macros,
    ) -> Result<(), Refusal> {
        if self.0.len() == MAX_NESTING {
            return Err(Refusal::new(format!("if is nested more than {MAX_NESTING} deep")));
        }
        let is_taken = self.are_met() && holds(test, macros)?;
        let is_decided = is_taken || !self.are_met();
        let start = start.clone();
        self.0.push(Branch { start, is_taken, is_decided, is_else: false, has_queued: false });
        Ok(())
    }

    /// `elif`, or with no test `else`.
    pub fn branch(&mut self, test: Option<&str>, macros: &mut Macros) -> Result<(), Refusal> {
        let keyword = if test.is_some() { "elif" } else { "else" };
        let Some(branch) = self.0.last_mut() else {
            return Err(Refusal::new(format!("{keyword} without matching if")));
        };
        if branch.is_else {
            return Err(Refusal::new(format!("{keyword} is not allowed after else")));
        }
        branch.is_taken =
            !branch.is_decided && test.map_or(Ok(true), |test| holds(test, macros))?;
        branch.is_decided |= branch.is_taken;
        branch.is_else = test.is_none();
        Ok(())
    }

    pub fn close(&mut self) -> Result<(), Refusal> {
        self.0.pop().map(drop).ok_or(Refusal::new("endif without matching if"))
    }

    /// HTCondor forgets its open `if`s at a `queue`, so files that work there lack their `endif`.
    pub fn note_queue(&mut self) {
        self.0.iter_mut().for_each(|branch| branch.has_queued = true);
    }

    pub fn finish(self) -> Result<(), Refusal> {
        self.0.iter().rfind(|branch| !branch.has_queued).map_or(Ok(()), |open| {
            Err(Refusal::new("endif(s) not found before end-of-file").at(Some(&open.start)))
        })
    }
}

fn holds(written: &str, macros: &mut Macros) -> Result<bool, Refusal> {
    let invalid = |why: &str| {
        Refusal::new(format!("{written} is not a valid if condition because {why}")).way_round(
            "A condition is a boolean, a number, `defined NAME` or `version >= X.Y`. For an \
             expression, set `test = EXPRESSION` and write `if $INT(test)`.",
        )
    };
    let expanded = macros.expand(written)?.trim().to_ascii_lowercase();
    let test = expanded.strip_prefix('!').unwrap_or(&expanded).trim_start();
    let (keyword, rest) =
        test.split_at(test.find([' ', '\t', '<', '>', '=', '!']).unwrap_or(test.len()));
    let rest = rest.trim_start();
    let result = match keyword {
        "defined" if rest.is_empty() => false,
        "defined" if literal(rest).is_some() => true,
        "defined" if is_macro_name(rest) => macros.is_defined(rest),
        "defined" => {
            return Err(invalid("defined argument must be param name, boolean, or number"));
        }
        "version" => compare_version(rest).ok_or_else(|| invalid("the version is malformed"))?,
        _ if test.is_empty() => false,
        _ => literal(test).ok_or_else(|| match is_macro_name(test) {
            true => invalid("expression is not a conditional"),
            false => invalid("complex conditionals are not supported"),
        })?,
    };
    Ok(result != expanded.starts_with('!'))
}

fn literal(text: &str) -> Option<bool> {
    match text {
        "true" | "yes" | "t" => Some(true),
        "false" | "no" | "f" => Some(false),
        _ => {
            text.parse().ok().filter(|number: &f64| number.is_finite()).map(|number| number != 0.0)
        }
    }
}

/// Only as many parts count as are given, so `== 25.7` holds for 25.7.2.
fn compare_version(test: &str) -> Option<bool> {
    let (operator, version) = test.split_at(test.find(|c: char| c.is_ascii_digit())?);
    let given: Vec<u32> =
        version.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let accepts = match operator.trim() {
        "==" => Ordering::is_eq,
        "!=" => Ordering::is_ne,
        "<" => Ordering::is_lt,
        "<=" => Ordering::is_le,
        ">" => Ordering::is_gt,
        ">=" => Ordering::is_ge,
        _ => return None,
    };
    Some(accepts(HTCONDOR_VERSION.get(..given.len())?.cmp(&given)))
}
