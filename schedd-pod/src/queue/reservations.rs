//! Cluster numbers that are set aside, as a submit file needs its number before it can be expanded.

use super::{
    Queue,
    records::{ClusterId, Reservation, Write},
};

const LIFETIME_MILLIS: u64 = 24 * 3600 * 1000;
pub const MAX_RESERVATIONS: usize = 10_000;

#[derive(Debug, PartialEq, thiserror::Error)]
#[error(
    "the namespace has set {MAX_RESERVATIONS} cluster numbers aside and not used them, which is the \
     most; each lapses after a day"
)]
pub struct TooManyReservations;

impl Queue {
    pub fn reserve_cluster(&mut self, namespace: String) -> Result<ClusterId, TooManyReservations> {
        let lapsed = self.reservations.extract_if(.., |_, it| it.until <= self.now);
        self.effects.writes.extend(lapsed.map(|(cluster, _)| Write::Reservation(cluster, None)));
        let open = self.reservations.values().filter(|it| it.namespace == namespace);
        if open.count() >= MAX_RESERVATIONS {
            return Err(TooManyReservations);
        }
        self.last_cluster.0 += 1;
        let reservation = Reservation { namespace, until: self.now.after(LIFETIME_MILLIS) };
        self.effects.writes.push(Write::Reservation(self.last_cluster, Some(reservation.clone())));
        self.reservations.insert(self.last_cluster, reservation);
        Ok(self.last_cluster)
    }

    /// The number that a new batch would get.
    pub(super) fn cluster_for(&self, namespace: &str, wanted: ClusterId) -> ClusterId {
        match self.reservations.get(&wanted) {
            Some(it) if it.namespace == namespace && self.now < it.until => wanted,
            _ => ClusterId(self.last_cluster.0 + 1),
        }
    }

    pub(super) fn use_cluster(&mut self, cluster: ClusterId) {
        self.last_cluster = self.last_cluster.max(cluster);
        if self.reservations.remove(&cluster).is_some() {
            self.effects.writes.push(Write::Reservation(cluster, None));
        }
    }
}
