//! What expressions read of a machine.

use std::collections::BTreeSet;
use std::fmt::Write;

use kondor_classad::{Ad, Expr, Name, Value};

use super::{
    eval,
    machine::{BY_LOAD, BY_TIME, LABELS},
};
use crate::ledger::{clock::Clock, hosts::Machine};

/// It may name too much, such as the job's own attributes, but never too little.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reading {
    attributes: BTreeSet<Name>,
    /// Those that are read one by one. Nearly every node has some label of its own.
    labels: BTreeSet<Name>,
    is_open: bool,
    is_volatile: bool,
}

impl Reading {
    pub fn by<'a>(expressions: impl Iterator<Item = &'a Expr>) -> Self {
        let mut all = Self::default();
        let is = |name: &Name, other: &str| name.as_str().eq_ignore_ascii_case(other);
        for reads in expressions.map(Expr::reads) {
            all.is_open |= reads.is_open;
            all.is_volatile |= reads.is_open || reads.is_volatile;
            for it in reads.references {
                all.is_volatile |= BY_TIME.iter().chain(&BY_LOAD).any(|name| is(&it.name, name));
                match it.member.filter(|_| is(&it.name, LABELS)) {
                    Some(label) => all.labels.insert(label),
                    None => all.attributes.insert(it.name),
                };
            }
        }
        all
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether it can read what it does not name.
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// Whether the time or the load can change the result.
    pub fn is_volatile(&self) -> bool {
        self.is_volatile
    }

    /// It is the same for two machines only if neither these expressions nor their group's can tell
    /// them apart.
    pub fn of(&self, machine: &Machine, clock: &Clock) -> String {
        let own = &machine.group.reading;
        let mut seen = if self.is_open || own.is_open {
            machine.name.to_string()
        } else {
            machine.group.name.to_string()
        };
        for name in self.attributes.union(&own.attributes) {
            let _ =
                write!(seen, "\n{}", machine.ad.get(name).map(Expr::to_string).unwrap_or_default());
        }
        let read = self.labels.union(&own.labels);
        let labels = machine.ad.get(&LABELS.into()).filter(|_| read.clone().next().is_some());
        let none = Ad::default();
        if let Some(Value::Record(labels)) = labels.map(|it| eval(it, &machine.ad, &none, clock)) {
            for name in read {
                let _ =
                    write!(seen, "\n{}", labels.get(name).map(Expr::to_string).unwrap_or_default());
            }
        }
        seen
    }
}
