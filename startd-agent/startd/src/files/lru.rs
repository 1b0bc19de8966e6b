//! Keeps values up to a total weight. The least recently used go first, but none that is in use.

use std::{
    collections::{BTreeMap, HashMap},
    hash::Hash,
    sync::Arc,
};

/// A value is in use while anyone else holds it.
pub struct Lru<K, V> {
    capacity: u64,
    weight: u64,
    clock: u64,
    last_uses: HashMap<K, u64>,
    by_last_use: BTreeMap<u64, Entry<K, V>>,
}

struct Entry<K, V> {
    key: K,
    value: Arc<V>,
    weight: u64,
}

impl<K: Clone + Eq + Hash, V> Lru<K, V> {
    pub fn new(capacity: u64) -> Self {
        Self {
            capacity,
            weight: 0,
            clock: 0,
            last_uses: HashMap::new(),
            by_last_use: BTreeMap::new(),
        }
    }

    pub fn weight(&self) -> u64 {
        self.weight
    }

    pub fn get(&mut self, key: &K) -> Option<Arc<V>> {
        let entry = self.take(key)?;
        let value = entry.value.clone();
        self.push(entry);
        Some(value)
    }

    /// Gives what had to go, or nothing if no room can be made. Either way, the key's earlier value
    /// is forgotten.
    pub fn insert(&mut self, key: K, value: Arc<V>, weight: u64) -> Option<Vec<Arc<V>>> {
        self.remove(&key);
        let mut excess = self.weight.saturating_sub(self.capacity.checked_sub(weight)?);
        let mut unused = self.by_last_use.values().filter(|it| Arc::strong_count(&it.value) == 1);
        let mut doomed = Vec::new();
        while excess > 0 {
            let oldest = unused.next()?;
            excess = excess.saturating_sub(oldest.weight);
            doomed.push(oldest.key.clone());
        }
        let evicted = doomed.iter().filter_map(|key| Some(self.take(key)?.value)).collect();
        self.push(Entry { key, value, weight });
        Some(evicted)
    }

    pub fn remove(&mut self, key: &K) {
        self.take(key);
    }

    fn take(&mut self, key: &K) -> Option<Entry<K, V>> {
        let entry = self.by_last_use.remove(&self.last_uses.remove(key)?)?;
        self.weight -= entry.weight;
        Some(entry)
    }

    fn push(&mut self, entry: Entry<K, V>) {
        self.clock += 1;
        self.weight += entry.weight;
        self.last_uses.insert(entry.key.clone(), self.clock);
        self.by_last_use.insert(self.clock, entry);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn insert(lru: &mut Lru<char, char>, key: char, weight: u64) -> Option<String> {
        let evicted = lru.insert(key, Arc::new(key), weight)?;
        Some(evicted.iter().map(|value| **value).collect())
    }

    #[test]
    fn the_least_recently_used_go_but_none_that_is_in_use() {
        let mut lru = Lru::new(10);
        for key in ['a', 'b', 'c'] {
            assert_eq!(insert(&mut lru, key, 3).unwrap(), "");
        }
        let in_use = lru.get(&'a');
        lru.get(&'c');
        lru.get(&'b');
        assert_eq!(insert(&mut lru, 'd', 8), None);
        assert_eq!(insert(&mut lru, 'd', 4).unwrap(), "c");
        drop(in_use);
        assert_eq!(insert(&mut lru, 'e', 11), None);
        assert_eq!(insert(&mut lru, 'e', 5).unwrap(), "ab");
        assert_eq!(lru.weight(), 9);
    }
}
