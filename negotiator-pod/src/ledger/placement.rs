//! Where one more slot would go, and what has to be recalled for it.

use std::{cmp::Reverse, collections::BTreeMap};

use jiff::Timestamp;
use kondor_crds::{PoolSpec, tenure::Kind};
use kondor_protocol::{ClaimId, NodeName};

use super::{
    Ledger,
    demand::Demand,
    facts::Customer,
    machine::Machines,
    room::{Horizon, Room},
    slot::{Slot, Standing},
};
use crate::resources::{CPU, PODS, Resources};

/// Own nodes fill first, then borrowed ones. A burst node is used only where waiting for those
/// would mean waiting for a job.
const SEARCH_ORDER: [(Horizon, &[Kind]); 5] = [
    (Horizon::Now, &[Kind::Own, Kind::Borrowed]),
    (Horizon::Soon, &[Kind::Own, Kind::Borrowed]),
    (Horizon::Now, &[Kind::Burst]),
    (Horizon::Soon, &[Kind::Burst]),
    (Horizon::Later, &[Kind::Own, Kind::Borrowed, Kind::Burst]),
];

/// Something that slots share: a node, a burst group's cap, or the Pool's limits.
struct Stock {
    room: Room,
    /// The open slots that hold some of it, spare ones first.
    holders: Vec<ClaimId>,
    holding: fn(&Slot) -> &Resources,
    /// By an open slot, or by one that was placed in this pass.
    is_taken: bool,
}

impl Stock {
    fn new(capacity: &Resources, holding: fn(&Slot) -> &Resources) -> Self {
        Self { room: Room::new(capacity), holders: Vec::new(), holding, is_taken: false }
    }

    fn enter(&mut self, id: &ClaimId, slot: &Slot) {
        self.room.take((self.holding)(slot), Horizon::Now);
        if slot.is_open() {
            self.holders.push(id.clone());
            self.is_taken = true;
        } else {
            self.expect_back(slot);
        }
    }

    fn expect_back(&mut self, slot: &Slot) {
        self.room.give_back((self.holding)(slot), departure(slot));
    }
}

/// The books of one pass.
pub struct Books {
    nodes: BTreeMap<NodeName, Stock>,
    limits: Stock,
    /// Each burst group's `maxSlots`, as pods.
    caps: BTreeMap<String, Stock>,
    /// The thousandths of a core in open slots, and in room promised during the pass.
    shares: BTreeMap<Customer, i64>,
}

impl Books {
    pub fn share(&self, customer: &Customer) -> i64 {
        self.shares.get(customer).copied().unwrap_or(0)
    }

    fn cap_of(&mut self, slot: &Slot) -> Option<&mut Stock> {
        self.caps.get_mut(&slot.place.as_ref()?.group)
    }

    fn add_share(&mut self, customer: &Customer, millicpus: i64) {
        self.shares.insert(customer.clone(), self.share(customer).saturating_add(millicpus));
    }
}

pub struct Placement {
    /// `None` while it waits for units of a limit. The node is chosen when they are free.
    pub node: Option<NodeName>,
    pub horizon: Horizon,
    to_recall: Vec<ClaimId>,
}

impl Ledger {
    pub(super) fn open_books(&self, pool: &PoolSpec, machines: &Machines) -> Books {
        let node = |capacity| Stock::new(capacity, |slot| &slot.requests);
        let caps = pool.node_groups.iter().filter_map(|group| {
            let most = pods(group.burst.as_ref()?.max_slots);
            Some((group.name.clone(), Stock::new(&most, |slot| &slot.requests)))
        });
        let mut books = Books {
            nodes: machines.iter().map(|(name, it)| (name.clone(), node(&it.capacity))).collect(),
            limits: Stock::new(&self.limit_capacities(pool), |slot| &slot.units),
            caps: caps.collect(),
            shares: BTreeMap::new(),
        };
        let mut slots: Vec<_> = self.slots.iter().filter(|(_, slot)| !slot.has_ended()).collect();
        slots.sort_by_key(|(_, slot)| !slot.is_spare());
        for (id, slot) in slots {
            if let Some(node) = books.nodes.get_mut(&slot.node) {
                node.enter(id, slot);
            }
            if let Some(cap) = books.cap_of(slot) {
                cap.enter(id, slot);
            }
            if slot.holds_units() {
                books.limits.enter(id, slot);
            }
            if slot.is_open() {
                books.add_share(&slot.customer, weight(&slot.requests));
            }
        }
        books
    }

    pub(super) fn place(
        &self,
        customer: &Customer,
        nodes: &[NodeName],
        machines: &Machines,
        books: &Books,
    ) -> Option<Placement> {
        let demand = self.demands.get(customer)?;
        let asker = Asker { customer, demand, books, slots: &self.slots };
        let on_a_node = self.find_node(&asker, nodes, machines)?;
        if books.limits.room.fits(&demand.units, Horizon::Now) {
            return Some(on_a_node);
        }
        [Horizon::Soon, Horizon::Later].into_iter().find_map(|horizon| {
            let to_recall = asker.clear(&books.limits, &demand.units, horizon)?;
            Some(Placement { node: None, horizon, to_recall })
        })
    }

