//! The Pool's members, as one pass sees them.

use std::{collections::BTreeMap, time::Duration};

use k8s_openapi::api::core::v1::Toleration;
use kondor_crds::labels;
use kondor_protocol::NodeName;

use super::{
    Ledger, Moment,
    facts::{NodeFacts, PoolFacts},
};
use crate::resources::Resources;

/// Matching on a node stops when its startd has been silent for this long.
pub const STARTD_SILENCE: Duration = Duration::from_secs(5);

pub enum Startd {
    AwaitedSince(Moment),
    HeardAt(Moment),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Contact {
    Reporting,
    /// The node is new, or a daemon has just restarted, so the silence means nothing yet.
    Awaited,
    Silent,
}

pub type Machines = BTreeMap<NodeName, Machine>;

pub struct Machine {
    pub node: NodeFacts,
    pub group_tolerations: Vec<Toleration>,
    pub contact: Contact,
    /// What other workloads leave for slots.
    pub capacity: Resources,
}

impl Machine {
    pub fn is_reporting(&self) -> bool {
        self.contact == Contact::Reporting
    }
}

impl Ledger {
    pub(super) fn machines(&self, pool: &PoolFacts) -> Machines {
        let member = |(name, node): (&NodeName, &NodeFacts)| {
            node.labels.get(labels::POOL).filter(|it| **it == pool.name)?;
            let machine = Machine {
                group_tolerations: pool.spec.group_of(&node.labels)?.tolerations.clone(),
                contact: self.contact(name),
                capacity: node.allocatable.clone(),
                node: node.clone(),
            };
            Some((name.clone(), machine))
        };
        let mut machines: Machines = self.nodes.iter().filter_map(member).collect();
        for pod in self.other_pods.values() {
            if let Some(machine) = machines.get_mut(&pod.node) {
                machine.capacity -= &pod.requests;
            }
        }
        machines
    }

    pub(super) fn contact(&self, node: &NodeName) -> Contact {
        let is_recent = |moment: &Moment| !self.clock.reached(*moment + STARTD_SILENCE);
        match self.startds.get(node) {
            Some(Startd::HeardAt(moment)) if is_recent(moment) => Contact::Reporting,
            Some(Startd::AwaitedSince(moment)) if is_recent(moment) => Contact::Awaited,
            _ => Contact::Silent,
        }
    }
}
