//! How many placeholders each cohort should have in each burst group.

use std::collections::BTreeMap;

use super::{Counts, Prospect};
use crate::ledger::{
    Ledger,
    books::{Price, Quota},
    cohorts::{Cohort, CohortId, Demand},
    facts::QuotaFacts,
    policy::Policy,
};

/// What is left for the jobs that new nodes would run.
struct Headroom<'a> {
    ledger: &'a Ledger,
    /// To placeholders, and to the jobs that are gathering a quota.
    allotted: BTreeMap<Quota, i64>,
    /// By namespace.
    resource_quotas: BTreeMap<&'a str, Vec<QuotaFacts>>,
}

impl<'a> Headroom<'a> {
    fn new(ledger: &'a Ledger) -> Self {
        let mut headroom =
            Self { ledger, allotted: BTreeMap::new(), resource_quotas: BTreeMap::new() };
        for (name, quota) in &ledger.resource_quotas {
            headroom.resource_quotas.entry(&name.namespace).or_default().push(quota.clone());
        }
        for promise in ledger.promises.values().filter(|it| it.host.is_none()) {
            headroom.allot(&ledger.cohorts[promise.cohort], &promise.price);
        }
        headroom
    }

    fn allot(&mut self, cohort: &Cohort, price: &Price) {
        for (quota, amount) in cohort.quotas(price) {
            *self.allotted.entry(quota).or_default() += amount;
        }
    }

    /// Takes one slot's worth, if it is there. `pool` is the Pool's size with the group's first node.
    fn take(&mut self, cohort: &Cohort, demand: &Demand, price: &Price, pool: i64) -> bool {
        let has = |(quota, amount): (Quota, i64)| {
            let Some(capacity) = self.ledger.capacity(&quota) else { return true };
            let in_use = self.ledger.books.quotas.get(&quota).map_or(0, |gauge| gauge.in_use);
            let taken = in_use + self.allotted.get(&quota).unwrap_or(&0);
            // A part of the Pool is nothing until the first node has come.
            taken + amount <= capacity
                || (taken == 0 && self.ledger.ceiling_in(pool, &quota) >= Some(amount))
        };
        let quotas = self.resource_quotas.get_mut(demand.spec.namespace.as_str());
        let quotas = quotas.map(Vec::as_mut_slice).unwrap_or_default();
        let fits =
            cohort.quotas(price).all(has) && quotas.iter().all(|it| it.allows(1, &demand.charge));
        if fits {
            quotas.iter_mut().for_each(|quota| quota.charge(&demand.charge));
            self.allot(cohort, price);
        }
        fits
    }
}

impl Ledger {
    /// Groups are filled in their order, and the cohorts take turns.
    pub(super) fn allot(&self, policy: &Policy) -> Counts {
        let (mut counts, mut headroom) = (Counts::new(), None);
        let mut allotted = BTreeMap::<CohortId, u64>::new();
        for group in &policy.spec().node_groups {
            let Some(burst) = &group.burst else { continue };
            let Some(prospect) = Prospect::new(self, policy, group) else { continue };
            let headroom = headroom.get_or_insert_with(|| Headroom::new(self));
            let (pool, asking) = (prospect.size_of_pool(), self.burst.customers_of(&group.name));
            let askers = self.cohorts.iter().filter_map(|(id, cohort)| {
                let demand = cohort.waiting()?;
                let is_due = self.clock.reached(demand.unplaced_since? + burst.after.into());
                // A restart must not take back what was asked for, only to ask again.
                (is_due || asking.contains(&cohort.customer)).then_some(())?;
                let price = prospect.last_price(demand)?;
                Some((id, demand, price, self.most_to_ask_for(cohort, demand), 0))
            });
            let (mut askers, mut done): (Vec<_>, _) = (askers.collect(), Vec::new());
            while !askers.is_empty() {
                done.extend(askers.extract_if(.., |(id, demand, price, most, count)| {
                    let allotted = allotted.entry(*id).or_default();
                    let gets_one =
                        allotted < most && headroom.take(&self.cohorts[*id], demand, price, pool);
                    *allotted += u64::from(gets_one);
                    *count += u64::from(gets_one);
                    !gets_one
                }));
            }
            for (id, .., count) in done.into_iter().filter(|(.., count)| *count > 0) {
                counts.insert((self.cohorts[id].customer.clone(), group.name.clone()), count);
            }
        }
        counts
    }

    /// After a setback, a probe needs a node too. Other trouble may pass, so what was asked for stays.
    fn most_to_ask_for(&self, cohort: &Cohort, demand: &Demand) -> u64 {
        let most = match demand.setback {
            None => u64::MAX,
            Some(_) if demand.was_refused() => 1,
            Some(_) => self.burst.asked_for(&cohort.customer).count().max(1) as u64,
        };
        most.min(cohort.unplaced_jobs())
    }
}
