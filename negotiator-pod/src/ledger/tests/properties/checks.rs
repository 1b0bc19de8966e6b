//! What should be so of a simulated pool. Only its promises, setbacks and dues are taken from the ledger.

use kondor_protocol::v1::Use;

use super::{
    super::sim::{Batch, Bound, Node, Pod, Sim},
    events::{agree, requests, units},
};
use crate::ledger::{facts::Customer, matching::Promise};

fn waiting(sim: &Sim) -> impl Iterator<Item = (&str, &Batch)> {
    sim.batches().filter(|(queue, batch)| batch.idle > 0 && sim.schedds[*queue].link.is_some())
}

fn batch_of<'a>(sim: &'a Sim, customer: &Customer) -> Option<&'a Batch> {
    let batches = &sim.schedds[customer.access_point.as_str()].batches;
    batches.iter().find(|batch| batch.shape.key == customer.shape.as_str())
}

fn is_open(sim: &Sim, pod: &Pod) -> bool {
    sim.claim(pod).is_none_or(|claim| !claim.is_retired)
}

/// The nodes that would take one of its jobs if the Pool were empty, with the price there.
fn homes<'a>(
    sim: &'a Sim,
    queue: &'a str,
    batch: &'a Batch,
) -> impl Iterator<Item = (&'a str, Vec<(Bound, i64)>)> {
    let takes = move |(name, node): &(&String, &Node)| {
        node.has_power
            && !node.facts.cordoned
            && agree(sim, node, batch)
            && sim.room(name, [].into_iter()).covers(&requests(batch))
    };
    let priced = sim.nodes.iter().filter(takes).map(move |(name, node)| {
        (name.as_str(), sim.price(queue, &batch.spec, &units(node, batch), name))
    });
    priced.filter(|(_, price)| {
        price.iter().all(|(bound, amount)| sim.capacity(bound).is_none_or(|it| it >= *amount))
    })
}

pub fn can_run(sim: &Sim, queue: &str, batch: &Batch) -> bool {
    homes(sim, queue, batch).next().is_some()
}

/// Whether it could run, and no job of its shape has started since then. Those run oldest first.
pub fn is_passed_over(sim: &Sim, name: &str, since: u64) -> bool {
    let customer = sim.customer(name);
    let mut alike = sim.batches().filter(|(_, it)| sim.customer(&it.name) == customer);
    can_run(sim, customer.access_point.as_str(), sim.batch(name))
        && alike.all(|(_, it)| it.runs.last().is_none_or(|run| run.started <= since))
}

pub fn is_within_share(sim: &Sim, name: &str) -> bool {
    let cohort = sim.ledger().cohorts.get(&sim.customer(name)).unwrap();
    let accounts = [cohort.namespace, cohort.owner].map(|id| &sim.ledger().books.accounts[id]);
    accounts.iter().all(|it| it.holdings.claimed <= it.due)
}

/// Whether new or used, a slot that may take a job is one that both sides agree to.
pub fn open_slots_are_agreed_to(sim: &Sim) {
    for pod in sim.live_pods().filter(|pod| is_open(sim, pod) && pod.grace.is_none()) {
        let (customer, node) = (&pod.order.customer, &sim.nodes[pod.order.node.as_str()]);
        let is_heard = sim.schedds[customer.access_point.as_str()].link.is_some();
        if let Some(batch) = batch_of(sim, customer).filter(|_| is_heard) {
            let is_agreed = agree(sim, node, batch) && !node.facts.cordoned;
            assert!(is_agreed, "batch {} has a slot on {}\n{sim}", batch.name, pod.order.node);
            assert_eq!(pod.order.units, units(node, batch), "{sim}");
        }
    }
}

fn promised(sim: &Sim, bound: &Bound, promise: &Promise) -> i64 {
    let ledger = sim.ledger();
    let cohort = &ledger.cohorts[promise.cohort];
    let name = &ledger.books.accounts[cohort.owner].name;
    let is_its = |namespace: &String, owner: Option<&String>| {
        *namespace == name.namespace && owner.is_none_or(|it| Some(it) == name.owner.as_ref())
    };
    match bound {
        Bound::Limit(limit) => promise.price.units.get(limit.as_str()).map_or(0, |it| (*it).into()),
        Bound::Queue(queue) => (cohort.customer.access_point.as_str() == queue).into(),
        Bound::Jobs(namespace, owner) => is_its(namespace, Some(owner)).into(),
        Bound::Ceiling(namespace, owner) => {
            promise.price.charge * i64::from(is_its(namespace, owner.as_ref()))
        }
    }
}

/// What is left of a bound when the promises to others have been kept.
fn spare(sim: &Sim, bound: &Bound) -> i64 {
    let Some(capacity) = sim.capacity(bound) else { return i64::MAX };
    let promises = sim.ledger().promises.values().map(|it| promised(sim, bound, it));
    capacity - sim.held(bound, sim.live_pods()) - promises.sum::<i64>()
}

