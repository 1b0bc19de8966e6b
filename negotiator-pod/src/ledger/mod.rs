//! The negotiator's logic. It has no clock, API server or socket.
//!
//! Events only record what is so. [`Ledger::pass`] derives everything else from that, so no count
//! can drift, and a restarted negotiator decides as the last one would have.

mod clock;
mod demand;
mod eligibility;
pub mod facts;
mod grants;
mod inputs;
mod machine;
mod matching;
mod obstacles;
mod review;
mod room;
mod slot;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use k8s_openapi::api::core::v1::{NodeSelector, Toleration};
use kondor_crds::SlotSpec;
use kondor_protocol::{
    AccessPointName, ClaimId, NodeName,
    v1::{Grants, PoolSummary},
};

use crate::resources::CPU;
use clock::Clock;
pub use clock::Moment;
use demand::Demand;
use facts::{Customer, NodeFacts, ObjectName, PodFacts, PoolFacts, VolumeClaimFacts};
use grants::Schedd;
pub use inputs::OrderFailure;
use slot::Slot;

/// A slot pod to create.
#[derive(Clone, Debug)]
pub struct Order {
    pub claim: ClaimId,
    pub customer: Customer,
    pub spec: Arc<SlotSpec>,
    pub node: NodeName,
    /// The node group's and the job's.
    pub tolerations: Vec<Toleration>,
}

#[derive(Debug, Default)]
pub struct Effects {
    pub orders: Vec<Order>,
    pub deletions: Vec<ObjectName>,
    pub grants: Vec<(AccessPointName, Grants)>,
    /// When the next pass is due, if nothing happens before.
    pub alarm: Option<Moment>,
}

#[derive(Default)]
pub struct Ledger {
    clock: Clock,
    names: fastrand::Rng,
    pool: Option<PoolFacts>,
    access_points: BTreeSet<AccessPointName>,
    nodes: BTreeMap<NodeName, NodeFacts>,
    startds: BTreeMap<NodeName, machine::Startd>,
    other_pods: BTreeMap<ObjectName, PodFacts>,
    volume_claims: BTreeMap<ObjectName, VolumeClaimFacts>,
    volumes: BTreeMap<String, NodeSelector>,
    slots: BTreeMap<ClaimId, Slot>,
    /// Those that are connected. Nothing is decided for the others.
    schedds: BTreeMap<AccessPointName, Schedd>,
    demands: BTreeMap<Customer, Demand>,
    /// Whether anything has happened since the last pass.
    changed: bool,
}

impl Ledger {
    /// Slots' names are drawn from `seed`.
    pub fn new(seed: u64) -> Self {
        Self { names: fastrand::Rng::with_seed(seed), ..Self::default() }
    }

    /// Sets the time of the events and the pass that follow.
    pub fn set_time(&mut self, now: Moment) {
        self.clock.now = now;
    }

    pub fn has_changed(&self) -> bool {
        self.changed
    }

    pub fn pool(&self) -> Option<&PoolFacts> {
        self.pool.as_ref()
    }

    /// Must not be called before every object that exists has been observed.
    pub fn pass(&mut self) -> Effects {
        self.changed = false;
        let Some(pool) = self.pool.clone() else { return Effects::default() };
        let machines = self.machines(&pool);
        self.review_slots(&pool.spec, &machines);
        let prospects = self.prospects(&machines);
        let orders = match pool.startd {
            Some(_) => self.match_demand(&machines, &prospects),
            None => Vec::new(),
        };
        let grants = self.changed_grants(self.obstacles(prospects));
        Effects { orders, grants, deletions: self.deletions(), alarm: self.clock.take_alarm() }
    }

    pub fn summary(&self) -> PoolSummary {
        let mut machines = self.pool.as_ref().map(|pool| self.machines(pool)).unwrap_or_default();
        machines.retain(|_, machine| machine.is_reporting());
        let slots = self.slots.values();
        let slots: Vec<_> =
            slots.filter(|slot| !slot.has_ended() && machines.contains_key(&slot.node)).collect();
        let add = |sum: u64, millicpus: i64| sum.saturating_add_signed(millicpus);
        PoolSummary {
            nodes: machines.len() as u32,
            millicpus: machines.values().map(|it| it.node.allocatable.get(CPU)).fold(0, add),
            claimed_millicpus: slots.iter().map(|slot| slot.requests.get(CPU)).fold(0, add),
            slots: slots.len() as u32,
        }
    }
}
