//! One slot: its pod's state, its schedd's word on it, and what the negotiator has decided.

use k8s_openapi::api::core::v1::Toleration;
use kondor_protocol::{
    NodeName,
    v1::{Ending, Use},
};

use super::{
    Moment,
    facts::{Customer, Phase, TroubleKind},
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

pub enum Deletion {
    AskedAt(Moment),
    /// The kubelet will have killed it by then.
    DueAt(Moment),
}

pub struct Slot {
    pub customer: Customer,
    pub namespace: String,
    pub node: NodeName,
    pub requests: Resources,
    pub tolerations: Vec<Toleration>,
    pub phase: Phase,
    pub usage: Use,
    /// When the phase or the use last changed.
    pub since: Moment,
    pub has_attached: bool,
    /// Since when no job has needed it.
    pub unused_since: Option<Moment>,
    /// It was made to find out whether a setback is over.
    pub is_probe: bool,
    pub standing: Standing,
    pub deletion: Option<Deletion>,
}

impl Slot {
    pub fn new(customer: Customer, namespace: String, node: NodeName, now: Moment) -> Self {
        Self {
            customer,
            namespace,
            node,
            requests: Resources::default(),
            tolerations: Vec::new(),
            phase: Phase::Ordered,
            usage: Use::Detached,
            since: now,
            has_attached: false,
            unused_since: None,
            is_probe: false,
            standing: Standing::Open,
            deletion: None,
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
        self.has_attached |= matches!(usage, Use::Busy | Use::Idle);
        match usage {
            // One that is reported idle again has run a job between two reports.
            Use::Busy | Use::Idle => self.unused_since = None,
            Use::Released => self.demote(Standing::Dismissed),
            Use::Detached => {}
        }
    }

    pub fn demote(&mut self, standing: Standing) {
        self.standing = self.standing.max(standing);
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
