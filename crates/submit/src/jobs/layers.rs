//! The current job's attributes, by the rule that set them. A later rule's win.

use std::collections::BTreeMap;

use kondor_classad::{Expr, Name};

use crate::Location;
use crate::readers::{Listings, Readers, strip_prefix};

#[derive(Clone, PartialEq)]
pub struct Setting {
    pub expr: Expr,
    pub origin: Option<Location>,
}

#[derive(Default)]
pub struct Layers {
    slots: BTreeMap<Name, Slot>,
    /// The names that each rule has set.
    written: [Vec<Name>; Readers::CAPACITY],
    listings: Listings,
    /// Those whose settings have changed since it was last emptied.
    pub changed: Vec<Name>,
}

#[derive(Default)]
struct Slot {
    /// By rising rule.
    settings: Vec<(usize, Setting)>,
    /// The first job's, which a job has where no rule gives it another.
    inherited: Option<Setting>,
    readers: Readers,
}

impl Slot {
    fn before(&self, rule: usize) -> Option<&Setting> {
        let own = self.settings.iter().rfind(|(writer, _)| *writer < rule);
        own.map(|(_, setting)| setting).or(self.inherited.as_ref())
    }
}

impl Layers {
    /// An attribute as the rules before `rule` have left it.
    pub fn read(&mut self, name: Name, rule: usize) -> Option<&Setting> {
        let slot = self.slots.entry(name).or_default();
        slot.readers |= Readers::only(rule);
        slot.before(rule)
    }

    pub fn list(&mut self, prefix: &'static str, rule: usize) -> Vec<(Name, Expr)> {
        self.listings.note(prefix, Readers::only(rule));
        let slots = self.slots.range(Name::from(prefix)..);
        slots
            .take_while(|(name, _)| strip_prefix(name.as_str(), prefix).is_some())
            .filter_map(|(name, slot)| Some((name.clone(), slot.before(rule)?.expr.clone())))
            .collect()
    }

    pub fn inherited(&self, name: &Name) -> Option<&Expr> {
        Some(&self.slots.get(name)?.inherited.as_ref()?.expr)
    }

    /// What the job ends up with, and whether only by inheritance.
    pub fn outcome(&self, name: &Name) -> Option<(&Setting, bool)> {
        let slot = self.slots.get(name)?;
        Some((slot.before(usize::MAX)?, slot.settings.is_empty()))
    }

    /// Replaces all that a rule has set, and returns the rules that have read what changed.
    pub fn replace(&mut self, rule: usize, settings: Vec<(Name, Setting)>) -> Readers {
        let names = Vec::from_iter(settings.iter().map(|(name, _)| name.clone()));
        let before = std::mem::replace(&mut self.written[rule], names);
        let mut stale = Readers::default();
        if before != self.written[rule] {
            for name in before {
                if !self.written[rule].contains(&name) {
                    stale |= self.put(rule, name, None);
                }
            }
        }
        for (name, setting) in settings {
            stale |= self.put(rule, name, Some(setting));
        }
        stale
    }

    fn put(&mut self, rule: usize, name: Name, setting: Option<Setting>) -> Readers {
        let slot = self.slots.entry(name.clone()).or_default();
        let place = slot.settings.binary_search_by_key(&rule, |(writer, _)| *writer);
        match (place, setting) {
            (Ok(at), Some(setting)) if slot.settings[at].1 != setting => {
                slot.settings[at].1 = setting
            }
            (Err(at), Some(setting)) => slot.settings.insert(at, (rule, setting)),
            (Ok(at), None) => drop(slot.settings.remove(at)),
            _ => return Readers::default(),
        }
        let mut stale = self.listings.readers_of(&name);
        stale |= slot.readers;
        self.changed.push(name);
        stale
    }

    /// Makes the current job the one that later jobs inherit from.
    pub fn bequeath(&mut self) {
        for slot in self.slots.values_mut() {
            slot.inherited = slot.before(usize::MAX).cloned();
        }
    }

    pub fn disinherit(&mut self) {
        self.slots.values_mut().for_each(|slot| slot.inherited = None);
        self.changed.extend(self.slots.keys().cloned());
    }
}
