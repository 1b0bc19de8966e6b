//! Where one more slot would go, and what has to be recalled for it.

use std::{cmp::Reverse, time::Duration};

use jiff::Timestamp;
use kondor_crds::{Placement as Style, tenure::Kind};

use super::{
    rights::Taker,
    victims::{Clearing, Cost},
};
use crate::ledger::{
    Ledger,
    ads::Score,
    books::Price,
    cohorts::{ClassId, CohortId, Fit, SLOT_START},
    hosts::{Horizon, Host, HostId, Span},
};

/// Of equally preferred hosts that could be cleared, the cheapest of this many is taken.
const HOSTS_COMPARED: usize = 128;
/// Where quotas are short, this many different prices are tried.
const PRICES_TRIED: usize = 8;

/// Own and borrowed nodes fill first. A burst node is used only where waiting for those would mean
/// waiting for a job.
const STEPS: [(Step, &[Kind]); 6] = [
    (Step::By(Horizon::Now), &[Kind::Own, Kind::Borrowed]),
    (Step::By(Horizon::Soon), &[Kind::Own, Kind::Borrowed]),
    (Step::Backfill, &[Kind::Own, Kind::Borrowed, Kind::Burst]),
    (Step::By(Horizon::Now), &[Kind::Burst]),
    (Step::By(Horizon::Soon), &[Kind::Burst]),
    (Step::By(Horizon::Later), &[Kind::Own, Kind::Borrowed, Kind::Burst]),
];

#[derive(Clone, Copy, PartialEq)]
enum Step {
    By(Horizon),
    /// Room that is promised, but free until a drain ends.
    Backfill,
}

#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub cohort: CohortId,
    /// `None` for all of them.
    pub hosts: Option<&'a [HostId]>,
    pub latest: Horizon,
    /// Only the own and borrowed machines that rank it so.
    pub machine_rank: Option<Score>,
    /// The offered slots of this cohort may be taken.
    pub offers_of: Option<CohortId>,
    /// Only the hosts that should be clear within this time.
    pub within: Option<Duration>,
}

impl Search<'_> {
    pub fn everywhere(cohort: CohortId) -> Self {
        let latest = Horizon::Later;
        Self { cohort, hosts: None, latest, machine_rank: None, offers_of: None, within: None }
    }
}

pub struct Placement {
    /// `None` while it waits for a quota. The node is chosen when that is free.
    pub host: Option<HostId>,
    pub fit: Fit,
    pub horizon: Horizon,
    pub finish_by: Option<Timestamp>,
    pub clearing: Clearing,
}

#[derive(Clone, Copy)]
struct Candidate<'a> {
    id: HostId,
    host: &'a Host,
    fit: &'a Fit,
}

impl Ledger {
    pub(super) fn place(&self, search: &Search) -> Option<Placement> {
        let taker = Taker::new(self, search.cohort, search.offers_of)?;
        let is_sought = |fit: &Fit| {
            search
                .machine_rank
                .is_none_or(|rank| fit.machine_rank == rank && fit.kind != Kind::Burst)
        };
        let options = taker.demand.options(&self.clock).filter(|(_, fit)| is_sought(fit));
        let is_paid_for =
            |price: &Price| self.lacks(taker.cohort, price, Horizon::Now).next().is_none();
        let (affordable, mut dear): (Vec<_>, Vec<_>) =
            options.partition(|(_, fit)| is_paid_for(&fit.price));
        let find_host = |taker: &Taker, options: &[(ClassId, &Fit)], search: &Search| {
            let mut by_class = vec![None; taker.demand.fits.as_ref()?.width()];
            for (class, fit) in options {
                by_class[class.index()] = Some(*fit);
            }
            options.first().and_then(|_| self.find_host(taker, search, &by_class))
        };
        if let Some(placement) = find_host(&taker, &affordable, search) {
            return Some(placement);
        }
        // No quota is cleared for a job that would have no node.
        let anywhere = Search { hosts: None, latest: Horizon::Later, ..*search };
        dear.sort_by_key(|(_, fit)| &fit.price);
        let prices = dear.chunk_by(|a, b| a.1.price == b.1.price).take(PRICES_TRIED);
        let horizons =
            [Horizon::Soon, Horizon::Later].into_iter().filter(|it| *it <= search.latest);
        horizons.flat_map(|horizon| prices.clone().map(move |it| (horizon, it))).find_map(
            |(horizon, options)| {
                let (_, least) = options.iter().min_by_key(|(_, fit)| fit.machine_rank)?;
                let clearing = taker.clear_quotas(least, horizon)?;
                let fit = find_host(&taker.after(&clearing.victims), options, &anywhere)?.fit;
                Some(Placement { host: None, fit, horizon, finish_by: None, clearing })
            },
        )
    }

