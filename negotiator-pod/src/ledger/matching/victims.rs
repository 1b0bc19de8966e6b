//! Which slots and promises have to give way, so that a node or some quotas have enough.

use std::{cmp::Ordering, time::Duration};

use kondor_protocol::v1::Use;

use super::{
    PromiseId,
    rights::{Holding, LONG_TURN, Losses, SHORT_TURN, Taker},
};
use crate::ledger::{
    ads::Score,
    books::Price,
    cohorts::{CohortId, Fit},
    hosts::{Horizon, HostId, Slot, SlotId},
};

/// Waits are compared by how often they double this, so that the lesser costs have a say.
const BRIEF_WAIT_SECONDS: u64 = 15;
/// Of a quota's holders, this many more than are needed are compared.
const SURPLUS_COMPARED: usize = 128;

#[derive(Clone, PartialEq)]
pub enum Holder {
    Slot(SlotId),
    Promise(PromiseId),
}

/// The lowest is best.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost {
    /// Until the last of the jobs is out of the way.
    wait: u32,
    /// Of preempted jobs, in thousandths of a core-second.
    pub lost_work: u64,
    victims: usize,
    /// How far the best-served of their owners is below its due.
    hardship: i64,
}

impl Cost {
    pub fn ends_within(self, time: Duration) -> bool {
        self.wait <= doublings(time)
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            wait: self.wait.max(other.wait),
            lost_work: self.lost_work.saturating_add(other.lost_work),
            victims: self.victims + other.victims,
            hardship: if self.victims == 0 {
                other.hardship
            } else {
                self.hardship.min(other.hardship)
            },
        }
    }
}

fn doublings(wait: Duration) -> u32 {
    (wait.as_secs() / BRIEF_WAIT_SECONDS + 1).ilog2()
}

#[derive(Clone)]
pub struct Victim {
    pub holder: Holder,
    pub holding: Holding,
    pub is_preemptible: bool,
    /// Of each thing that is short.
    pub frees: Vec<i64>,
    pub cost: Cost,
}

#[derive(Default)]
pub struct Clearing {
    pub victims: Vec<Victim>,
    pub cost: Cost,
    pub is_turn: bool,
    /// How often a drain for this job has been given up for another.
    pub moves: u32,
}

