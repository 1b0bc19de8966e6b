//! What the cluster and the startds say. Each input is only recorded, and put on the agenda.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use kondor_crds::labels;
use kondor_protocol::{ClaimId, NodeName, v1::Load};

use super::{
    Ledger,
    ads::MachineAd,
    cohorts::Demand,
    facts::{
        Fact, NodeFacts, ObjectName, Phase, PodFacts, PoolFacts, Role, SlotFacts, Trouble,
        TroubleKind,
    },
    hosts::{
        Contact, HostId, STARTD_SILENCE, STARTD_START, Slot, SlotId, Standing, Startd, Termination,
    },
    policy::Policy,
    report::Tally,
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
        match fact {
            Fact::Pool(pool) => self.observe_pool(pool),
            Fact::AccessPoint(name, facts) => {
                if update(&mut self.access_points, name.clone(), facts) {
                    self.review_all_of(&name);
                }
            }
            Fact::Node(name, node) => self.observe_node(&name, node),
            Fact::Pod(name, pod) => self.observe_pod(name, pod),
            Fact::Placeholder(name, pod) => self.changed |= self.observe_placeholder(name, pod),
            Fact::Guest(name, pod) => self.changed |= self.observe_guest(name, pod),
            Fact::Lease(name, renewed) => self.leases.observe(name, renewed, self.clock.now),
            Fact::Quota(name, quota) => {
                self.changed |= update(&mut self.resource_quotas, name, quota)
            }
            Fact::PodWarning(name, message) => self.observe_warning(&name, message),
            Fact::VolumeClaim(name, claim) => {
                if update(&mut self.volume_claims, name, claim) {
                    self.refit_users_of_volumes();
                }
            }
            Fact::Volume(name, nodes) => {
                if update(&mut self.volumes, name, nodes) {
                    self.refit_users_of_volumes();
                }
            }
        }
    }

    fn observe_pool(&mut self, pool: Option<PoolFacts>) {
        self.changed = true;
        self.advance_usage();
        let before = self.policy.take();
        let Some(PoolFacts { object, startd }) = pool else { return };
        if before.is_none() {
            self.tally = Tally::resume(object.status.as_ref(), self.clock.now);
        }
        let policy = Arc::new(Policy::new(object));
        if before.is_none_or(|before| !before.decides_as(&policy)) {
            self.books.accounts.follow_policy(&policy);
            for id in self.cohorts.ids() {
                self.cohorts[id].demand.iter_mut().for_each(Demand::forget_fits);
            }
            self.review_all_machines();
        }
        (self.policy, self.startd) = (Some(policy), startd);
    }

    fn refit_users_of_volumes(&mut self) {
        self.changed = true;
        for id in self.cohorts.ids() {
            let demand = self.cohorts[id].demand.as_mut();
            if let Some(demand) = demand.filter(|it| {
                it.spec.job.volumes.iter().any(|it| it.persistent_volume_claim.is_some())
            }) {
                demand.forget_fits();
            }
        }
    }

    fn observe_node(&mut self, name: &NodeName, node: Option<NodeFacts>) {
        if self.hosts.get(name).and_then(|host| host.node.as_deref()) == node.as_ref() {
            return;
        }
        let id = self.host_named(name);
        let host = self.edit_machine(id);
        let identity = |it: &NodeFacts| (it.uid.clone(), it.labels.get(labels::POOL).cloned());
        let (before, after) = (host.node.as_deref().map(identity), node.as_ref().map(identity));
        host.node = node.map(Arc::new);
        if before.as_ref().map(|it| &it.0) != after.as_ref().map(|it| &it.0) {
            (host.aside, host.load) = (None, None);
        }
        if before != after {
            // A node that is seen for the first time may have been there, or dead, for long.
            let patience = if before.is_some() { STARTD_START } else { STARTD_SILENCE };
            self.set_startd(id, after.map(|_| Startd::AwaitedUntil(self.clock.now + patience)));
        }
    }

    fn observe_pod(&mut self, name: ObjectName, mut pod: Option<PodFacts>) {
        let known = self.slot_id(&name.name.as_str().into());
        let is_namesake = known
            .as_ref()
            .and_then(|id| self.slot(id))
            .is_some_and(|it| it.namespace != name.namespace);
        let slot = pod.as_mut().and_then(|pod| pod.slot.take()).filter(|_| !is_namesake);
        match (pod, slot) {
            (Some(pod), Some(slot)) => {
                self.observe_other_pod(&name, None);
                let id = known.unwrap_or_else(|| self.take_in_slot(name, &pod.node, &slot));
                self.observe_slot(&id, pod, slot);
            }
            (pod, _) => {
                if let Some(id) = known.filter(|_| !is_namesake) {
                    self.remove_slot(&id);
                }
                self.observe_other_pod(&name, pod);
            }
        }
    }

    fn observe_other_pod(&mut self, name: &ObjectName, pod: Option<PodFacts>) {
        let pod = pod.map(|pod| (self.host_named(&pod.node), pod.requests));
        let before = self.other_pods.get(name).copied();
        if before.and_then(|id| Some((id, self.hosts[id].other_pods.get(name)?)))
            == pod.as_ref().map(|(id, it)| (*id, it))
        {
            return;
        }
        if let Some(host) = self.other_pods.remove(name) {
            self.edit_machine(host).other_pods.remove(name);
        }
        if let Some((host, requests)) = pod {
            self.other_pods.insert(name.clone(), host);
            self.edit_machine(host).other_pods.insert(name.clone(), requests);
        }
    }

    /// One that an earlier negotiator ordered. If it comes later than the first list, it may be a
    /// copy of a slot that has ended, seal and all.
    fn take_in_slot(&mut self, pod: ObjectName, node: &NodeName, facts: &SlotFacts) -> SlotId {
        let (host, claim) = (self.host_named(node), ClaimId::from(pod.name));
        let cohort = self.cohort_of(&facts.customer, &pod.namespace, &facts.owner);
        let mut slot = Slot::new(claim.clone(), cohort, pod.namespace, self.clock.now);
        if self.has_listed {
            slot.dismiss_within(Duration::ZERO);
        }
        self.add_slot(host, slot);
        self.edit_machine(host);
        SlotId { host, claim }
    }

    fn observe_slot(&mut self, id: &SlotId, pod: PodFacts, facts: SlotFacts) -> Option<()> {
        let now = self.clock.now;
        self.agenda.hosts.insert(id.host);
        let slot = self.hosts[id.host].slot_mut(&id.claim)?;
        if let (Phase::Ordered, Some(demand)) = (&slot.phase, &mut self.cohorts[slot.cohort].demand)
        {
            if facts.role == Role::Worker {
                demand.set_requests(&pod.requests);
            }
            if slot.is_probe && demand.was_refused() {
                demand.setback = None;
                slot.is_probe = false;
            }
        }
        slot.node_uid = facts.node_uid;
        slot.price.charge = slot.price.charge.max(1);
        slot.price.units = facts.units;
        slot.requests = pod.requests;
        slot.tolerations = facts.tolerations;
        slot.role = facts.role;
        slot.key = slot.key.or(facts.key.filter(|_| slot.standing < Standing::Dismissed));
        slot.image = slot.image.take().or(facts.image);
        slot.has_succeeded = facts.has_succeeded;
        slot.enter(facts.phase, now);
        if let Some(grace) = facts.grace
            && slot.termination.is_none_or(|it| it.grace != grace)
        {
            slot.termination = Some(Termination { grace, due: now + grace + DELETION_MARGIN });
            slot.demote(Standing::Dismissed);
        }
        Some(())
    }

    fn observe_warning(&mut self, pod: &ObjectName, message: String) {
        let now = self.clock.now;
        let slot = self.slot_id(&pod.name.as_str().into()).and_then(|id| self.edit_slot(&id));
        if let Some(slot) =
            slot.filter(|it| it.namespace == pod.namespace && it.phase == Phase::Preparing)
        {
            slot.enter(Phase::Stuck(Trouble { kind: TroubleKind::NotPrepared, message }), now);
        }
    }

    pub fn order_failed(&mut self, claim: &ClaimId, failure: OrderFailure) {
        if let Some(id) = self.slot_id(claim)
            && self.slot(&id).is_some_and(|slot| slot.phase == Phase::Ordered)
            && let Some(slot) = self.remove_slot(&id)
            && let Some(demand) = &mut self.cohorts[slot.cohort].demand
            && let OrderFailure::Refused(message) = failure
        {
            let trouble = Trouble { kind: TroubleKind::Refused, message };
            demand.suffer(trouble, self.hosts[id.host].name.clone(), slot.is_probe, self.clock.now);
        }
    }

    /// A change of load wakes no pass. What reads the load is checked each second.
    pub fn startd_reported(&mut self, node: &NodeName, load: Option<Load>) {
        let Some(id) = self.hosts.id(node).filter(|id| self.hosts[*id].node.is_some()) else {
            return;
        };
        let host = &mut self.hosts[id];
        if let Some(load) = load.filter(|it| host.load.replace(*it) != Some(*it))
            && let Some(machine) = &mut host.machine
        {
            MachineAd::set_load(&mut machine.ad, &machine.group, load);
        }
        if host.contact != Contact::Reporting {
            self.edit_machine(id);
        }
        self.set_startd(id, Some(Startd::HeardAt(self.clock.now)));
    }

    /// Matching stops at once, or slots would take the room that the startd's next pod needs.
    pub fn startd_hung_up(&mut self, node: &NodeName) {
        let is_reporting =
            |it: Startd| matches!(it, Startd::HeardAt(_)) && self.clock.now < it.silent_from();
        if let Some(id) =
            self.hosts.id(node).filter(|id| self.hosts[*id].startd.is_some_and(is_reporting))
        {
            self.edit_machine(id);
            self.set_startd(id, Some(Startd::AwaitedUntil(self.clock.now + STARTD_SILENCE)));
        }
    }

    fn set_startd(&mut self, id: HostId, startd: Option<Startd>) {
        self.hosts[id].startd = startd;
        self.agenda.silences.set(id, startd.map(Startd::silent_from));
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
