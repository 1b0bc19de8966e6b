//! What was last heard from each negotiator, or from each schedd. One task listens to each.

use std::{collections::HashMap, mem, sync::Mutex};

use super::lock;

#[derive(Clone, Debug, PartialEq)]
pub enum Sight<T> {
    /// Not tried yet. A new leader must not report that as an outage.
    Unknown,
    Down(String),
    Up(T),
}

impl<T> Sight<T> {
    pub fn map<U>(&self, look: impl FnOnce(&T) -> U) -> Sight<U> {
        match self {
            Self::Unknown => Sight::Unknown,
            Self::Down(why) => Sight::Down(why.clone()),
            Self::Up(state) => Sight::Up(look(state)),
        }
    }
}

pub struct Peers<T>(Mutex<HashMap<String, Sight<T>>>);

impl<T> Peers<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// True if nothing listens to this peer yet, and the caller now must.
    pub fn enlist(&self, name: &str) -> bool {
        let mut peers = lock(&self.0);
        !peers.contains_key(name) && peers.insert(name.to_owned(), Sight::Unknown).is_none()
    }

    /// Whether the listener goes on. `wanted` is asked under the lock, so that a resource which is
    /// deleted and made again is never left without one.
    pub fn keep_if(&self, name: &str, wanted: impl FnOnce() -> bool) -> bool {
        let mut peers = lock(&self.0);
        let wanted = wanted();
        if !wanted {
            peers.remove(name);
        }
        wanted
    }

    pub fn update<U>(&self, name: &str, change: impl FnOnce(&mut Sight<T>) -> U) -> Option<U> {
        lock(&self.0).get_mut(name).map(change)
    }

    /// Returns whether that is news.
    pub fn mark_down(&self, name: &str, why: &str) -> bool {
        let last = self.update(name, |it| mem::replace(it, Sight::Down(why.to_owned())));
        !matches!(last, Some(Sight::Down(same)) if same == why)
    }

    pub fn look<U>(&self, name: &str, look: impl FnOnce(&T) -> U) -> Sight<U> {
        lock(&self.0).get(name).map_or(Sight::Unknown, |sight| sight.map(look))
    }

    pub fn for_each_up(&self, mut visit: impl FnMut(&T)) {
        for sight in lock(&self.0).values() {
            sight.map(&mut visit);
        }
    }
}