impl Taker<'_> {
    pub fn clear_host(&self, id: HostId, fit: &Fit, horizon: Horizon) -> Option<Clearing> {
        let (host, requests) = (&self.ledger.hosts[id], &self.demand.requests);
        let ranks_jobs = host.machine.as_ref()?.group.ranks_jobs();
        let may_yield = if horizon == Horizon::Later { self.may_yield() } else { None };
        let may_take = |cohort: CohortId| {
            (ranks_jobs && horizon == Horizon::Later)
                || may_yield.is_some_and(|it| it[cohort.index()])
        };
        if !(host.has_spare || ranks_jobs || may_yield.is_some()) {
            return None;
        }
        let slots = host.slots.iter().filter(|slot| {
            (may_take(slot.cohort) || (host.has_spare && self.is_free(slot)))
                && slot.is_open()
                && slot.finish_by.is_none()
        });
        let promises =
            host.promises.iter().filter_map(|id| Some((*id, self.ledger.promises.get(id)?)));
        let promises = promises.filter(|(_, promise)| may_take(promise.cohort));
        let mut at_most = host.room.at(Horizon::Later).clone();
        slots.clone().for_each(|slot| at_most += &slot.requests);
        promises.clone().for_each(|(_, promise)| at_most += &promise.requests);
        at_most.covers(requests).then_some(())?;

        let short = requests
            .amounts()
            .map(|(name, amount)| (name, amount.saturating_sub(host.room.least(name, horizon))));
        let (names, short): (Vec<_>, Vec<_>) = short.filter(|(_, short)| *short > 0).unzip();
        let preemption = &self.ledger.policy.as_ref()?.spec().preemption;
        let guarantee = preemption.enabled.then(|| preemption.guaranteed_runtime.into());
        let slots = slots.map(|slot| {
            let frees = names.iter().map(|name| slot.requests.get(name)).collect();
            let (rank, is_smaller) =
                (fit.machine_rank.cmp(&slot.machine_rank), slot.price.charge < fit.price.charge);
            // Both are strict orders, so no two jobs preempt each other.
            let guarantee = guarantee.filter(|_| rank.is_gt() || is_smaller);
            self.slot_victim(id, slot, frees, rank, is_smaller, guarantee)
        });
        let promises = promises.filter_map(|(id, promise)| {
            let frees = names.iter().map(|name| promise.requests.get(name)).collect();
            self.promise_victim(id, frees, fit.machine_rank.cmp(&promise.machine_rank))
        });
        self.choose(fit.price.charge, short, slots.chain(promises).collect())
    }

    pub fn clear_quotas(&self, fit: &Fit, horizon: Horizon) -> Option<Clearing> {
        let (ledger, price) = (self.ledger, &fit.price);
        // What a machine prefers gets to work first, or rank and share could undo each other for ever.
        let rank = |theirs: Score, age: Duration| match fit.machine_rank.cmp(&theirs) {
            Ordering::Less if age < SHORT_TURN => Ordering::Less,
            _ => Ordering::Equal,
        };
        let lacks: Vec<_> = ledger.lacks(self.cohort, price, horizon).collect();
        let short = lacks
            .iter()
            .map(|(quota, amount)| amount - ledger.free(quota, horizon).unwrap_or_default());
        let short: Vec<_> = short.collect();
        let frees = |cohort: CohortId, price: &Price| -> Vec<i64> {
            lacks.iter().map(|(quota, _)| ledger.cohorts[cohort].amount_of(quota, price)).collect()
        };
        // Or a third job could take the node each time, and none of the three would ever run.
        let has_paused = |at| at + LONG_TURN <= ledger.clock.now;
        let may_recall =
            horizon == Horizon::Later && self.demand.gathered_in_vain_at.is_none_or(has_paused);
        let may_yield = if may_recall { self.may_yield() } else { None };
        let mut victims: Vec<Victim> = Vec::new();
        for (place, (quota, amount)) in lacks.iter().enumerate() {
            let gauge = ledger.books.quotas.get(quota)?;
            let holders = gauge.holders.keys().copied().filter(|id| *id != self.id);
            let busy = holders.clone().filter(|id| may_yield.is_some_and(|it| it[id.index()]));
            let offered = ledger.books.offered.iter().filter(|_| self.offers_of.is_some());
            let idle =
                holders.filter(|_| gauge.spare > 0).flat_map(|id| &ledger.cohorts[id].vacant);
            let slot = |id: &SlotId, is_free: bool| {
                let slot =
                    ledger.slot(id).filter(|it| it.is_open() && self.is_free(it) == is_free)?;
                let frees = frees(slot.cohort, &slot.price);
                let is_smaller = frees[place] < *amount;
                let rank = rank(slot.machine_rank, slot.age(&ledger.clock));
                Some(self.slot_victim(id.host, slot, frees, rank, is_smaller, None))
            };
            let promises =
                busy.clone().flat_map(|id| &ledger.cohorts[id].promises).filter_map(|id| {
                    let promise = ledger.promises.get(id)?;
                    let rank = rank(promise.machine_rank, Duration::ZERO);
                    self.promise_victim(*id, frees(promise.cohort, &promise.price), rank)
                });
            let found = (offered.chain(idle).filter_map(|id| slot(id, true)).chain(promises))
                .chain(
                    busy.flat_map(|id| &ledger.cohorts[id].open).filter_map(|id| slot(id, false)),
                )
                // One that holds an earlier quota too has had its chance.
                .filter(|it| it.frees[place] > 0 && it.frees[..place].iter().all(|it| *it == 0))
                .filter(|it| self.right(price.charge, &it.holding, &Losses::default()).is_some());
            let (mut left, mut surplus) = (short[place], 0);
            victims.extend(found.take_while(|victim| {
                surplus += usize::from(left <= 0);
                left -= victim.frees[place];
                surplus <= SURPLUS_COMPARED
            }));
        }
        self.choose(price.charge, short, victims)
    }

    /// No job would be put off for it.
    fn is_free(&self, slot: &Slot) -> bool {
        slot.is_spare() || (slot.usage == Use::Offered && self.offers_of == Some(slot.cohort))
    }

    /// `guarantee` is set if the taker may preempt it.
    fn slot_victim(
        &self,
        host: HostId,
        slot: &Slot,
        frees: Vec<i64>,
        rank: Ordering,
        is_smaller: bool,
        guarantee: Option<Duration>,
    ) -> Victim {
        let (ledger, charge) = (self.ledger, slot.price.charge);
        let holding = Holding {
            cohort: slot.cohort,
            charge,
            // An offer is made for a share, which does not outweigh the machine's rank.
            is_spare: slot.is_spare() || (self.is_free(slot) && rank.is_ge()),
            rank,
            is_smaller,
            is_turn: slot.is_turn,
            age: slot.age(&ledger.clock),
        };
        let wait = ledger.time_to_leave(slot, guarantee);
        let cut_short = slot.job.filter(|job| wait < job.time_left(&ledger.clock));
        let lost =
            cut_short.map_or(0, |job| (ledger.clock.since(job.started) + wait).as_secs().max(1));
        let wait = u32::from(slot.is_busy()) + doublings(wait);
        let cost = Cost {
            wait,
            lost_work: lost.saturating_mul(charge.unsigned_abs()),
            ..self.cost_of(&holding)
        };
        let holder = Holder::Slot(SlotId { host, claim: slot.claim.clone() });
        Victim { holder, holding, is_preemptible: guarantee.is_some(), frees, cost }
    }

    fn promise_victim(&self, id: PromiseId, frees: Vec<i64>, rank: Ordering) -> Option<Victim> {
        let promise = self.ledger.promises.get(&id)?;
        let holding = Holding {
            cohort: promise.cohort,
            charge: promise.price.charge,
            is_spare: false,
            rank,
            is_smaller: false,
            is_turn: promise.is_turn
                && (!self.is_overdue || self.ledger.is_overdue(promise.cohort)),
            age: Duration::ZERO,
        };
        let cost = Cost { wait: 1, ..self.cost_of(&holding) };
        Some(Victim { holder: Holder::Promise(id), holding, is_preemptible: false, frees, cost })
    }

    fn cost_of(&self, holding: &Holding) -> Cost {
        let owner = &self.ledger.books.accounts[self.ledger.cohorts[holding.cohort].owner];
        let hardship = if holding.is_spare { i64::MIN } else { owner.due - owner.holdings.claimed };
        Cost { victims: 1, hardship, ..Cost::default() }
    }
}
