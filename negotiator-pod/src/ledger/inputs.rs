//! What the cluster, the startds and the schedds say. Each input is only recorded.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use kondor_crds::labels;
use kondor_protocol::{
    AccessPointName, ClaimId, NodeName,
    v1::{self, ClaimUse, Needs, Use},
};

use super::{
    Ledger,
    black_holes::Fault,
    demand::{BadSpec, Demand},
    facts::{
        Customer, Fact, GuestFacts, NodeFacts, ObjectName, Phase, PodFacts, PoolFacts, SlotFacts,
        Trouble, TroubleKind,
    },
    grants::Schedd,
    machine::{Contact, STARTD_SILENCE, STARTD_START, Startd},
    slot::{Slot, Standing, Termination},
    tally::Tally,
};

/// How long after its grace period a pod's last word may take to arrive.
const DELETION_MARGIN: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub enum OrderFailure {
    /// It met another write to the namespace's quota, and is worth repeating at once.
    Conflict,
    Refused(String),
}

impl Ledger {
    pub fn observe(&mut self, fact: Fact) {
        self.changed |= match fact {
            Fact::Pool(pool) => self.observe_pool(pool),
            Fact::AccessPoint(name, true) => self.access_points.insert(name),
            Fact::AccessPoint(name, false) => self.access_points.remove(&name),
            Fact::Node(name, node) => self.observe_node(name, node),
            Fact::Pod(name, pod) => self.observe_pod(name, pod),
            Fact::Placeholder(name, pod) => self.observe_placeholder(name, pod),
            Fact::Guest(name, pod) => self.observe_guest(name, pod),
            Fact::Lease(name, renewed) => {
                self.leases.observe(name, renewed, self.clock.now);
                self.has_silent_nodes
            }
            Fact::Quota(name, quota) => update(&mut self.quotas, name, quota),
            Fact::PodWarning(name, message) => self.observe_warning(&name, message),
            Fact::VolumeClaim(name, claim) => update(&mut self.volume_claims, name, claim),
            Fact::Volume(name, nodes) => update(&mut self.volumes, name, nodes),
        };
    }

    fn observe_pool(&mut self, pool: Option<PoolFacts>) -> bool {
        if let (None, Some(pool)) = (&self.pool, &pool) {
            self.tally = Tally::resume(pool.object.status.as_ref(), self.clock.now);
        }
        self.pool = pool;
        true
    }

    fn observe_node(&mut self, name: NodeName, node: Option<NodeFacts>) -> bool {
        let identity = |it: &NodeFacts| (it.uid.clone(), it.labels.get(labels::POOL).cloned());
        let (before, after) =
            (self.nodes.get(&name).map(|it| identity(it)), node.as_ref().map(identity));
        if before.as_ref().map(|it| &it.0) != after.as_ref().map(|it| &it.0) {
            self.set_aside.remove(&name);
        }
        if after.is_none() {
            self.startds.remove(&name);
        } else if before != after {
            // A node that is seen for the first time may have been there, or dead, for long.
            let patience = if before.is_some() { STARTD_START } else { STARTD_SILENCE };
            self.startds.insert(name.clone(), Startd::AwaitedUntil(self.clock.now + patience));
        }
        update(&mut self.nodes, name, node.map(Arc::new))
    }

    fn observe_guest(&mut self, name: ObjectName, facts: Option<GuestFacts>) -> bool {
        let Some(facts) = facts else { return self.guests.remove(&name).is_some() };
        self.guests.entry(name).or_default().facts = facts;
        true
    }

    fn observe_pod(&mut self, name: ObjectName, mut pod: Option<PodFacts>) -> bool {
        let id = ClaimId::from(name.name.as_str());
        let is_namesake = self.slots.get(&id).is_some_and(|slot| slot.namespace != name.namespace);
        let slot = pod.as_mut().and_then(|pod| pod.slot.take()).filter(|_| !is_namesake);
        match (pod, slot) {
            (Some(pod), Some(slot)) => {
                self.other_pods.remove(&name);
                self.observe_slot(id, name.namespace, pod, slot);
                true
            }
            (pod, _) => {
                let was_slot = !is_namesake && self.slots.remove(&id).is_some();
                update(&mut self.other_pods, name, pod) || was_slot
            }
        }
    }

    fn observe_slot(&mut self, id: ClaimId, namespace: String, pod: PodFacts, facts: SlotFacts) {
        let now = self.clock.now;
        let slot = self.slots.entry(id);
        let slot = slot.or_insert_with(|| Slot::new(facts.customer, namespace, pod.node, now));
        if let (Phase::Ordered, Some(demand)) = (&slot.phase, self.demands.get_mut(&slot.customer))
        {
            demand.requests = pod.requests.clone();
            if slot.is_probe && demand.was_refused() {
                demand.setback = None;
                slot.is_probe = false;
            }
        }
        slot.node_uid = facts.node_uid;
        slot.requests = pod.requests;
        slot.units = facts.units;
        slot.tolerations = facts.tolerations;
        slot.enter(facts.phase, now);
        if let Some(grace) = facts.grace
            && slot.termination.is_none_or(|it| it.grace != grace)
        {
            slot.termination = Some(Termination { grace, due: now + grace + DELETION_MARGIN });
            slot.demote(Standing::Dismissed);
        }
    }

