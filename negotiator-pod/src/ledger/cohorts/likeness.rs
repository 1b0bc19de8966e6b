//! Sorts the machines into those that are alike to a cohort, so that it judges one for all.

use std::collections::{BTreeMap, HashMap};

use super::Demand;
use crate::{
    ledger::{
        ads::Reading,
        clock::Clock,
        hosts::{HostId, Hosts, Machine},
    },
    resources::Resources,
};

/// Machines of one `kind` can differ only in their capacity, and in what volumes they can mount.
pub struct Likeness {
    pub host: HostId,
    /// Numbered from 0, in the order in which they first appear.
    pub kind: usize,
    pub capacity: Resources,
}

/// By what is read of an ad, and the keys of a node selector. Good until a machine changes.
#[derive(Default)]
pub struct Likenesses(BTreeMap<(Reading, Vec<String>), Vec<Likeness>>);

impl Likenesses {
    pub fn to(&mut self, demand: &Demand, hosts: &Hosts, clock: &Clock) -> &[Likeness] {
        let selected = demand.spec.job.node_selector.keys().cloned().collect();
        self.0.entry((demand.reading.clone(), selected)).or_insert_with_key(
            |(reading, selected)| {
                let mut kinds = HashMap::new();
                let likeness = |(host, machine): (HostId, &Machine)| {
                    let labels: Vec<_> =
                        selected.iter().map(|key| machine.node.labels.get(key).cloned()).collect();
                    let next = kinds.len();
                    let kind = *kinds
                        .entry((reading.of(machine, clock), labels, condition(machine)))
                        .or_insert(next);
                    Likeness { host, kind, capacity: machine.capacity.clone() }
                };
                hosts
                    .places()
                    .filter_map(|(id, host)| Some((id, host.machine.as_ref()?)))
                    .map(likeness)
                    .collect()
            },
        )
    }
}

/// Every field is named, so that a new one can't be forgotten.
fn condition(machine: &Machine) -> String {
    let Machine {
        node,
        kind,
        state,
        closing,
        next_change,
        has_joined,
        contact,
        is_resting,
        name: _,
        group: _,
        capacity: _,
        ad: _,
        job_policy: _,
    } = machine;
    let tenure = (kind, state, closing, next_change, has_joined);
    format!("{:?}", (tenure, contact, is_resting, &node.allocatable, &node.taints, node.cordoned))
}
