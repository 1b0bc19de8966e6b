//! Named amounts: what a node has and a pod asks for.

use std::{
    collections::BTreeMap,
    iter::Sum,
    ops::{Add, AddAssign, SubAssign},
};

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kondor_crds::quantity::{self, BadQuantity};

pub const CPU: &str = "cpu";
pub const MEMORY: &str = "memory";
pub const DISK: &str = "ephemeral-storage";
pub const PODS: &str = "pods";
const STANDARD: [&str; 4] = [CPU, MEMORY, DISK, PODS];
/// Far above any node, and low enough that no sum of charges overflows.
const MAX_CHARGE: i64 = 1 << 32;

/// CPU is in thousandths of a core, and the rest in bytes or pieces. What is left of a node can be
/// below 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Resources {
    /// Kept out of the map, so that most pods cost no allocation.
    standard: [i64; STANDARD.len()],
    extended: BTreeMap<String, i64>,
}

/// CPU and memory alone, for a first look.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Bulk([i64; 2]);

impl Bulk {
    pub fn covers(self, need: Self) -> bool {
        self.0.into_iter().zip(need.0).all(|(has, asks)| asks == 0 || has >= asks)
    }

    pub fn max_of_each(self, other: Self) -> Self {
        Self([0, 1].map(|place| self.0[place].max(other.0[place])))
    }
}

impl Add for Bulk {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self([0, 1].map(|place| self.0[place].saturating_add(other.0[place])))
    }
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

    pub fn cpu(&self) -> i64 {
        self.standard[0]
    }

    /// Rounded up, and at least 1.
    pub fn whole_cores(&self) -> i64 {
        (self.cpu().saturating_add(999) / 1000).max(1)
    }

    pub fn bulk(&self) -> Bulk {
        Bulk([self.standard[0], self.standard[1]])
    }

    pub fn gpus(&self) -> i64 {
        let gpus = self.extended.iter().filter(|(name, _)| kondor_crds::is_gpu(name));
        gpus.fold(0, |sum, (_, amount)| sum.saturating_add(*amount))
    }

    /// What a request counts as in a share, in thousandths of a core: the part of the node's cores
    /// that equals its largest part of the node's CPU, memory or devices.
    pub fn charge_on(&self, node: &Self) -> i64 {
        let displaced = |asks: i64, has: i64| {
            let part = asks as f64 / has.max(asks).max(1) as f64;
            // To a tenth of a core, so that nodes which differ by a few bytes count alike.
            ((part * node.cpu() as f64 + 0.5) as i64) / 100 * 100
        };
        let devices = self.extended.iter().map(|(name, asks)| displaced(*asks, node.get(name)));
        let memory = displaced(self.standard[1], node.standard[1]);
        devices.fold(self.cpu().max(memory), i64::max).clamp(1, MAX_CHARGE)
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
        let mut standard = self.standard.iter().zip(&request.standard);
        standard.all(|(has, asks)| *asks == 0 || has >= asks)
            && request.extended.iter().all(|(name, asks)| *asks == 0 || self.get(name) >= *asks)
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

    fn combine(&mut self, other: &Self, operation: impl Fn(i64, i64) -> i64) {
        for (entry, amount) in self.standard.iter_mut().zip(other.standard) {
            *entry = operation(*entry, amount);
        }
        for (name, amount) in &other.extended {
            let entry = self.entry(name);
            *entry = operation(*entry, *amount);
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