    fn find_node(
        &self,
        asker: &Asker,
        nodes: &[NodeName],
        machines: &Machines,
    ) -> Option<Placement> {
        let Asker { demand, books, .. } = asker;
        SEARCH_ORDER.into_iter().find_map(|(horizon, kinds)| {
            let options = nodes.iter().filter_map(|node| {
                let machine = machines.get(node).filter(|it| kinds.contains(&it.kind))?;
                let is_probed = |it: &Stock| self.set_aside.contains_key(node) && it.is_taken;
                let stock = books.nodes.get(node).filter(|it| !is_probed(it))?;
                let mut to_recall = asker.clear(stock, &demand.requests, horizon)?;
                // Any slot that leaves the node makes room under the cap as well.
                if let Some(cap) = books.caps.get(&machine.group).filter(|_| to_recall.is_empty()) {
                    to_recall = asker.clear(cap, &pods(1), horizon)?;
                }
                // Spreading lets several kubelets start slots at once. Packing lets nodes empty.
                let free = stock.room.now().get(CPU);
                let fullness = if machine.kind == Kind::Burst { free } else { -free };
                let stay = machine.closing.map_or(Timestamp::MAX, |it| it.vacate_at);
                let cost = (
                    demand.has_failed_on(node),
                    machine.kind,
                    to_recall.len(),
                    Reverse(stay),
                    fullness,
                );
                Some((cost, Placement { node: Some(node.clone()), horizon, to_recall }))
            });
            options.min_by_key(|(cost, _)| *cost).map(|(_, placement)| placement)
        })
    }

    pub(super) fn book(
        &mut self,
        customer: &Customer,
        placement: &Placement,
        machines: &Machines,
        books: &mut Books,
    ) -> Option<()> {
        for id in &placement.to_recall {
            let slot = self.slots.get_mut(id)?;
            slot.demote(Standing::Recalled);
            books.nodes.get_mut(&slot.node)?.expect_back(slot);
            books.limits.expect_back(slot);
            books.cap_of(slot).into_iter().for_each(|cap| cap.expect_back(slot));
            books.add_share(&slot.customer, -weight(&slot.requests));
        }
        let demand = self.demands.get(customer)?;
        books.add_share(customer, weight(&demand.requests));
        books.limits.room.take(&demand.units, placement.horizon);
        let node = placement.node.as_ref()?;
        let stock = books.nodes.get_mut(node)?;
        stock.room.take(&demand.requests, placement.horizon);
        stock.is_taken = true;
        books.caps.get_mut(&machines.get(node)?.group)?.room.take(&pods(1), placement.horizon);
        Some(())
    }
}

struct Asker<'a> {
    customer: &'a Customer,
    demand: &'a Demand,
    books: &'a Books,
    slots: &'a BTreeMap<ClaimId, Slot>,
}

impl Asker<'_> {
    /// The slots to recall so that the stock covers the need by the horizon, if that is fair.
    fn clear(&self, stock: &Stock, need: &Resources, horizon: Horizon) -> Option<Vec<ClaimId>> {
        if stock.room.fits(need, horizon) {
            return Some(Vec::new());
        } else if horizon == Horizon::Now {
            return None;
        }
        let mut room = stock.room.clone();
        let own_share =
            self.books.share(self.customer).saturating_add(weight(&self.demand.requests));
        let mut shares = BTreeMap::new();
        let mut to_recall = Vec::new();
        for id in &stock.holders {
            let slot = self.slots.get(id).filter(|slot| slot.is_open());
            let Some(slot) = slot.filter(|slot| slot.customer != *self.customer) else { continue };
            let share = shares.entry(&slot.customer).or_insert(self.books.share(&slot.customer));
            let left = *share - weight(&slot.requests);
            // Its holder keeps at least as much as the taker gets, so slots never go to and fro.
            let can_spare = horizon == Horizon::Later && left >= own_share;
            let holding = (stock.holding)(slot);
            let helps = room.lacking(need, horizon).any(|name| holding.get(name) > 0);
            if helps && (slot.is_spare() || can_spare) {
                room.give_back(holding, departure(slot));
                *share = left;
                to_recall.push(id.clone());
            }
        }
        room.fits(need, horizon).then_some(to_recall)
    }
}

fn pods(count: u32) -> Resources {
    Resources::default().with(PODS, count.into())
}

fn weight(requests: &Resources) -> i64 {
    requests.get(CPU).max(1)
}

/// When what a recalled slot holds will be free.
fn departure(slot: &Slot) -> Horizon {
    if slot.is_busy() { Horizon::Later } else { Horizon::Soon }
}
