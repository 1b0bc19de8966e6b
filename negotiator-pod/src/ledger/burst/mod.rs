//! Asks for nodes, in the one way that autoscalers understand: pods that can't be scheduled.
//!
//! There is a placeholder for each job that has waited long enough for a node and lacks nothing
//! else. It counts whether it is pending or bound, so a node that is on its way is not asked for
//! twice. The ledger does not count its room: a slot that is put there preempts it.

mod allotment;
mod prospect;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use k8s_openapi::api::core::v1::NodeSelector;
use kondor_crds::{NodeGroup, SlotSpec};

use super::{
    Deletion, Ledger, Moment,
    facts::{Customer, NodeFacts, ObjectName, PlaceholderFacts},
    hosts::{DELETION_RETRY, Host, Machine, ORDER_TIMEOUT},
    policy::{GroupName, Policy},
};
use crate::resources::Resources;
pub use prospect::{Prospect, Quotes};

const MAX_CALLS_UNDER_WAY: usize = 16;
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_secs(10);
/// How long a schedd can be away before its request for nodes is taken back.
const SCHEDD_ABSENCE: Duration = Duration::from_secs(60);

/// A placeholder pod to create.
#[derive(Clone, Debug)]
pub struct PlaceholderOrder {
    pub name: String,
    pub customer: Customer,
    pub spec: Arc<SlotSpec>,
    pub requests: Resources,
    pub group: NodeGroup,
    /// The nodes that the job's volumes are confined to.
    pub volumes: Vec<NodeSelector>,
}

#[derive(Default)]
pub struct Burst {
    placeholders: BTreeMap<String, Placeholder>,
    paused_until: Moment,
    /// The latest node of each group, by which to judge those that are yet to be made.
    pub samples: BTreeMap<GroupName, Arc<NodeFacts>>,
}

impl Burst {
    fn asking(&self) -> impl Iterator<Item = &PlaceholderFacts> {
        self.placeholders.values().filter(|it| it.is_asking()).map(|it| &it.facts)
    }

    /// Once for each placeholder.
    pub fn groups_asked_for(&self) -> impl Iterator<Item = &str> {
        self.asking().map(|it| it.group.as_str())
    }

    fn customers_of(&self, group: &str) -> BTreeSet<&Customer> {
        self.asking().filter(|it| it.group == group).map(|it| &it.customer).collect()
    }

    pub fn asked_for<'a>(&'a self, customer: &'a Customer) -> impl Iterator<Item = &'a str> {
        self.asking().filter(move |it| it.customer == *customer).map(|it| it.group.as_str())
    }
}

struct Placeholder {
    facts: PlaceholderFacts,
    stage: Stage,
    last_wanted: Moment,
}

#[derive(Clone, Copy)]
enum Stage {
    OrderedAt(Moment),
    Present,
    DeletedAt(Moment),
}

impl Placeholder {
    fn is_asking(&self) -> bool {
        !matches!(self.stage, Stage::DeletedAt(_)) && !self.facts.has_ended
    }
}

/// Numbers of placeholders, by customer and group.
type Counts = BTreeMap<(Customer, String), u64>;

impl Ledger {
    pub(super) fn observe_placeholder(
        &mut self,
        name: String,
        facts: Option<PlaceholderFacts>,
    ) -> bool {
        let before = self.burst.placeholders.remove(&name);
        let Some(facts) = facts else { return before.is_some() };
        let stage = match before.map(|it| it.stage) {
            Some(deleted @ Stage::DeletedAt(_)) => deleted,
            _ => Stage::Present,
        };
        self.burst
            .placeholders
            .insert(name, Placeholder { facts, stage, last_wanted: self.clock.now });
        true
    }

    pub fn placeholder_refused(&mut self, name: &str) {
        self.changed = true;
        self.burst.placeholders.remove(name);
        self.burst.paused_until = self.clock.now + PAUSE_AFTER_REFUSAL;
    }

    /// Unless matching `is_final`, the jobs may yet find room, and nothing more is asked for.
    pub(super) fn ask_for_nodes(
        &mut self,
        policy: &Policy,
        is_final: bool,
    ) -> (Vec<PlaceholderOrder>, Vec<Deletion>) {
        self.burst.placeholders.retain(|_, it| match it.stage {
            Stage::OrderedAt(at) => !self.clock.reached(at + ORDER_TIMEOUT),
            _ => true,
        });
        for id in self.cohorts.ids() {
            let cohort = &mut self.cohorts[id];
            let waits = cohort.unplaced_jobs() > 0
                && self.access_points.contains_key(&cohort.customer.access_point);
            // Jobs that wait for their image may not lack room at all.
            let start = (!cohort.awaits_image()).then_some(self.clock.now);
            if let Some(demand) = &mut cohort.demand {
                demand.unplaced_since = demand.unplaced_since.or(start).filter(|_| waits);
            }
        }
        let mut missing = self.allot(policy);
        let surplus = self.surplus(&mut missing);
        let deletions = self.delete_placeholders(surplus);
        let may_order = is_final && self.clock.reached(self.burst.paused_until);
        (if may_order { self.order_placeholders(policy, missing) } else { Vec::new() }, deletions)
    }

