//! Named things that are looked up by number in the loops of a pass.

use std::{
    cmp::Ordering,
    collections::BTreeMap,
    marker::PhantomData,
    num::NonZeroU32,
    ops::{Index, IndexMut},
};

/// A place in a [`Table`] of `V`. It is given out again once its entry has been removed.
pub struct Id<V>(NonZeroU32, PhantomData<fn() -> V>);

impl<V> Id<V> {
    /// It counts from 1, so that an `Option` of it is no larger.
    fn new(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32), PhantomData)
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

impl<V> Clone for Id<V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<V> Copy for Id<V> {}

impl<V> PartialEq for Id<V> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<V> Eq for Id<V> {}

impl<V> PartialOrd for Id<V> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<V> Ord for Id<V> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

/// A removed entry stays in its place until that is used again, so indexing can't fail.
pub struct Table<K, V> {
    entries: Vec<V>,
    ids: BTreeMap<K, Id<V>>,
    vacated: Vec<Id<V>>,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self { entries: Vec::new(), ids: BTreeMap::new(), vacated: Vec::new() }
    }
}

impl<K: Ord + Clone, V> Table<K, V> {
    pub fn id(&self, key: &K) -> Option<Id<V>> {
        self.ids.get(key).copied()
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        Some(&self[self.id(key)?])
    }

    pub fn find_or_add(&mut self, key: &K, make: impl FnOnce() -> V) -> Id<V> {
        if let Some(id) = self.id(key) {
            return id;
        }
        let id = self.vacated.pop().unwrap_or(Id::new(self.entries.len()));
        match self.entries.get_mut(id.index()) {
            Some(entry) => *entry = make(),
            None => self.entries.push(make()),
        }
        self.ids.insert(key.clone(), id);
        id
    }

    pub fn remove(&mut self, key: &K) {
        self.vacated.extend(self.ids.remove(key));
    }

    /// In the order of their keys.
    pub fn iter(&self) -> impl Iterator<Item = (Id<V>, &V)> {
        self.ids.values().map(|id| (*id, &self[*id]))
    }

    pub fn ids(&self) -> Vec<Id<V>> {
        self.ids.values().copied().collect()
    }

    /// The quickest way through, but it includes removed entries.
    pub fn places(&self) -> impl Iterator<Item = (Id<V>, &V)> {
        self.entries.iter().enumerate().map(|(index, entry)| (Id::new(index), entry))
    }

    /// Above the index of every id.
    pub fn width(&self) -> usize {
        self.entries.len()
    }
}

impl<K, V> Index<Id<V>> for Table<K, V> {
    type Output = V;

    fn index(&self, id: Id<V>) -> &V {
        &self.entries[id.index()]
    }
}

impl<K, V> IndexMut<Id<V>> for Table<K, V> {
    fn index_mut(&mut self, id: Id<V>) -> &mut V {
        &mut self.entries[id.index()]
    }
}
