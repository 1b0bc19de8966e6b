use std::{
    collections::{BTreeMap, BTreeSet, btree_set::Range},
    ops::Bound,
};

use kondor_protocol::ShapeKey;

/// Ordered sets, one for each shape that has a member.
pub struct ByShape<T>(BTreeMap<ShapeKey, BTreeSet<T>>);

impl<T> Default for ByShape<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Ord + Clone> ByShape<T> {
    pub fn set(&mut self, shape: &ShapeKey, member: &T, present: bool) {
        if present {
            self.0.entry(shape.clone()).or_default().insert(member.clone());
        } else if let Some(members) = self.0.get_mut(shape) {
            members.remove(member);
            if members.is_empty() {
                self.0.remove(shape);
            }
        }
    }

    pub fn has(&self, shape: &ShapeKey) -> bool {
        self.0.contains_key(shape)
    }

    pub fn first(&self, shape: &ShapeKey) -> Option<T> {
        self.0.get(shape)?.first().cloned()
    }

    pub fn before(&self, shape: &ShapeKey, place: &T) -> Option<&T> {
        self.0.get(shape)?.range(..place).next_back()
    }

    pub fn after(&self, shape: &ShapeKey, place: &T) -> Option<&T> {
        self.0.get(shape)?.range((Bound::Excluded(place), Bound::Unbounded)).next()
    }

    pub fn members(&self, shape: &ShapeKey) -> impl Iterator<Item = &T> {
        self.0.get(shape).into_iter().flatten()
    }

    pub fn members_from(&self, shape: &ShapeKey, first: &T) -> Range<'_, T> {
        self.0.get(shape).map(|members| members.range(first..)).unwrap_or_default()
    }

    pub fn shapes(&self) -> impl Iterator<Item = &ShapeKey> {
        self.0.keys()
    }
}
