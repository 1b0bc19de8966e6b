//! The negotiator's logic. It has no clock, API server or socket.
//!
//! Events only record what is so. [`Ledger::pass`] derives everything else from that, so no count
//! can drift, and a restarted negotiator decides as the last one would have.

mod black_holes;
mod burst;
mod clock;
mod demand;
mod departures;
mod eligibility;
pub mod facts;
mod grants;
mod guests;
mod inputs;
mod leases;
mod limits;
mod machine;
mod matching;
mod obstacles;
mod placement;
mod review;
mod room;
mod slot;
mod summary;
mod tally;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{NodeSelector, Toleration};
use kondor_crds::{SlotSpec, tenure::Kind};
use kondor_protocol::{
    AccessPointName, ClaimId, NodeName,
    v1::{Grants, PoolSummary},
};

pub use burst::PlaceholderOrder;
use clock::Clock;
pub use clock::Moment;
use demand::Demand;
pub use eligibility::requirements_of;
use facts::{Customer, NodeFacts, ObjectName, PodFacts, PoolFacts, QuotaFacts, VolumeClaimFacts};
use grants::Schedd;
pub use inputs::OrderFailure;
use machine::Contact;
use slot::Slot;

/// A slot pod to create.
#[derive(Clone, Debug)]
pub struct Order {
    pub claim: ClaimId,
    pub customer: Customer,
    pub spec: Arc<SlotSpec>,
    pub node: NodeName,
    pub node_uid: String,
    pub kind: Kind,
    /// The node group's and the job's.
    pub tolerations: Vec<Toleration>,
}

/// A pod to delete.
#[derive(Debug)]
pub struct Deletion {
    pub pod: ObjectName,
    /// In place of the pod's own.
    pub grace: Option<Duration>,
}

#[derive(Debug, Default)]
pub struct Effects {
    pub orders: Vec<Order>,
    pub placeholders: Vec<PlaceholderOrder>,
    pub deletions: Vec<Deletion>,
    pub summary: PoolSummary,
    pub grants: Vec<(AccessPointName, Grants)>,
    /// When the next pass is due, if nothing happens before.
    pub alarm: Option<Moment>,
}

#[derive(Default)]
pub struct Ledger {
    clock: Clock,
    names: fastrand::Rng,
    /// Kondor's own.
    namespace: String,
    pool: Option<PoolFacts>,
    access_points: BTreeSet<AccessPointName>,
    nodes: BTreeMap<NodeName, Arc<NodeFacts>>,
    startds: BTreeMap<NodeName, machine::Startd>,
    leases: leases::Leases,
    set_aside: BTreeMap<NodeName, black_holes::Aside>,
    other_pods: BTreeMap<ObjectName, PodFacts>,
    guests: BTreeMap<ObjectName, guests::Guest>,
    quotas: BTreeMap<ObjectName, QuotaFacts>,
    volume_claims: BTreeMap<ObjectName, VolumeClaimFacts>,
    volumes: BTreeMap<String, NodeSelector>,
    slots: BTreeMap<ClaimId, Slot>,
    placeholders: BTreeMap<String, burst::Placeholder>,
    burst_paused_until: Moment,
    tally: tally::Tally,
    /// Those that are connected. Nothing is decided for the others.
    schedds: BTreeMap<AccessPointName, Schedd>,
    demands: BTreeMap<Customer, Demand>,
    /// Whether anything has happened since the last pass.
    changed: bool,
    /// Whether a slot is on a silent node. Only then is the renewal of a Lease urgent.
    has_silent_nodes: bool,
}

impl Ledger {
    /// Pods' names are drawn from `seed`.
    pub fn new(namespace: String, seed: u64) -> Self {
        Self { namespace, names: fastrand::Rng::with_seed(seed), ..Self::default() }
    }

    /// Sets the time of the events and the pass that follow.
    pub fn set_time(&mut self, now: Moment, wall: Timestamp) {
        (self.clock.now, self.clock.wall) = (now, wall);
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
        let Some(PoolFacts { object: pool, startd }) = self.pool.clone() else {
            return Effects::default();
        };
        let mut machines = self.machines(&pool);
        self.has_silent_nodes = self
            .slots
            .values()
            .any(|slot| !slot.has_ended() && self.contact(&slot.node) == Contact::Silent);
        self.review_slots(&pool.spec, &mut machines);
        self.tally.advance(self.slots.values(), self.clock.now);

        let prospects = self.prospects(&pool.spec, &machines);
        let (orders, unplaced) = match startd {
            Some(_) => self.match_demand(&pool.spec, &machines, &prospects),
            None => Default::default(),
        };
        let (placeholders, mut deletions) = self.ask_for_nodes(&pool.spec, &machines, &unplaced);
        deletions.extend(self.deletions());
        Effects {
            orders,
            placeholders,
            deletions,
            grants: self.changed_grants(self.obstacles(prospects)),
            summary: self.summary(&pool, &machines),
            alarm: self.clock.take_alarm(),
        }
    }

    fn new_name(&mut self, prefix: &str) -> String {
        let suffix: String = (0..10).map(|_| self.names.digit(36)).collect();
        format!("{prefix}-{suffix}")
    }
}