    fn observe_warning(&mut self, pod: &ObjectName, message: String) -> bool {
        let slot = self.slots.get_mut(&pod.name.as_str().into());
        let Some(slot) = slot.filter(|it| it.namespace == pod.namespace) else { return false };
        if slot.phase == Phase::Preparing {
            let trouble = Trouble { kind: TroubleKind::NotPrepared, message };
            slot.enter(Phase::Stuck(trouble), self.clock.now);
        }
        true
    }

    pub fn order_failed(&mut self, claim: &ClaimId, failure: OrderFailure) {
        self.changed = true;
        if self.slots.get(claim).is_some_and(|slot| slot.phase == Phase::Ordered)
            && let Some(slot) = self.slots.remove(claim)
            && let Some(demand) = self.demands.get_mut(&slot.customer)
            && let OrderFailure::Refused(message) = failure
        {
            let trouble = Trouble { kind: TroubleKind::Refused, message };
            demand.suffer(trouble, slot.node, slot.is_probe, self.clock.now);
        }
    }

    pub fn startd_reported(&mut self, node: &NodeName) {
        self.changed |= self.contact(node) != Contact::Reporting;
        if let Some(startd) = self.startds.get_mut(node) {
            *startd = Startd::HeardAt(self.clock.now);
        }
    }

    /// Matching stops at once, or slots would take the room that the startd's next pod needs.
    pub fn startd_hung_up(&mut self, node: &NodeName) {
        if self.contact(node) == Contact::Reporting {
            self.startds
                .insert(node.clone(), Startd::AwaitedUntil(self.clock.now + STARTD_SILENCE));
            self.changed = true;
        }
    }

    /// Its first [`Needs`] must follow before the next pass.
    pub fn schedd_connected(&mut self, access_point: &AccessPointName) {
        self.schedd_lost(access_point);
        self.schedds.insert(access_point.clone(), Schedd::default());
        for slot in self.slots.values_mut().filter(|it| it.customer.access_point == *access_point) {
            slot.set_use(Use::Detached, self.clock.now);
        }
    }

    pub fn schedd_lost(&mut self, access_point: &AccessPointName) {
        self.changed = true;
        self.schedds.remove(access_point);
        self.demands.retain(|customer, _| customer.access_point != *access_point);
    }

    pub fn schedd_said(&mut self, access_point: &AccessPointName, needs: Needs) {
        self.changed = true;
        needs.demands.into_iter().for_each(|demand| self.note_demand(access_point, demand));
        needs.uses.into_iter().for_each(|usage| self.note_use(access_point, usage));
        needs.verdicts.into_iter().for_each(|verdict| self.note_verdict(verdict));
        needs.losses.iter().for_each(|loss| self.tally.note_loss(loss));
    }

    fn note_demand(&mut self, access_point: &AccessPointName, said: v1::Demand) {
        let Some(shape) = said.shape else { return };
        let customer = Customer { access_point: access_point.clone(), shape: shape.key.into() };
        let known = self.demands.remove(&customer);
        if said.idle_jobs == 0 {
            return;
        }
        match known.map_or_else(|| self.new_demand(&customer, &shape.spec), Ok) {
            Ok(mut demand) => {
                demand.idle_jobs = said.idle_jobs;
                demand.shortest_runtime = Duration::from_millis(said.shortest_runtime_millis);
                self.demands.insert(customer, demand);
            }
            Err(error) => self.fail_jobs(&customer, error.to_string()),
        }
    }

    fn new_demand(&self, customer: &Customer, spec: &str) -> Result<Demand, BadSpec> {
        let mut demand = Demand::new(spec)?;
        if let Some(slot) = self.running_slot_of(customer) {
            demand.requests = slot.requests.clone();
        }
        Ok(demand)
    }

    fn note_use(&mut self, access_point: &AccessPointName, said: ClaimUse) {
        let slot = self.slots.get_mut(&said.claim.as_str().into());
        let Some(slot) = slot.filter(|it| it.customer.access_point == *access_point) else {
            return;
        };
        slot.set_use(said.r#use(), self.clock.now);
        let has_attached = slot.attached_at.is_some();
        if has_attached
            && slot.tests_its_node
            && slot.is_open()
            && self.set_aside.get(&slot.node).is_some_and(|it| it.fault == Fault::StartsNoSlots)
        {
            self.set_aside.remove(&slot.node);
        }
        if slot.is_probe && has_attached {
            slot.is_probe = false;
            if let Some(demand) = self.demands.get_mut(&slot.customer) {
                demand.setback = None;
            }
        }
    }
}

/// Says whether that changed anything.
fn update<K: Ord, V: PartialEq>(map: &mut BTreeMap<K, V>, key: K, value: Option<V>) -> bool {
    let changed = map.get(&key) != value.as_ref();
    match value {
        Some(value) => map.insert(key, value),
        None => map.remove(&key),
    };
    changed
}
