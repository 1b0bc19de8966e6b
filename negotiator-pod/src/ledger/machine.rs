//! The nodes that the Pool selects or was lent, as one pass sees them.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Toleration;
use kondor_crds::{
    OnCordon, Pool, PoolSpec, labels,
    tenure::{Closing, Kind, State},
};
use kondor_protocol::NodeName;

use super::{Ledger, Moment, facts::NodeFacts};
use crate::resources::Resources;

/// Matching on a node stops when its startd has been silent for this long.
pub const STARTD_SILENCE: Duration = Duration::from_secs(5);
/// How long a new member's startd may take to be pulled and started.
pub const STARTD_START: Duration = Duration::from_secs(30);
/// cluster-autoscaler's and Karpenter's marks on a node that they are about to remove.
const REMOVAL_TAINTS: [&str; 2] = ["ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted"];

pub enum Startd {
    AwaitedUntil(Moment),
    HeardAt(Moment),
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Contact {
    Reporting,
    /// The node is new, or a daemon has just restarted, so the silence means nothing yet.
    Awaited,
    Silent,
    /// Its kubelet is silent too.
    Lost,
}

pub type Machines = BTreeMap<NodeName, Machine>;

pub struct Machine {
    pub node: Arc<NodeFacts>,
    pub group: String,
    pub group_tolerations: Vec<Toleration>,
    pub on_cordon: OnCordon,
    pub kind: Kind,
    pub state: State,
    pub closing: Option<Closing>,
    pub next_change: Option<Timestamp>,
    /// The operator decides between Pools, and says so with a label.
    pub has_joined: bool,
    pub contact: Contact,
    /// What other workloads leave for slots.
    pub capacity: Resources,
}

impl Machine {
    pub fn is_closed(&self) -> bool {
        matches!(self.state, State::Closed | State::Reclaimed)
    }

    pub fn is_being_removed(&self) -> bool {
        self.node.taints.iter().any(|taint| REMOVAL_TAINTS.contains(&taint.key.as_str()))
    }

    fn is_withdrawn(&self) -> bool {
        self.node.cordoned || self.is_being_removed() || self.state == State::Retiring
    }

    pub fn is_out_of_use(&self) -> bool {
        self.state != State::Open || self.contact == Contact::Lost || self.is_withdrawn()
    }

    /// Whether it counts as part of the Pool.
    pub fn is_present(&self) -> bool {
        self.has_joined
            && self.contact == Contact::Reporting
            && !self.is_closed()
            && !self.is_withdrawn()
    }
}

impl Ledger {
    pub(super) fn machines(&self, pool: &Pool) -> Machines {
        let nodes = self.nodes.iter();
        let mut machines: Machines = nodes
            .filter_map(|(name, node)| Some((name.clone(), self.machine(pool, name, node)?)))
            .collect();
        for pod in self.other_pods.values() {
            if let Some(machine) = machines.get_mut(&pod.node) {
                machine.capacity -= &pod.requests;
            }
        }
        machines
    }

    fn machine(&self, pool: &Pool, name: &NodeName, node: &Arc<NodeFacts>) -> Option<Machine> {
        let member_of = node.labels.get(labels::POOL);
        if member_of.is_some() && member_of != pool.metadata.name.as_ref() {
            return None;
        }
        let tenure = pool.tenure(&node.labels, &node.annotations, self.clock.wall)?;
        if let Some(change) = tenure.next_change {
            self.clock.reached_time(change);
        }
        Some(Machine {
            group: tenure.group_name().to_owned(),
            group_tolerations: tenure.group.map(|it| it.tolerations.clone()).unwrap_or_default(),
            on_cordon: tenure.group.map(|it| it.on_cordon).unwrap_or_default(),
            kind: tenure.kind,
            state: tenure.state,
            closing: tenure.closing,
            next_change: tenure.next_change,
            has_joined: member_of.is_some(),
            contact: self.judge(name, &pool.spec),
            capacity: node.allocatable.clone(),
            node: node.clone(),
        })
    }

    pub(super) fn judge(&self, node: &NodeName, pool: &PoolSpec) -> Contact {
        match self.contact(node) {
            Contact::Silent if self.leases.has_lapsed(node, pool.node_lost_after.into()) => {
                Contact::Lost
            }
            contact => contact,
        }
    }

    /// By the startd alone.
    pub(super) fn contact(&self, node: &NodeName) -> Contact {
        let is_recent = |moment: &Moment| !self.clock.reached(*moment + STARTD_SILENCE);
        match self.startds.get(node) {
            Some(Startd::HeardAt(moment)) if is_recent(moment) => Contact::Reporting,
            Some(Startd::AwaitedUntil(moment)) if !self.clock.reached(*moment) => Contact::Awaited,
            _ => Contact::Silent,
        }
    }
}
