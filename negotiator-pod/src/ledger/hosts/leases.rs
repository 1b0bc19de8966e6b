//! The second witness of a node's loss: its kubelet's Lease.
//!
//! A Lease is judged by the renewals of other Leases, as they arrive here. So no other host's clock
//! is trusted, and while the API server or the way to it is down, time does not count.

use std::{collections::BTreeMap, ops::RangeInclusive, time::Duration};

use jiff::Timestamp;
use kondor_protocol::NodeName;

use crate::ledger::{Moment, facts::ObjectName};

pub const NODE_LEASE_NAMESPACE: &str = "kube-node-lease";
/// A kubelet renews every 10 s, so a longer lull is an outage of our own.
const LONGEST_LULL: Duration = Duration::from_secs(12);

#[derive(Default)]
pub struct Leases {
    /// Each Lease's `renewTime`, and when that was first seen.
    seen: BTreeMap<ObjectName, (Timestamp, Moment)>,
    /// From the first renewal after the last lull to the latest renewal.
    steady: Option<RangeInclusive<Moment>>,
}

impl Leases {
    pub fn observe(&mut self, lease: ObjectName, renewed: Option<Timestamp>, now: Moment) {
        let Some(renewed) = renewed else {
            self.seen.remove(&lease);
            return;
        };
        let seen = self.seen.entry(lease).or_insert((renewed, now));
        if seen.0 != renewed {
            *seen = (renewed, now);
            let unbroken = self.steady.take().filter(|it| now <= *it.end() + LONGEST_LULL);
            self.steady = Some(unbroken.map_or(now, |it| *it.start())..=now);
        }
    }

    pub fn has_lapsed(&self, node: &NodeName, after: Duration) -> bool {
        let Some(steady) = &self.steady else { return false };
        let lease = ObjectName { namespace: NODE_LEASE_NAMESPACE.into(), name: node.to_string() };
        let renewed = self.seen.get(&lease).map(|(_, seen)| *seen).unwrap_or_default();
        renewed.max(*steady.start()) + after <= *steady.end()
    }
}
