//! Carries a placement out: as an order if its room is free, and else as recalls and a promise.

use std::time::Duration;

use k8s_openapi::api::core::v1::Toleration;
use kondor_protocol::ClaimId;

use super::{Promise, Round, search::Placement, victims::Holder};
use crate::ledger::{
    Ledger, Order, Task, Work,
    ads::MachineAd,
    cohorts::CohortId,
    facts::Role,
    hosts::{Horizon, HostId, Slot},
};

/// What Kubernetes gives a pod that says nothing about dead nodes.
const DEFAULT_TOLERATION_SECONDS: i64 = 300;

impl Ledger {
    pub(super) fn book(
        &mut self,
        id: CohortId,
        placement: Placement,
        round: &mut Round,
    ) -> Option<()> {
        round.bookings += 1;
        self.agenda.cohorts.insert(id);
        self.agenda.hosts.extend(placement.host);
        let demand = self.cohorts[id].waiting()?;
        let requests = demand.requests.clone();
        let is_volatile = |id: &HostId| {
            self.hosts[*id].machine.as_ref().is_some_and(|it| demand.job.is_volatile_in(&it.group))
        };
        if let Some(host) = placement.host.filter(is_volatile)
            && self.refit(id, host)?
        {
            return None;
        }
        if let (Some(host), Horizon::Now) = (placement.host, placement.horizon) {
            round.orders.extend(self.order(id, host, placement));
            return Some(());
        }
        let Placement { host, fit, horizon, clearing, .. } = placement;
        let mut promise = Promise {
            cohort: id,
            host,
            horizon,
            requests,
            price: fit.price,
            machine_rank: fit.machine_rank,
            is_turn: clearing.is_turn,
            made_at: self.clock.now,
            moves: clearing.moves,
            waits_for: None,
            preemptible: Vec::new(),
        };
        for victim in &clearing.victims {
            match &victim.holder {
                Holder::Slot(slot) => {
                    self.recall(slot);
                    promise.preemptible.extend(victim.is_preemptible.then(|| slot.claim.clone()));
                    promise.waits_for = Some(victim.holding.cohort);
                }
                Holder::Promise(other) => {
                    let broken = self.promises.get(other)?;
                    promise.waits_for = broken.waits_for.filter(|cohort| *cohort != id);
                    self.break_promise(*other);
                }
            }
        }
        promise.waits_for.take_if(|_| clearing.victims.len() > 1);
        self.make_promise(promise);
        Some(())
    }

    fn order(&mut self, id: CohortId, host: HostId, placement: Placement) -> Option<Order> {
        let claim = ClaimId::from(self.new_name("kondor-slot"));
        let (cohort, machine) = (&self.cohorts[id], self.hosts[host].machine.as_ref()?);
        let demand = cohort.waiting()?;
        let mut tolerations =
            [&machine.group.tolerations[..], &demand.spec.job.tolerations].concat();
        let pool = self.policy.as_ref()?.spec();
        tolerations.extend(outlasting(pool.node_lost_after.into()));
        let launch = demand.image.launch(&demand.spec, machine);
        let (role, is_fallback) = match &launch {
            Some(launch) => (Role::Worker, launch.is_fallback),
            None => (Role::Scout(None), false),
        };
        let task = match launch {
            Some(launch) => {
                let machine_ad = MachineAd::of_slot(&machine.ad, &demand.requests_by_spec);
                let expressions = &demand.spec.job.env_from_machine;
                let env = demand.job.environment(expressions, &machine_ad, &self.clock);
                let cpus = demand.requests_by_spec.whole_cores();
                Task::Work(Work { launch, cpus, machine_ad, env })
            }
            None => Task::Scout { mirrors: pool.registry_mirrors.clone() },
        };
        let order = Order {
            claim: claim.clone(),
            customer: cohort.customer.clone(),
            spec: demand.spec.clone(),
            node: machine.name.clone(),
            node_uid: machine.node.uid.clone(),
            kind: machine.kind,
            units: placement.fit.price.units.clone(),
            tolerations: tolerations.clone(),
            task,
        };
        let slot = Slot {
            node_uid: order.node_uid.clone(),
            place: Some(machine.into()),
            closing: machine.closing,
            requests: demand.requests.clone(),
            price: placement.fit.price,
            machine_rank: placement.fit.machine_rank,
            tolerations,
            role,
            is_fallback,
            is_probe: demand.setback.is_some(),
            tests_its_node: self.hosts[host].aside.is_some(),
            is_turn: placement.clearing.is_turn,
            finish_by: placement.finish_by,
            ..Slot::new(claim, id, demand.spec.namespace.clone(), self.clock.now)
        };
        self.add_slot(host, slot);
        self.post(host);
        Some(order)
    }
}

/// Keeps Kubernetes from evicting a silent node's slots before the Pool would give it up.
fn outlasting(node_lost_after: Duration) -> impl Iterator<Item = Toleration> {
    let seconds =
        node_lost_after.as_secs().try_into().ok().filter(|it| *it > DEFAULT_TOLERATION_SECONDS);
    ["not-ready", "unreachable"].into_iter().filter_map(move |trouble| {
        Some(Toleration {
            key: Some(format!("node.kubernetes.io/{trouble}")),
            operator: Some("Exists".into()),
            effect: Some("NoExecute".into()),
            toleration_seconds: Some(seconds?),
            value: None,
        })
    })
}
