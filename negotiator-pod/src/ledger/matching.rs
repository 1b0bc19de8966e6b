//! Turns demand into slots. Whoever holds the fewest cores is served first: from free room, else
//! from unused slots, else by recalling slots from those who hold more. No job is stopped for it.

use std::collections::BTreeMap;

use kondor_protocol::{ClaimId, NodeName};

use super::{
    Ledger, Order,
    demand::Demand,
    facts::{Customer, Phase},
    machine::Machines,
    obstacles::Prospects,
    room::{Horizon, Room},
    slot::{Slot, Standing},
};
use crate::resources::{CPU, Resources};

/// Further orders wait until these show up in the cluster, so the API server sets the pace.
const MAX_ORDERS_UNDER_WAY: usize = 16;

/// The books of one pass.
#[derive(Default)]
struct Books {
    rooms: BTreeMap<NodeName, Room>,
    /// Each node's open slots, spare ones first.
    open_slots: BTreeMap<NodeName, Vec<ClaimId>>,
    /// The thousandths of a core in open slots, and in room promised during the pass.
    shares: BTreeMap<Customer, i64>,
}

impl Books {
    fn share(&self, customer: &Customer) -> i64 {
        self.shares.get(customer).copied().unwrap_or(0)
    }

    fn add_share(&mut self, customer: &Customer, millicpus: i64) {
        self.shares.insert(customer.clone(), self.share(customer).saturating_add(millicpus));
    }
}

struct Placement {
    node: NodeName,
    horizon: Horizon,
    to_recall: Vec<ClaimId>,
}

impl Ledger {
    pub(super) fn match_demand(
        &mut self,
        machines: &Machines,
        prospects: &Prospects,
    ) -> Vec<Order> {
        let mut books = self.open_books(machines);
        let mut wanted = self.wanted_slots();
        let under_way = self.slots.values().filter(|slot| slot.phase == Phase::Ordered).count();
        let mut orders = Vec::new();
        while under_way + orders.len() < MAX_ORDERS_UNDER_WAY {
            wanted.retain(|_, slots| *slots > 0);
            let neediest = wanted.iter_mut().min_by_key(|(customer, _)| books.share(customer));
            let Some((customer, slots)) = neediest else { break };
            let nodes = prospects.get(customer).and_then(|nodes| nodes.as_ref().ok());
            let Some(placement) = nodes.and_then(|nodes| self.place(customer, nodes, &books))
            else {
                *slots = 0;
                // With slots at work and no room for a probe, it only waits its turn.
                if books.share(customer) > 0
                    && let Some(demand) = self.demands.get_mut(customer)
                {
                    demand.setback = None;
                }
                continue;
            };
            *slots -= 1;
            self.book(customer, &placement, &mut books);
            if placement.horizon == Horizon::Now {
                orders.extend(self.order(customer, placement.node, machines));
            }
        }
        orders
    }

    fn open_books(&self, machines: &Machines) -> Books {
        let rooms = machines.iter().map(|(name, it)| (name.clone(), Room::new(&it.capacity)));
        let mut books = Books { rooms: rooms.collect(), ..Books::default() };
        let mut slots: Vec<_> = self.slots.iter().filter(|(_, slot)| !slot.has_ended()).collect();
        slots.sort_by_key(|(_, slot)| !slot.is_spare());
        for (id, slot) in slots {
            let Some(room) = books.rooms.get_mut(&slot.node) else { continue };
            room.take(&slot.requests, Horizon::Now);
            if slot.is_open() {
                books.open_slots.entry(slot.node.clone()).or_default().push(id.clone());
                books.add_share(&slot.customer, weight(&slot.requests));
            } else {
                room.give_back(&slot.requests, departure(slot));
            }
        }
        books
    }

    /// One for each waiting job that no vacant slot will take; after a setback, one probe.
    fn wanted_slots(&self) -> BTreeMap<Customer, u64> {
        let mut wanted: BTreeMap<_, _> =
            self.demands.iter().map(|(key, demand)| (key.clone(), demand.idle_jobs)).collect();
        for slot in self.slots.values().filter(|slot| slot.is_vacant()) {
            if let Some(slots) = wanted.get_mut(&slot.customer) {
                *slots = if slot.is_probe { 0 } else { slots.saturating_sub(1) };
            }
        }
        for (slots, demand) in wanted.values_mut().zip(self.demands.values()) {
            if let Some(setback) = &demand.setback {
                *slots = u64::from(*slots > 0 && self.clock.reached(setback.retry_at));
            }
        }
        wanted
    }

