//! Bounds the connections to a port that anyone can reach, so that no one address can take them all.

use std::{
    collections::{BTreeMap, HashMap},
    net::IpAddr,
    sync::{Arc, Mutex},
};

use tokio_util::sync::CancellationToken;

use crate::lock;

#[derive(Clone)]
pub struct Places(Arc<Mutex<Taken>>);

struct Taken {
    free: usize,
    issued: u64,
    by_address: HashMap<IpAddr, BTreeMap<u64, CancellationToken>>,
}

/// It is given back when it is dropped.
pub struct Place {
    places: Places,
    address: IpAddr,
    number: u64,
    lost: CancellationToken,
}

impl Places {
    pub fn new(count: usize) -> Self {
        Self(Arc::new(Mutex::new(Taken { free: count, issued: 0, by_address: HashMap::new() })))
    }

    /// When none is free, the address that has the most loses its newest, if it then still has as
    /// many as this one.
    pub fn take(&self, address: IpAddr) -> Option<Place> {
        let mut taken = lock(&self.0);
        if taken.free == 0 {
            let own = taken.by_address.get(&address).map_or(0, BTreeMap::len);
            let most = taken.by_address.values_mut().max_by_key(|it| it.len());
            most.filter(|it| it.len() > own + 1)?.pop_last()?.1.cancel();
        } else {
            taken.free -= 1;
        }
        taken.issued += 1;
        let (number, lost) = (taken.issued, CancellationToken::new());
        taken.by_address.entry(address).or_default().insert(number, lost.clone());
        Some(Place { places: self.clone(), address, number, lost })
    }
}

impl Place {
    /// Nothing if the place goes to another address first.
    pub async fn while_held<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.lost.run_until_cancelled(work).await
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let taken = &mut *lock(&self.places.0);
        let Some(own) = taken.by_address.get_mut(&self.address) else { return };
        taken.free += usize::from(own.remove(&self.number).is_some());
        if own.is_empty() {
            taken.by_address.remove(&self.address);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_that_has_every_place_gives_way_until_the_shares_are_even() {
        let places = Places::new(4);
        let take_all =
            |host| Vec::from_iter(std::iter::from_fn(|| places.take([10, 0, 0, host].into())));
        let (greedy, modest) = (take_all(1), take_all(2));
        let lost: Vec<_> = greedy.iter().map(|it| it.lost.is_cancelled()).collect();
        assert_eq!((lost, modest.len()), (vec![false, false, true, true], 2));

        drop(greedy);
        assert_eq!(take_all(2).len(), 2);
    }
}
