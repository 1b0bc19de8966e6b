//! What a rule works with: the commands, and the attributes so far.

use std::sync::Arc;

use kondor_classad::{Expr, Name, Value};

use super::Findings;
use super::layers::{Layers, Setting};
use crate::macros::{Given, Macros};
use crate::{Location, Refusal, Request, values};

/// The names of one command. The first that the file defines counts.
pub type Spellings = &'static [&'static str];

pub struct Draft<'d, 'a> {
    pub macros: &'d mut Macros<'a>,
    pub request: &'d Request<'d>,
    pub findings: &'d mut Findings,
    pub is_first_job: bool,
    pub(super) layers: &'d mut Layers,
    pub(super) rule: usize,
    pub(super) settings: Vec<(Name, Setting)>,
}

impl Given {
    pub fn refuse(&self, reason: impl ToString) -> Refusal {
        Refusal::new(reason.to_string()).at(self.location.as_ref())
    }
}

impl Draft<'_, '_> {
    /// A command's value. An empty one is none.
    pub fn command(&mut self, spellings: Spellings) -> Result<Option<Given>, Refusal> {
        for &name in spellings {
            if let Some(given) = self.macros.get(&name.into())? {
                return Ok(Some(given).filter(|given| !given.text.is_empty()));
            }
        }
        Ok(None)
    }

    pub fn boolean(&mut self, spellings: Spellings) -> Result<Option<(bool, Given)>, Refusal> {
        let Some(given) = self.command(spellings)? else { return Ok(None) };
        match self.macros.site.evaluate(&given.text)?.as_number() {
            Some(number) => Ok(Some((number != 0.0, given))),
            None => Err(invalid(spellings, &given, "a boolean").way_round("Write true or false.")),
        }
    }

    pub fn integer(&mut self, spellings: Spellings) -> Result<Option<(i64, Given)>, Refusal> {
        let Some(given) = self.command(spellings)? else { return Ok(None) };
        let integer = self.macros.site.integer(&given.text)?;
        Ok(Some((integer.ok_or_else(|| invalid(spellings, &given, "an integer"))?, given)))
    }

    /// An attribute that an earlier rule has set, or that the job inherits.
    pub fn attribute(&mut self, name: &str) -> Option<&Setting> {
        self.layers.read(name.into(), self.rule)
    }

    pub fn attributes(&mut self, prefix: &'static str) -> Vec<(Name, Expr)> {
        self.layers.list(prefix, self.rule)
    }

    pub fn constant(&mut self, name: &str) -> Option<Value> {
        values::constant(&self.attribute(name)?.expr)
    }

    pub fn string(&mut self, name: &str) -> Option<Arc<str>> {
        if let Value::String(text) = self.constant(name)? { Some(text) } else { None }
    }

    pub fn is_true(&mut self, name: &str) -> bool {
        self.constant(name).is_some_and(|value| value.is_true())
    }

    pub fn inherited(&self, name: &str) -> Option<&Expr> {
        self.layers.inherited(&name.into())
    }

    pub fn set(&mut self, name: &str, value: impl Into<Expr>, given: &Given) {
        self.put(name, value, given.location.as_ref());
    }

    pub fn put(&mut self, name: &str, value: impl Into<Expr>, origin: Option<&Location>) {
        self.settings.push((name.into(), Setting { expr: value.into(), origin: origin.cloned() }));
    }

    /// Sets an attribute unless the job inherits it.
    pub fn default(&mut self, name: &str, value: impl Into<Expr>) {
        if self.inherited(name).is_none() {
            self.put(name, value, None);
        }
    }

    pub fn parse(
        &mut self,
        name: &str,
        text: &str,
        origin: Option<&Location>,
    ) -> Result<Expr, Refusal> {
        self.macros.site.parse(text)?.map_err(|problem| {
            Refusal::new(format!("Parse error in expression: {name} = {text}\n({problem})"))
                .at(origin)
        })
    }

    pub fn set_expression(&mut self, name: &str, given: &Given) -> Result<(), Refusal> {
        let expr = self.parse(name, &given.text, given.location.as_ref())?;
        self.set(name, expr, given);
        Ok(())
    }
}

fn invalid(spellings: Spellings, given: &Given, kind: &str) -> Refusal {
    let name = spellings.first().unwrap_or(&"");
    given.refuse(format!("{name}={} is invalid, must eval to {kind}.", given.text))
}