/// The jobs of its shape that no slot is about to take.
fn unserved(sim: &Sim, batch: &Batch) -> u64 {
    let (ledger, customer) = (sim.ledger(), sim.customer(&batch.name));
    let alike = sim.schedds[customer.access_point.as_str()].batches.iter();
    let idle: u64 = alike.filter(|it| it.shape.key == batch.shape.key).map(|it| it.idle).sum();
    let is_vacant =
        |pod| sim.claim(pod).is_none_or(|it| matches!(it.usage(), Use::Detached | Use::Idle));
    let vacant = sim.pods.values().filter(|pod| pod.order.customer == customer && is_vacant(pod));
    let near = ledger.cohorts.get(&customer).unwrap().holdings.near_promises;
    idle.saturating_sub(vacant.count() as u64 + near.unsigned_abs())
}

fn has_setback(sim: &Sim, batch: &Batch) -> bool {
    let cohort = sim.ledger().cohorts.get(&sim.customer(&batch.name));
    cohort.and_then(|it| it.demand.as_ref()).is_some_and(|it| it.setback.is_some())
}

pub fn no_job_that_fits_waits(sim: &Sim) {
    let ledger = sim.ledger();
    let is_left = |(_, it): &(&str, &Batch)| unserved(sim, it) > 0 && !has_setback(sim, it);
    for (queue, batch) in waiting(sim).filter(is_left) {
        for (name, price) in homes(sim, queue, batch) {
            let host = ledger.hosts.get(&name.into()).unwrap();
            let mut later = sim.room(name, sim.pods.values().filter(|pod| is_open(sim, pod)));
            host.promises.iter().for_each(|id| later -= &ledger.promises[id].requests);
            let mut now = sim.room(name, sim.pods.values());
            let near = host.promises.iter().map(|id| &ledger.promises[id]);
            near.filter(|it| it.horizon < crate::ledger::hosts::Horizon::Later)
                .for_each(|it| now -= &it.requests);
            // After a restart the ledger does not know which busy slots are recalled.
            let is_certain = host.promises.is_empty()
                || host.slots.iter().all(|slot| {
                    sim.pods.get(&slot.claim).is_none_or(|pod| is_open(sim, pod) == slot.is_open())
                });
            let fits = [now, later].iter().all(|room| room.covers(&requests(batch)))
                && price.iter().all(|(bound, amount)| spare(sim, bound) >= *amount);
            assert!(!(fits && is_certain), "batch {} fits on {name}\n{sim}", batch.name);
        }
    }
}

/// Room is kept only for jobs that wait, and could use it.
pub fn promises_are_needed(sim: &Sim) {
    let ledger = sim.ledger();
    for (_, cohort) in ledger.cohorts.iter().filter(|(_, it)| !it.promises.is_empty()) {
        let alike = waiting(sim).filter(|(_, it)| sim.customer(&it.name) == cohort.customer);
        let alike: Vec<_> = alike.collect();
        let idle: u64 = alike.iter().map(|(_, batch)| batch.idle).sum();
        assert!(cohort.promises.len() as u64 <= idle, "too many promises\n{sim}");
        let (queue, batch) = alike[0];
        for promise in cohort.promises.iter().map(|id| &ledger.promises[id]) {
            let node = promise.host.map(|id| ledger.hosts[id].name.as_str());
            let is_of_use = homes(sim, queue, batch).any(|(it, _)| node.is_none_or(|at| at == it));
            assert!(is_of_use, "batch {} can't use its promise\n{sim}", batch.name);
        }
    }
}

pub fn reasons_are_true(sim: &Sim) {
    for (queue, batch) in waiting(sim).filter(|(_, batch)| !has_setback(sim, batch)) {
        let (name, told) = (&batch.name, sim.obstacle(&batch.name));
        assert_eq!(told, sim.why(name).headline.as_ref(), "batch {name}'s is stale\n{sim}");
        let told = told.unwrap();
        let is_short = |is_it: fn(&Bound) -> bool| {
            let nodes = sim.nodes.iter();
            let mut prices =
                nodes.flat_map(|(at, it)| sim.price(queue, &batch.spec, &units(it, batch), at));
            prices.any(|(bound, amount)| is_it(&bound) && spare(sim, &bound) < amount)
        };
        let has_promise =
            || !sim.ledger().cohorts.get(&sim.customer(name)).unwrap().promises.is_empty();
        let is_true = match told.reason.as_str() {
            _ if !can_run(sim, queue, batch) => !told.is_turn,
            "LimitReached" => is_short(|it| matches!(it, Bound::Limit(_))),
            "AccessPointCap" => is_short(|it| matches!(it, Bound::Queue(_))),
            "OwnerCap" => is_short(|it| matches!(it, Bound::Jobs(..))),
            "CeilingReached" => is_short(|it| matches!(it, Bound::Ceiling(..))),
            "SlotsStarting" => unserved(sim, batch) == 0 || has_promise(),
            "SlotsRecalled" | "Draining" => has_promise(),
            "PoolBusy" => unserved(sim, batch) > 0,
            _ => false,
        };
        assert!(is_true, "batch {name} is told something untrue\n{sim}");
    }
}
