//! One slot: its pod's state, its schedd's word on it, and what the negotiator has decided.

use std::time::Duration;

use k8s_openapi::api::core::v1::Toleration;
use kondor_crds::tenure::{Closing, Kind};
use kondor_protocol::{
    NodeName,
    v1::{Ending, Use},
};

use super::{
    Moment,
    facts::{Customer, Phase, TroubleKind},
    machine::Machine,
};
use crate::resources::Resources;

/// Only ever moves down this list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Open,
    /// Finishes its job, and takes no other.
    Recalled,
    /// Its pod is to be deleted.
    Dismissed,
}

/// The deletion of a pod, as the cluster shows it.
#[derive(Clone, Copy)]
pub struct Termination {
    pub grace: Duration,
    /// The kubelet will have killed it by then.
    pub due: Moment,
}

/// What its node was when it was last a member.
#[derive(Clone, PartialEq)]
pub struct Place {
    pub group: String,
    pub kind: Kind,
}

impl From<&Machine> for Place {
    fn from(machine: &Machine) -> Self {
        Self { group: machine.group.clone(), kind: machine.kind }
    }
}

pub struct Slot {
    pub customer: Customer,
    pub namespace: String,
    pub node: NodeName,
    pub node_uid: String,
    pub place: Option<Place>,
    pub closing: Option<Closing>,
    /// The closing was granted while there was a way to the starter.
    pub knows_closing: bool,
    pub requests: Resources,
    /// Of concurrency limits.
    pub units: Resources,
    pub tolerations: Vec<Toleration>,
    pub phase: Phase,
    pub usage: Use,
    /// When the phase or the use last changed.
    pub since: Moment,
    pub made_at: Moment,
    /// When its starter first reached the schedd.
    pub attached_at: Option<Moment>,
    /// Its schedd has said that it will never hold a job again.
    pub is_released: bool,
    /// Since when no job has needed it.
    pub unused_since: Option<Moment>,
    /// It was made to find out whether a setback is over.
    pub is_probe: bool,
    /// It was made to find out whether a node that is set aside works again.
    pub tests_its_node: bool,
    pub standing: Standing,
    /// Set where the pod's own grace period is too long.
    pub grace: Option<Duration>,
    pub deletion_asked_at: Option<Moment>,
    pub termination: Option<Termination>,
}

impl Slot {
    pub fn new(customer: Customer, namespace: String, node: NodeName, now: Moment) -> Self {
        Self {
            customer,
            namespace,
            node,
            node_uid: String::new(),
            place: None,
            closing: None,
            knows_closing: false,
            requests: Resources::default(),
            units: Resources::default(),
            tolerations: Vec::new(),
            phase: Phase::Ordered,
            usage: Use::Detached,
            since: now,
            made_at: now,
            attached_at: None,
            is_released: false,
            unused_since: None,
            is_probe: false,
            tests_its_node: false,
            standing: Standing::Open,
            grace: None,
            deletion_asked_at: None,
            termination: None,
        }
    }

    pub fn enter(&mut self, phase: Phase, now: Moment) {
        let is_same = match (&self.phase, &phase) {
            (Phase::Ended(_), _) => return,
            // This trouble is told by Events alone, so only progress clears it.
            (Phase::Stuck(old), Phase::Preparing) if old.kind == TroubleKind::NotPrepared => return,
            (Phase::Stuck(old), Phase::Stuck(new)) => old.kind == new.kind,
            (old, new) => old == new,
        };
        if !is_same {
            self.since = now;
        }
        self.phase = phase;
    }

    pub fn lose(&mut self, detail: &str, now: Moment) {
        // An order has no job to lose, and no pod whose end would take it off the books.
        if self.phase != Phase::Ordered {
            self.enter(Phase::Ended(Ending { detail: detail.into(), ..Ending::default() }), now);
        }
    }

    pub fn set_use(&mut self, usage: Use, now: Moment) {
        self.usage = usage;
        self.since = now;
        if matches!(usage, Use::Busy | Use::Idle) {
            self.attached_at.get_or_insert(now);
        }
        match usage {
            // One that is reported idle again has run a job between two reports.
            Use::Busy | Use::Idle => self.unused_since = None,
            Use::Released => {
                self.is_released = true;
                self.demote(Standing::Dismissed);
            }
            Use::Detached => {}
        }
    }

    pub fn demote(&mut self, standing: Standing) {
        self.standing = self.standing.max(standing);
    }

    pub fn dismiss_within(&mut self, grace: Duration) {
        self.demote(Standing::Dismissed);
        if self.grace.is_none_or(|earlier| grace < earlier) {
            (self.grace, self.deletion_asked_at) = (Some(grace), None);
        }
    }

    /// Its pod goes without waiting for a kubelet, so that no later negotiator counts it.
    pub fn write_off(&mut self, detail: &str, now: Moment) {
        self.lose(detail, now);
        self.dismiss_within(Duration::ZERO);
    }

    pub fn awaits_deletion(&self) -> bool {
        let is_too_slow = |it: Termination| self.grace.is_some_and(|grace| grace < it.grace);
        self.standing == Standing::Dismissed
            && self.phase != Phase::Ordered
            && self.termination.is_none_or(is_too_slow)
    }

    /// They are free as soon as its last job has ended, although its pod lingers.
    pub fn holds_units(&self) -> bool {
        !self.is_released && !self.has_ended()
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.phase, Phase::Ended(_))
    }

    pub fn is_open(&self) -> bool {
        self.standing == Standing::Open
    }

    pub fn is_busy(&self) -> bool {
        self.usage == Use::Busy
    }

    /// Whether it can be recalled at no cost to any job.
    pub fn is_spare(&self) -> bool {
        self.unused_since.is_some() || matches!(self.phase, Phase::Stuck(_))
    }

    /// Whether it will take one of the jobs that wait, without waiting for another to end.
    pub fn is_vacant(&self) -> bool {
        self.is_open() && !self.is_busy()
    }
}

/// Demotes the slots that the capacity does not cover, and keeps busy ones before others.
pub fn shed<'a>(
    slots: impl Iterator<Item = &'a mut Slot>,
    capacity: &Resources,
    holding: fn(&Slot) -> &Resources,
    fate: Standing,
) {
    let mut slots: Vec<_> = slots.filter(|slot| !slot.has_ended()).collect();
    slots.sort_by_key(|slot| !slot.is_busy());
    let mut left = capacity.clone();
    for slot in slots {
        if left.covers(holding(slot)) {
            left -= holding(slot);
        } else {
            slot.demote(fate);
        }
    }
}