    fn place(&self, customer: &Customer, nodes: &[NodeName], books: &Books) -> Option<Placement> {
        let demand = self.demands.get(customer)?;
        [Horizon::Now, Horizon::Soon, Horizon::Later].into_iter().find_map(|horizon| {
            let placements = nodes.iter().filter_map(|node| {
                let to_recall = self.clear_room(customer, demand, node, horizon, books)?;
                Some(Placement { node: node.clone(), horizon, to_recall })
            });
            // Spreading lets several kubelets start slots at once.
            placements.min_by_key(|Placement { node, to_recall, .. }| {
                let free = books.rooms.get(node).map_or(0, |room| room.now().get(CPU));
                (demand.has_failed_on(node), to_recall.len(), std::cmp::Reverse(free))
            })
        })
    }

    /// The slots to recall so that the demand fits on the node by the horizon, if that is fair.
    fn clear_room(
        &self,
        customer: &Customer,
        demand: &Demand,
        node: &NodeName,
        horizon: Horizon,
        books: &Books,
    ) -> Option<Vec<ClaimId>> {
        let mut room = books.rooms.get(node)?.clone();
        let own_share = books.share(customer).saturating_add(weight(&demand.requests));
        let mut shares = BTreeMap::new();
        let mut to_recall = Vec::new();
        let candidates = books.open_slots.get(node).filter(|_| horizon > Horizon::Now);
        for id in candidates.into_iter().flatten() {
            let slot = self.slots.get(id).filter(|slot| slot.is_open());
            let Some(slot) = slot.filter(|slot| slot.customer != *customer) else { continue };
            let share = shares.entry(&slot.customer).or_insert(books.share(&slot.customer));
            let left = *share - weight(&slot.requests);
            // Its holder keeps at least as much as the taker gets, so slots never go to and fro.
            let can_spare = horizon == Horizon::Later && left >= own_share;
            let helps = room.lacking(&demand.requests, horizon).any(|it| slot.requests.get(it) > 0);
            if helps && (slot.is_spare() || can_spare) {
                room.give_back(&slot.requests, departure(slot));
                *share = left;
                to_recall.push(id.clone());
            }
        }
        room.fits(&demand.requests, horizon).then_some(to_recall)
    }

    fn book(
        &mut self,
        customer: &Customer,
        placement: &Placement,
        books: &mut Books,
    ) -> Option<()> {
        for id in &placement.to_recall {
            let slot = self.slots.get_mut(id)?;
            slot.demote(Standing::Recalled);
            books.rooms.get_mut(&slot.node)?.give_back(&slot.requests, departure(slot));
            books.add_share(&slot.customer, -weight(&slot.requests));
        }
        let requests = &self.demands.get(customer)?.requests;
        books.rooms.get_mut(&placement.node)?.take(requests, placement.horizon);
        books.add_share(customer, weight(requests));
        Some(())
    }

    fn order(&mut self, customer: &Customer, node: NodeName, machines: &Machines) -> Option<Order> {
        let demand = self.demands.get(customer)?;
        let spec = demand.spec.clone();
        let tolerations =
            [&machines.get(&node)?.group_tolerations[..], &spec.job.tolerations].concat();
        let suffix: String = (0..10).map(|_| self.names.digit(36)).collect();
        let claim = ClaimId::from(format!("kondor-slot-{suffix}"));
        let slot = Slot {
            requests: demand.requests.clone(),
            tolerations: tolerations.clone(),
            is_probe: demand.setback.is_some(),
            ..Slot::new(customer.clone(), spec.namespace.clone(), node.clone(), self.clock.now)
        };
        self.slots.insert(claim.clone(), slot);
        Some(Order { claim, customer: customer.clone(), spec, node, tolerations })
    }
}

fn weight(requests: &Resources) -> i64 {
    requests.get(CPU).max(1)
}

/// When a recalled slot's room will be free.
fn departure(slot: &Slot) -> Horizon {
    if slot.is_busy() { Horizon::Later } else { Horizon::Soon }
}
