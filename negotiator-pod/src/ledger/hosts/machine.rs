//! A node that the Pool selects or was lent, as matching sees it.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use kondor_classad::Ad;
use kondor_crds::{
    labels,
    tenure::{Closing, Kind, State},
};
use kondor_protocol::{NodeName, v1::JobPolicy};

use super::{Host, HostId};
use crate::{
    ledger::{
        Ledger, Moment,
        ads::MachineAd,
        clock::Clock,
        facts::NodeFacts,
        policy::{Group, Policy},
    },
    resources::Resources,
};

/// Matching on a node stops when its startd has been silent for this long.
pub const STARTD_SILENCE: Duration = Duration::from_secs(5);
/// How long a new member's startd may take to be pulled and started.
pub const STARTD_START: Duration = Duration::from_secs(30);
/// How often the Lease of a silent node is looked at.
const LEASE_POLL: Duration = Duration::from_millis(500);
/// cluster-autoscaler's and Karpenter's marks on a node that they are about to remove.
const REMOVAL_TAINTS: [&str; 2] = ["ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted"];

#[derive(Clone, Copy)]
pub enum Startd {
    AwaitedUntil(Moment),
    HeardAt(Moment),
}

impl Startd {
    pub fn silent_from(self) -> Moment {
        match self {
            Self::AwaitedUntil(moment) => moment,
            Self::HeardAt(moment) => moment + STARTD_SILENCE,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Contact {
    Reporting,
    /// The node is new, or a daemon has just restarted, so the silence means nothing yet.
    Awaited,
    Silent,
    /// Its kubelet is silent too.
    Lost,
}

#[derive(PartialEq)]
pub struct Machine {
    pub name: NodeName,
    pub node: Arc<NodeFacts>,
    pub group: Arc<Group>,
    pub kind: Kind,
    pub state: State,
    pub closing: Option<Closing>,
    pub next_change: Option<Timestamp>,
    /// The operator decides between Pools, and says so with a label.
    pub has_joined: bool,
    pub contact: Contact,
    /// It is set aside, and no probe is due.
    pub is_resting: bool,
    /// What other workloads leave for slots.
    pub capacity: Resources,
    pub ad: Ad,
    pub job_policy: Arc<JobPolicy>,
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

    /// Whether its owner gives it to the Pool at present.
    pub fn is_lent(&self) -> bool {
        self.has_joined && !self.is_closed() && !self.is_withdrawn()
    }

    /// Whether it counts as part of the Pool.
    pub fn is_present(&self) -> bool {
        self.is_lent() && self.contact == Contact::Reporting
    }
}

impl Ledger {
    /// Works the machine out again if that is due. Says whether it has changed.
    pub(super) fn refresh_machine(&mut self, id: HostId, policy: &Policy) -> bool {
        let host = &self.hosts[id];
        if host.machine_due.is_none_or(|due| !self.clock.reached(due)) {
            return false;
        }
        let other_alarm = self.clock.replace_alarm(None);
        let contact = self.judge(host, policy);
        let machine = machine(host, contact, policy, &self.clock);
        let matters = !host.slots.is_empty() || machine.as_ref().is_some_and(|it| it.has_joined);
        if matters && contact >= Contact::Silent && host.node.is_some() {
            self.clock.wake_in(LEASE_POLL);
        }
        if let Some(machine) = machine.as_ref().filter(|it| it.kind == Kind::Burst && it.has_joined)
        {
            self.burst.samples.insert(machine.group.name.clone(), machine.node.clone());
        }
        let host = &mut self.hosts[id];
        let has_changed = host.machine != machine;
        (host.machine, host.contact) = (machine, contact);
        host.machine_due = self.clock.replace_alarm(other_alarm);
        host.machine_due.inspect(|due| self.clock.wake_at(*due));
        has_changed
    }

    fn judge(&self, host: &Host, policy: &Policy) -> Contact {
        match host.startd.filter(|it| self.clock.now < it.silent_from()) {
            Some(Startd::HeardAt(_)) => Contact::Reporting,
            Some(Startd::AwaitedUntil(_)) => Contact::Awaited,
            None if self.leases.has_lapsed(&host.name, policy.spec().node_lost_after.into()) => {
                Contact::Lost
            }
            None => Contact::Silent,
        }
    }
}

fn machine(host: &Host, contact: Contact, policy: &Policy, clock: &Clock) -> Option<Machine> {
    let node = host.node.as_ref()?;
    let member_of = node.labels.get(labels::POOL);
    if member_of.is_some_and(|pool| pool != policy.name()) {
        return None;
    }
    let tenure = policy.pool.tenure(&node.labels, &node.annotations, clock.wall)?;
    if let Some(change) = tenure.next_change {
        clock.reached_time(change);
    }
    let group = policy.groups.get(tenure.group_name())?;
    let others: Resources = host.other_pods.values().chain(host.guests.values()).sum();
    let mut capacity = node.allocatable.clone();
    capacity -= &others;
    let (name, kind) = (host.name.as_str(), tenure.kind);
    let vacate_at = tenure.closing.map(|it| it.vacate_at);
    let mut ad = MachineAd { name, node, group, kind, vacate_at, others: &others }.build(clock);
    let job_policy = Arc::new(group.job_policy(&ad));
    if let Some(load) = host.load {
        MachineAd::set_load(&mut ad, group, load);
    }
    Some(Machine {
        name: host.name.clone(),
        node: node.clone(),
        group: group.clone(),
        kind,
        state: tenure.state,
        closing: tenure.closing,
        next_change: tenure.next_change,
        has_joined: member_of.is_some(),
        contact,
        is_resting: host.aside.as_ref().is_some_and(|aside| !clock.reached(aside.probe_at)),
        capacity,
        ad,
        job_policy,
    })
}
