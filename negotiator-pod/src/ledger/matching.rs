//! Turns demand into slots. Whoever holds the fewest cores is served first: from free room, else
//! from unused slots, else by recalling slots from those who hold more. No job is stopped for it.

use std::{collections::BTreeMap, time::Duration};

use k8s_openapi::api::core::v1::Toleration;
use kondor_crds::PoolSpec;
use kondor_protocol::{ClaimId, NodeName};

use super::{
    Ledger, Order,
    facts::{Customer, Phase},
    machine::Machines,
    obstacles::Prospects,
    placement::{Books, Placement},
    room::Horizon,
    slot::Slot,
};

/// Further orders wait until these show up in the cluster, so the API server sets the pace.
const MAX_ORDERS_UNDER_WAY: usize = 16;
/// What Kubernetes gives a pod that says nothing about dead nodes.
const DEFAULT_TOLERATION_SECONDS: i64 = 300;

/// The jobs that no slot will take before some other job has ended.
#[derive(Default)]
pub struct Unplaced {
    pub jobs: BTreeMap<Customer, u64>,
    /// False if the pass stopped early, so that some of them may yet find room.
    pub is_final: bool,
}

impl Ledger {
    pub(super) fn match_demand(
        &mut self,
        pool: &PoolSpec,
        machines: &Machines,
        prospects: &Prospects,
    ) -> (Vec<Order>, Unplaced) {
        let mut books = self.open_books(pool, machines);
        let mut jobs = self.jobs_without_slots();
        jobs.retain(|customer, _| prospects.contains_key(customer));
        let mut wanted = self.wanted_slots(&jobs);
        let under_way = self.slots.values().filter(|slot| slot.phase == Phase::Ordered).count();
        let mut orders = Vec::new();
        while under_way + orders.len() < MAX_ORDERS_UNDER_WAY {
            wanted.retain(|_, slots| *slots > 0);
            let neediest = wanted.iter_mut().min_by_key(|(customer, _)| books.share(customer));
            let Some((customer, slots)) = neediest else { break };
            let nodes = prospects.get(customer).and_then(|nodes| nodes.as_ref().ok());
            let placement = nodes.and_then(|nodes| self.place(customer, nodes, machines, &books));
            let Some(placement) = placement else {
                *slots = 0;
                self.note_lack_of_room(customer, &books);
                continue;
            };
            *slots -= 1;
            self.book(customer, &placement, machines, &mut books);
            if let Placement { node: Some(node), horizon: Horizon::Now | Horizon::Soon, .. } =
                placement
            {
                jobs.entry(customer.clone()).and_modify(|jobs| *jobs -= 1);
                if placement.horizon == Horizon::Now {
                    orders.extend(self.order(customer, node, machines));
                }
            }
        }
        (orders, Unplaced { jobs, is_final: wanted.values().all(|slots| *slots == 0) })
    }

    /// The waiting jobs that no vacant slot will take.
    fn jobs_without_slots(&self) -> BTreeMap<Customer, u64> {
        let mut jobs: BTreeMap<_, _> =
            self.demands.iter().map(|(key, demand)| (key.clone(), demand.idle_jobs)).collect();
        for slot in self.slots.values().filter(|slot| slot.is_vacant()) {
            if let Some(jobs) = jobs.get_mut(&slot.customer) {
                *jobs = jobs.saturating_sub(1);
            }
        }
        jobs
    }

    /// One for each job; after a setback, one probe.
    fn wanted_slots(&self, jobs: &BTreeMap<Customer, u64>) -> BTreeMap<Customer, u64> {
        let wanted = |(customer, &jobs): (&Customer, &u64)| {
            let Some(setback) = &self.demands.get(customer)?.setback else {
                return Some((customer.clone(), jobs));
            };
            let mut probes = self.slots.values().filter(|slot| slot.is_probe && slot.is_vacant());
            let is_due = !probes.any(|slot| slot.customer == *customer)
                && self.clock.reached(setback.retry_at);
            is_due.then(|| (customer.clone(), jobs.min(1)))
        };
        jobs.iter().filter_map(wanted).collect()
    }

    /// With slots at work and no room for a probe, a demand only waits its turn.
    fn note_lack_of_room(&mut self, customer: &Customer, books: &Books) {
        if let Some(demand) = self.demands.get_mut(customer)
            && books.share(customer) > 0
        {
            demand.setback = None;
        }
    }

    fn order(&mut self, customer: &Customer, node: NodeName, machines: &Machines) -> Option<Order> {
        let claim = ClaimId::from(self.new_name("kondor-slot"));
        let (demand, machine) = (self.demands.get(customer)?, machines.get(&node)?);
        let spec = demand.spec.clone();
        let mut tolerations = [&machine.group_tolerations[..], &spec.job.tolerations].concat();
        tolerations.extend(outlasting(self.pool.as_ref()?.object.spec.node_lost_after.into()));
        let (node_uid, kind) = (machine.node.uid.clone(), machine.kind);
        let slot = Slot {
            node_uid: node_uid.clone(),
            place: Some(machine.into()),
            closing: machine.closing,
            requests: demand.requests.clone(),
            units: demand.units.clone(),
            tolerations: tolerations.clone(),
            is_probe: demand.setback.is_some(),
            tests_its_node: self.set_aside.contains_key(&node),
            ..Slot::new(customer.clone(), spec.namespace.clone(), node.clone(), self.clock.now)
        };
        self.slots.insert(claim.clone(), slot);
        Some(Order { claim, customer: customer.clone(), spec, node, node_uid, kind, tolerations })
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
