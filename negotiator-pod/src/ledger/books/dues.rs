//! What each account is due: how the Pool would be divided if every job could run on every node.

use std::{collections::BTreeMap, mem::replace};

use super::{Account, AccountId, Accounts};
use crate::ledger::{Ledger, hosts::Glance};

impl Ledger {
    pub(in crate::ledger) fn advance_usage(&mut self) {
        if let Some(policy) = &self.policy {
            self.books.accounts.advance(self.clock.now, policy.spec().fair_share.half_life.into());
        }
    }

    /// Floors and ceilings follow the nodes that are present.
    pub(in crate::ledger) fn work_out_dues(&mut self) {
        let sum =
            |part: fn(&Glance) -> i64| self.glances.iter().map(part).fold(0, i64::saturating_add);
        let (pool, usable) = (sum(|it| it.millicpus), sum(|it| it.usable_millicpus));
        let accounts = &mut self.books.accounts;
        let mut has_a_ceiling_moved = false;
        accounts.for_each(|it| {
            let ceiling = it.terms.ceiling.map(|ceiling| ceiling.millicores(pool));
            has_a_ceiling_moved |= replace(&mut it.ceiling, ceiling) != ceiling;
            let floor = it.terms.floor.map_or(0, |floor| floor.millicores(pool));
            it.floor = floor.min(it.ceiling.unwrap_or(floor));
            (it.idle_jobs, it.wanted, it.highest_priority, it.is_in_use) = (0, 0, None, false);
        });
        for (id, cohort) in self.cohorts.iter() {
            let has_ceiling = |id| accounts[id].ceiling.is_some();
            if has_a_ceiling_moved && (has_ceiling(cohort.namespace) || has_ceiling(cohort.owner)) {
                self.agenda.untold.insert(id);
            }
            let charge =
                cohort.waiting().and_then(|it| it.fits.as_ref()?.least_charge).unwrap_or_default();
            let jobs = cohort.idle_jobs().saturating_sub(cohort.vacant.len() as u64);
            let more = charge.saturating_mul(jobs.try_into().unwrap_or(i64::MAX));
            let owner = &mut accounts[cohort.owner];
            owner.wanted = owner.wanted.saturating_add(more).saturating_add(cohort.holdings.held);
            owner.idle_jobs = owner.idle_jobs.saturating_add(cohort.idle_jobs());
            owner.is_in_use = true;
            if cohort.idle_jobs() > 0 && cohort.holdings.claimed > 0 {
                owner.highest_priority = owner.highest_priority.max(Some(cohort.top_priority()));
            }
        }
        let mut owners = BTreeMap::<_, Vec<_>>::new();
        for (id, account) in accounts.iter() {
            account.parent.inspect(|namespace| owners.entry(*namespace).or_default().push(id));
        }
        for (namespace, owners) in &owners {
            let wanted = owners.iter().map(|id| most(&accounts[*id])).fold(0, i64::saturating_add);
            let idle_jobs =
                owners.iter().map(|id| accounts[*id].idle_jobs).fold(0, u64::saturating_add);
            let namespace = &mut accounts[*namespace];
            (namespace.wanted, namespace.idle_jobs, namespace.is_in_use) =
                (wanted, idle_jobs, true);
        }
        divide(usable, &Vec::from_iter(owners.keys().copied()), accounts);
        for (namespace, owners) in &owners {
            divide(accounts[*namespace].due, owners, accounts);
        }
        accounts.close_forgotten();
    }
}

fn most(account: &Account) -> i64 {
    account.wanted.min(account.ceiling.unwrap_or(i64::MAX))
}

/// Floors come first, and what one does not want goes to the others.
fn divide(whole: i64, among: &[AccountId], accounts: &mut Accounts) {
    let bounds = |id: &AccountId| {
        let account = &accounts[*id];
        let most = most(account).min(whole);
        (account.entitlement(), account.floor.min(most) as f64, most as f64)
    };
    let bounds: Vec<_> = among.iter().map(bounds).collect();
    let floors: f64 = bounds.iter().map(|(_, least, _)| least).sum();
    let shrink = (whole as f64 / floors.max(1.0)).min(1.0);
    let part = |level: f64, (entitlement, least, most): &(f64, f64, f64)| {
        (level * entitlement).min(*most).max(least * shrink)
    };
    let enough = bounds.iter().map(|(entitlement, _, most)| most / entitlement).fold(0.0, f64::max);
    // Numbers that are not negative sort as their bits do, so this ends within 64 steps.
    let (mut low, mut high) = (0, enough.to_bits() + 1);
    while high - low > 1 {
        let middle = low + (high - low) / 2;
        let sum: f64 = bounds.iter().map(|it| part(f64::from_bits(middle), it)).sum();
        *(if sum <= whole as f64 { &mut low } else { &mut high }) = middle;
    }
    for (id, bounds) in among.iter().zip(&bounds) {
        accounts[*id].due = part(f64::from_bits(low), bounds).round() as i64;
    }
}
