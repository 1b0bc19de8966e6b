//! Named amounts: what a node has and a pod asks for, or the units of concurrency limits.

use std::{
    collections::BTreeMap,
    iter::Sum,
    ops::{AddAssign, SubAssign},
};

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use crate::quantity;
pub use crate::quantity::BadQuantity;

pub const CPU: &str = "cpu";
pub const MEMORY: &str = "memory";
pub const DISK: &str = "ephemeral-storage";
pub const PODS: &str = "pods";
const STANDARD: [&str; 4] = [CPU, MEMORY, DISK, PODS];

/// CPU is in thousandths of a core, and the rest in bytes or pieces. What is left of a node can be
/// below 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Resources {
    /// Kept out of the map, so that most pods cost no allocation.
    standard: [i64; STANDARD.len()],
    extended: BTreeMap<String, i64>,
}

impl Resources {
    pub fn parse(quantities: &BTreeMap<String, Quantity>) -> Result<Self, BadQuantity> {
        let mut resources = Self::default();
        for (name, Quantity(text)) in quantities {
            *resources.entry(name) = quantity::parse(text, if name == CPU { 3 } else { 0 })?;
        }
        Ok(resources)
    }

    pub fn with(mut self, name: &str, amount: i64) -> Self {
        *self.entry(name) = amount;
        self
    }

    pub fn get(&self, name: &str) -> i64 {
        match place(name) {
            Some(place) => self.standard[place],
            None => self.extended.get(name).copied().unwrap_or(0),
        }
    }

    /// What `request` asks for, and these have too little of.
    pub fn lacking<'a>(&self, request: &'a Self) -> impl Iterator<Item = &'a str> {
        request.amounts().filter(|(name, amount)| self.get(name) < *amount).map(|it| it.0)
    }

    pub fn covers(&self, request: &Self) -> bool {
        self.lacking(request).next().is_none()
    }

    pub fn raise_to(&mut self, other: &Self) {
        self.combine(other, i64::max);
    }

    /// Those that are not 0.
    pub fn amounts(&self) -> impl Iterator<Item = (&str, i64)> {
        let extended = self.extended.iter().map(|(name, amount)| (name.as_str(), *amount));
        STANDARD.into_iter().zip(self.standard).chain(extended).filter(|it| it.1 != 0)
    }

    fn entry(&mut self, name: &str) -> &mut i64 {
        match place(name) {
            Some(place) => &mut self.standard[place],
            None => self.extended.entry(name.to_owned()).or_default(),
        }
    }

    fn combine(&mut self, other: &Self, operation: fn(i64, i64) -> i64) {
        for (name, amount) in other.amounts() {
            let entry = self.entry(name);
            *entry = operation(*entry, amount);
        }
    }
}

fn place(name: &str) -> Option<usize> {
    STANDARD.iter().position(|it| *it == name)
}

impl AddAssign<&Self> for Resources {
    fn add_assign(&mut self, other: &Self) {
        self.combine(other, i64::saturating_add);
    }
}

impl SubAssign<&Self> for Resources {
    fn sub_assign(&mut self, other: &Self) {
        self.combine(other, i64::saturating_sub);
    }
}

impl<'a> Sum<&'a Self> for Resources {
    fn sum<I: Iterator<Item = &'a Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        parts.for_each(|part| sum += part);
        sum
    }
}

impl FromIterator<(String, i64)> for Resources {
    /// A later amount replaces an earlier one of its name.
    fn from_iter<I: IntoIterator<Item = (String, i64)>>(amounts: I) -> Self {
        amounts.into_iter().fold(Self::default(), |all, (name, amount)| all.with(&name, amount))
    }
}

impl From<&BTreeMap<String, u32>> for Resources {
    fn from(units: &BTreeMap<String, u32>) -> Self {
        units.iter().map(|(name, units)| (name.clone(), i64::from(*units))).collect()
    }
}