    /// Takes those that exist off `wanted`, and returns the ones that are left over.
    fn surplus(&mut self, wanted: &mut Counts) -> Vec<String> {
        let is_present = |host: &Host| host.machine.as_ref().is_some_and(Machine::is_present);
        let takes_no_slots = |host: &Host| {
            host.aside.is_some() || host.machine.as_ref().is_some_and(Machine::is_out_of_use)
        };
        let mut placeholders: Vec<_> = self.burst.placeholders.iter_mut().collect();
        // One that holds a node on its way is worth most, and one on a node that has come, least.
        placeholders.sort_by_cached_key(|(_, it)| match &it.facts.node {
            Some(node) if self.hosts.get(node).is_some_and(is_present) => 2,
            None => 1,
            Some(_) => 0,
        });
        let mut surplus = Vec::new();
        for (name, placeholder) in placeholders {
            let PlaceholderFacts { customer, group, .. } = &placeholder.facts;
            let is_unheard = !self.schedds.contains_key(&customer.access_point)
                && !self.clock.reached(placeholder.last_wanted + SCHEDD_ABSENCE);
            let host = placeholder.facts.node.as_ref().and_then(|node| self.hosts.get(node));
            match wanted.get_mut(&(customer.clone(), group.clone())) {
                // It asks for nothing there, but keeps the next one from doing the same.
                Some(_) if host.is_some_and(takes_no_slots) => {}
                Some(count @ 1..) if placeholder.is_asking() => {
                    *count -= 1;
                    placeholder.last_wanted = self.clock.now;
                }
                _ if is_unheard => {}
                _ => surplus.push(name.clone()),
            }
        }
        surplus
    }

    fn delete_placeholders(&mut self, surplus: Vec<String>) -> Vec<Deletion> {
        let mut deletions = Vec::new();
        let mut under_way = 0;
        // Those on nodes that have come go first.
        for name in surplus.into_iter().rev() {
            let Some(placeholder) = self.burst.placeholders.get_mut(&name) else { continue };
            match placeholder.stage {
                Stage::OrderedAt(_) => {}
                Stage::DeletedAt(at) if !self.clock.reached(at + DELETION_RETRY) => under_way += 1,
                _ if under_way + deletions.len() >= MAX_CALLS_UNDER_WAY => break,
                _ => {
                    placeholder.stage = Stage::DeletedAt(self.clock.now);
                    self.clock.wake_in(DELETION_RETRY);
                    let pod = ObjectName { namespace: self.namespace.clone(), name };
                    deletions.push(Deletion { pod, grace: Some(Duration::ZERO) });
                }
            }
        }
        deletions
    }

    fn order_placeholders(&mut self, policy: &Policy, missing: Counts) -> Vec<PlaceholderOrder> {
        let stages = self.burst.placeholders.values().map(|it| it.stage);
        let under_way = stages.filter(|stage| matches!(stage, Stage::OrderedAt(_))).count();
        let each = missing.iter().flat_map(|(key, count)| (0..*count).map(move |_| key));
        each.take(MAX_CALLS_UNDER_WAY.saturating_sub(under_way))
            .filter_map(|(customer, group)| {
                self.order_placeholder(
                    customer,
                    policy.spec().node_groups.iter().find(|it| it.name == *group)?,
                )
            })
            .collect()
    }

    fn order_placeholder(
        &mut self,
        customer: &Customer,
        group: &NodeGroup,
    ) -> Option<PlaceholderOrder> {
        let name = self.new_name("kondor-burst");
        let demand = self.cohorts.get(customer)?.waiting()?;
        let order = PlaceholderOrder {
            name: name.clone(),
            customer: customer.clone(),
            spec: demand.spec.clone(),
            requests: demand.requests.clone(),
            group: group.clone(),
            volumes: self.volume_affinities(&demand.spec).ok()?,
        };
        let (customer, group, now) = (customer.clone(), group.name.clone(), self.clock.now);
        let facts = PlaceholderFacts { customer, group, node: None, has_ended: false };
        self.burst
            .placeholders
            .insert(name, Placeholder { facts, stage: Stage::OrderedAt(now), last_wanted: now });
        Some(order)
    }
}
