//! What the ledger has kept up step by step is what it would work out from nothing.

use std::collections::BTreeMap;

use kondor_protocol::v1::Obstacle;

use super::super::sim::{Bound, Link, Sim};
use crate::ledger::{
    Ledger,
    books::Quota,
    hosts::{Horizon, Host},
};

/// It has heard all that the other has, but makes no slot or promise.
fn fresh_ledger(sim: &mut Sim) -> Ledger {
    let mut ledger = sim.listed_by_new_ledger(0, false);
    for (name, node) in &sim.nodes {
        ledger.startd_reported(&name.as_str().into(), node.load);
    }
    for (name, schedd) in sim.schedds.iter_mut().filter(|(_, it)| it.link.is_some()) {
        let link = schedd.link.replace(Link::default());
        ledger.schedd_connected(&name.as_str().into());
        ledger.schedd_said(&name.as_str().into(), schedd.news(sim.now));
        schedd.link = link;
    }
    ledger.pass();
    ledger
}

/// All but what depends on the past: usage, recalls and promises.
fn state(ledger: &Ledger) -> Vec<String> {
    let summary = ledger.summary();
    let mut lines = vec![format!("{:?}", (summary.millicpus, summary.slots, summary.limits))];
    lines.extend(ledger.machine_list().machines.iter().map(|it| format!("{it:?}")));
    for (id, host) in ledger.hosts.iter() {
        let (room, glance) = (host.room.at(Horizon::Now), &ledger.glances[id.index()]);
        let room: Vec<_> = room.amounts().collect();
        lines.push(format!("{} {room:?} {}", host.name, glance.free_millicpus));
    }
    for (_, it) in ledger.books.accounts.iter() {
        let figures = (it.holdings.held, it.holdings.running_jobs, it.idle_jobs);
        if figures != (0, 0, 0) {
            lines.push(format!("{} {figures:?} {} {:?}", it.name, it.floor, it.ceiling));
        }
    }
    for (_, cohort) in ledger.cohorts.iter() {
        let Some(fits) = cohort.waiting().and_then(|it| it.fits.as_ref()) else { continue };
        let charges = ledger.hosts.iter().map(|(id, _)| fits.on(id).map(|it| it.price.charge));
        let has_setback = cohort.demand.iter().any(|it| it.setback.is_some());
        let is_of_slots = |it: &Obstacle| has_setback && it.reason.starts_with("Slot");
        let fault = cohort.told.as_ref().filter(|it| !it.is_turn && !is_of_slots(it));
        let (customer, charges) = (&cohort.customer, charges.collect::<Vec<_>>());
        lines.push(format!("{customer:?} {charges:?} {:?} {fault:?}", fits.least_charge));
    }
    lines
}

pub fn equals_a_fresh_ledger(sim: &mut Sim) {
    let (fresh, kept) = (state(&fresh_ledger(sim)), state(sim.ledger()));
    let difference = kept.iter().zip(&fresh).find(|(kept, fresh)| kept != fresh);
    assert!(kept == fresh, "kept and fresh: {difference:#?}\n{sim}");
    for limit in sim.ledger().summary().limits {
        let held = sim.held(&Bound::Limit(limit.name), sim.live_pods());
        assert_eq!(limit.used, held.unsigned_abs(), "{sim}");
    }
}

/// The sums that a fresh ledger can't have, since they count recalls and promises.
pub fn books_add_up(ledger: &Ledger) {
    let slots = || ledger.hosts.iter().flat_map(|(_, host): (_, &Host)| &host.slots);
    let open = slots().filter(|slot| slot.is_open() && !slot.has_ended());
    let lasting = open.map(|slot| (slot.cohort, &slot.price));
    let (mut claimed, mut taken) = (BTreeMap::new(), BTreeMap::<Quota, i64>::new());
    for (id, price) in lasting.chain(ledger.promises.values().map(|it| (it.cohort, &it.price))) {
        let cohort = &ledger.cohorts[id];
        for account in [cohort.namespace, cohort.owner] {
            *claimed.entry(account).or_default() += price.charge;
        }
        cohort.quotas(price).for_each(|(quota, amount)| *taken.entry(quota).or_default() += amount);
    }
    for (id, account) in ledger.books.accounts.iter() {
        assert_eq!(account.holdings.claimed, claimed.remove(&id).unwrap_or(0), "{}", account.name);
    }
    for quota in ledger.books.quotas.keys().chain(taken.keys()) {
        let free = ledger.capacity(quota).map(|it| it - taken.get(quota).unwrap_or(&0));
        assert_eq!(ledger.free(quota, Horizon::Later), free);
        assert!(free.is_none_or(|free| free >= 0), "more is claimed than a quota has");
    }
}