    fn find_host(
        &self,
        taker: &Taker,
        search: &Search,
        by_class: &[Option<&Fit>],
    ) -> Option<Placement> {
        let (fits, need) = (taker.demand.fits.as_ref()?, taker.demand.requests.bulk());
        let candidate = |id: HostId| {
            Some(Candidate {
                id,
                host: &self.hosts[id],
                fit: by_class[fits.class_of(id)?.index()]?,
            })
        };
        let has_room = |id: &HostId| self.glances[id.index()].may_soon_hold(need);
        let all = || self.hosts.places().map(|(id, _)| id);
        let roomy: Vec<_> = match search.hosts {
            Some(hosts) => hosts.iter().copied().filter(has_room).filter_map(candidate).collect(),
            None => all().filter(has_room).filter_map(candidate).collect(),
        };
        STEPS.into_iter().find_map(|(step, kinds)| match step {
            Step::By(horizon) if horizon > search.latest => None,
            Step::By(Horizon::Later) => {
                let takeable = taker.takeable();
                let may_hold = |id: &HostId| {
                    self.glances[id.index()].may_later_hold(need, takeable[id.index()])
                };
                let is_quick = |it: &Candidate| {
                    search.within.is_none_or(|time| {
                        let leaving =
                            it.host.slots.iter().filter(|it| it.is_busy() && !it.is_open());
                        leaving.map(|slot| self.time_to_leave(slot, None)).all(|it| it <= time)
                    })
                };
                let candidates = all().filter(may_hold).filter_map(candidate).filter(is_quick);
                let best = self.best(taker, step, candidates)?;
                search
                    .within
                    .is_none_or(|time| best.clearing.cost.ends_within(time))
                    .then_some(best)
            }
            _ => self.best(
                taker,
                step,
                roomy.iter().copied().filter(|it| kinds.contains(&it.fit.kind)),
            ),
        })
    }

    fn best<'a>(
        &self,
        taker: &Taker,
        step: Step,
        candidates: impl Iterator<Item = Candidate<'a>>,
    ) -> Option<Placement> {
        let packs = self.policy.as_ref()?.spec().placement == Style::Pack;
        let mut best: Option<((_, Cost, _, _), Candidate, Clearing)> = None;
        let mut compared = 0;
        for candidate @ Candidate { id, host, fit } in candidates {
            let has_failed = taker.demand.has_failed_on(&host.name);
            let preference = (has_failed, fit.kind == Kind::Burst, Reverse(fit.rank), fit.kind);
            // Spreading lets several kubelets start slots at once. Packing lets nodes empty.
            let free = self.glances[id.index()].free_millicpus;
            let fullness = if packs || fit.kind == Kind::Burst { free } else { -free };
            let stay = fit.vacate_at.unwrap_or(Timestamp::MAX);
            let key_at = |cost| (preference, cost, Reverse(stay), fullness);
            let is_hopeless = best.as_ref().is_some_and(|(best, ..)| {
                key_at(Cost::default()) >= *best
                    || (preference == best.0 && compared >= HOSTS_COMPARED)
            });
            if is_hopeless || host.is_being_probed() {
                continue;
            }
            let Some(clearing) = self.clear(taker, step, candidate) else { continue };
            compared += usize::from(!clearing.victims.is_empty());
            let key = key_at(clearing.cost);
            if best.as_ref().is_none_or(|(best, ..)| key < *best) {
                best = Some((key, candidate, clearing));
            }
        }
        let (_, Candidate { id, host, fit }, clearing) = best?;
        let (horizon, finish_by) = match step {
            Step::By(horizon) => (horizon, None),
            Step::Backfill => (Horizon::Now, host.drain_ends),
        };
        Some(Placement { host: Some(id), fit: fit.clone(), horizon, finish_by, clearing })
    }

    fn clear(
        &self,
        taker: &Taker,
        step: Step,
        Candidate { id, host, fit }: Candidate,
    ) -> Option<Clearing> {
        let demand = taker.demand;
        match step {
            Step::Backfill => {
                (demand.backlog.can_backfill(host.drain_ends?, SLOT_START, &self.clock)
                    && host.room.fits(&demand.requests, Span(Horizon::Now, Horizon::Soon)))
                .then(Clearing::default)
            }
            Step::By(horizon) if host.room.fits(&demand.requests, horizon.onwards()) => {
                Some(Clearing::default())
            }
            Step::By(Horizon::Now) => None,
            Step::By(horizon) => taker.clear_host(id, fit, horizon),
        }
    }
}
