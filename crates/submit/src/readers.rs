//! Which rules have read what, so that only those run again when it changes.

use std::ops::BitOrAssign;

use kondor_classad::Name;

/// A set of rules, by their place in the order that they run in.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Readers(u32);

impl Readers {
    pub const CAPACITY: usize = u32::BITS as usize;
    pub const ALL: Self = Self(u32::MAX);

    pub fn only(rule: usize) -> Self {
        Self(1 << rule)
    }

    pub fn contains(self, rule: usize) -> bool {
        self.0 & Self::only(rule).0 != 0
    }
}

impl BitOrAssign for Readers {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// The rules that have listed the names with some prefix, and so also read those that come later.
#[derive(Default)]
pub struct Listings(Vec<(&'static str, Readers)>);

impl Listings {
    pub fn note(&mut self, prefix: &'static str, readers: Readers) {
        if !self.0.contains(&(prefix, readers)) {
            self.0.push((prefix, readers));
        }
    }

    pub fn readers_of(&self, name: &Name) -> Readers {
        let mut all = Readers::default();
        for &(prefix, readers) in &self.0 {
            if strip_prefix(name.as_str(), prefix).is_some() {
                all |= readers;
            }
        }
        all
    }
}

/// Ignores ASCII case.
pub fn strip_prefix<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(rest)
}
