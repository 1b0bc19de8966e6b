//! How many placeholders each demand should have in each burst group.

use std::collections::BTreeMap;

use kondor_crds::{NodeGroup, PoolSpec};

use super::Counts;
use crate::{
    ledger::{
        Ledger,
        demand::Demand,
        eligibility::could_be_in,
        facts::{Customer, QuotaFacts},
        matching::Unplaced,
    },
    resources::Resources,
};

/// What is left for the jobs that new nodes would run.
struct Headroom<'a> {
    units: Resources,
    /// By namespace.
    quotas: BTreeMap<&'a str, Vec<QuotaFacts>>,
}

impl Headroom<'_> {
    /// Takes one slot's worth, if it is there.
    fn take(&mut self, demand: &Demand) -> bool {
        let quotas = self.quotas.get_mut(demand.spec.namespace.as_str());
        let quotas = quotas.map(Vec::as_mut_slice).unwrap_or_default();
        let fits =
            self.units.covers(&demand.units) && quotas.iter().all(|it| it.allows(&demand.charge));
        if fits {
            self.units -= &demand.units;
            quotas.iter_mut().for_each(|quota| quota.charge(&demand.charge));
        }
        fits
    }
}

impl Ledger {
    /// Groups are filled in their order, and the demands take turns.
    pub(super) fn allot(&self, pool: &PoolSpec, unplaced: &Unplaced) -> Counts {
        let mut headroom = Headroom { units: self.limit_capacities(pool), quotas: BTreeMap::new() };
        headroom.units -= &self.units_in_use();
        for (name, quota) in &self.quotas {
            headroom.quotas.entry(&name.namespace).or_default().push(quota.clone());
        }
        let mut jobs = unplaced.jobs.clone();
        for (customer, jobs) in &mut jobs {
            *jobs = self.most_after_setback(customer).unwrap_or(*jobs).min(*jobs);
        }
        let mut counts = Counts::new();
        for group in &pool.node_groups {
            let Some(burst) = &group.burst else { continue };
            let mut room = u64::from(burst.max_slots).saturating_sub(self.slots_in(&group.name));
            let mut askers: Vec<_> =
                self.demands.iter().filter(|(key, it)| self.may_ask(key, it, group)).collect();
            while room > 0 && !askers.is_empty() {
                askers.retain(|(customer, demand)| {
                    let jobs = jobs.get_mut(*customer).filter(|jobs| **jobs > 0 && room > 0);
                    let Some(jobs) = jobs.filter(|_| headroom.take(demand)) else { return false };
                    (*jobs, room) = (*jobs - 1, room - 1);
                    *counts.entry(((*customer).clone(), group.name.clone())).or_default() += 1;
                    true
                });
            }
        }
        counts
    }

    /// A probe needs a node too. Other trouble may pass, so what was asked for stays.
    fn most_after_setback(&self, customer: &Customer) -> Option<u64> {
        let demand = self.demands.get(customer).filter(|it| it.setback.is_some())?;
        let asked = self
            .placeholders
            .values()
            .filter(|it| it.is_asking() && it.facts.customer == *customer);
        Some(if demand.was_refused() { 1 } else { asked.count().max(1) as u64 })
    }

    fn may_ask(&self, customer: &Customer, demand: &Demand, group: &NodeGroup) -> bool {
        let (Some(burst), Some(since)) = (&group.burst, demand.unplaced_since) else {
            return false;
        };
        // A restart must not take back what was asked for, only to ask again.
        let has_asked = || {
            let mut placeholders = self.placeholders.values().map(|it| &it.facts);
            placeholders.any(|it| it.customer == *customer && it.group == group.name)
        };
        let pool = self.pool.as_ref().and_then(|it| it.object.metadata.name.as_deref());
        pool.is_some_and(|pool| could_be_in(demand, pool, group))
            && self.volume_affinities(&demand.spec).is_ok()
            && (self.clock.reached(since + burst.after.into()) || has_asked())
    }

    fn slots_in(&self, group: &str) -> u64 {
        let live = self.slots.values().filter(|slot| !slot.has_ended());
        live.filter(|slot| slot.place.as_ref().is_some_and(|it| it.group == group)).count() as u64
    }
}
