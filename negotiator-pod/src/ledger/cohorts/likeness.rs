//! Sorts the machines into those that are alike to a cohort, so that it judges one for all.

use std::{
    collections::{BTreeMap, HashMap},
    hash::Hash,
    mem::discriminant,
};

use super::Demand;
use crate::{
    ledger::{
        ads::Reading,
        clock::Clock,
        facts::NodeFacts,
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
    pub fn to<'a>(&mut self, demand: &Demand, hosts: &'a Hosts, clock: &Clock) -> &[Likeness] {
        let selected = demand.spec.job.node_selector.keys().cloned().collect();
        self.0.entry((demand.job.reading.clone(), selected)).or_insert_with_key(
            |(reading, selected)| {
                let mut kinds = HashMap::new();
                let likeness = |(host, machine): (HostId, &'a Machine)| {
                    let labels: Vec<_> =
                        selected.iter().map(|key| machine.node.labels.get(key)).collect();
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
fn condition(machine: &Machine) -> impl Eq + Hash {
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
    let NodeFacts { allocatable, taints, cordoned, uid: _, labels: _, annotations: _ } = &**node;
    let taints: Vec<_> = taints.iter().map(|it| (&it.key, &it.value, &it.effect)).collect();
    let times = (closing.map(|it| it.vacate_at), next_change);
    let tenure = (discriminant(kind), discriminant(state), times, has_joined);
    (tenure, discriminant(contact), is_resting, allocatable, taints, cordoned, node.architecture())
}
