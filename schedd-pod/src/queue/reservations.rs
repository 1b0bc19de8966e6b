//! Cluster numbers that are set aside, as a submit file needs its number before it can be expanded.

use std::collections::BTreeMap;

use super::{
    Queue,
    records::{ClusterId, Reservation, UnixMillis, Write},
};

const LIFETIME_MILLIS: u64 = 24 * 3600 * 1000;
pub const MAX_RESERVATIONS: usize = 10_000;

/// When each lapses, by namespace. A higher number lapses later.
pub type Reservations = BTreeMap<String, BTreeMap<ClusterId, UnixMillis>>;

#[derive(Debug, PartialEq, thiserror::Error)]
#[error(
    "the namespace has set {MAX_RESERVATIONS} cluster numbers aside and not used them, which is the \
     most; each lapses after a day"
)]
pub struct TooManyReservations;

impl Queue {
    pub fn reserve_cluster(&mut self, namespace: String) -> Result<ClusterId, TooManyReservations> {
        self.drop_lapsed_reservations();
        let open = self.reservations.entry(namespace.clone()).or_default();
        if open.len() >= MAX_RESERVATIONS {
            return Err(TooManyReservations);
        }
        self.last_cluster.0 += 1;
        let (cluster, until) = (self.last_cluster, self.now.after(LIFETIME_MILLIS));
        open.insert(cluster, until);
        self.effects
            .writes
            .push(Write::Reservation(cluster, Some(Reservation { namespace, until })));
        Ok(cluster)
    }

    fn drop_lapsed_reservations(&mut self) {
        self.reservations.retain(|_, open| {
            while let Some(lapsed) = open.first_entry().filter(|it| *it.get() <= self.now) {
                self.effects.writes.push(Write::Reservation(lapsed.remove_entry().0, None));
            }
            !open.is_empty()
        });
    }

    /// The number that a new batch would get.
    pub(super) fn cluster_for(&self, namespace: &str, wanted: ClusterId) -> ClusterId {
        match self.reservations.get(namespace).and_then(|open| open.get(&wanted)) {
            Some(until) if self.now < *until => wanted,
            _ => ClusterId(self.last_cluster.0 + 1),
        }
    }

    pub(super) fn use_cluster(&mut self, namespace: &str, cluster: ClusterId) {
        self.last_cluster = self.last_cluster.max(cluster);
        if self.reservations.get_mut(namespace).and_then(|open| open.remove(&cluster)).is_some() {
            self.effects.writes.push(Write::Reservation(cluster, None));
        }
    }
}
