//! What a user can act on, or wait for.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use kondor_crds::NodeGroup;
use kondor_protocol::v1::Note;

use super::{cores, count, explain::Finding, obstacles};
use crate::{
    ledger::{
        Ledger,
        books::{AccountId, Quota},
        burst::Prospect,
        cohorts::{Cohort, CohortId, Demand, Misfit},
        hosts::Horizon,
    },
    resources::{CPU, DISK, MEMORY, PODS},
};

/// Of any one kind: holders, quotas, drains or slips.
const MOST_NAMED: usize = 5;

impl Ledger {
    pub(super) fn notes(&self, id: CohortId, findings: &[Finding]) -> Vec<Note> {
        let cohort = &self.cohorts[id];
        let Some(demand) = cohort.waiting() else { return Vec::new() };
        let mut notes = Vec::new();
        let mut add = |topic: &str, texts: Vec<String>| {
            notes.extend(
                texts.into_iter().take(MOST_NAMED).map(|text| Note { topic: topic.into(), text }),
            );
        };
        let slips = self.slips(demand).into_iter().chain(self.slips_in_labels(demand));
        add("Spelling", slips.map(|slip| slip.to_string()).collect());
        add("Size", largest_request(demand, findings).into_iter().collect());
        add(
            "Slot",
            self.trouble(cohort).map(|it| obstacles::explain(it).message).into_iter().collect(),
        );
        let (limits, caps): (Vec<_>, Vec<_>) = self
            .quotas_in_play(cohort, demand)
            .into_iter()
            .partition(|(it, _)| matches!(it, Quota::Limit(_)));
        add("Limit", limits.iter().map(|(quota, amount)| self.use_of(quota, *amount)).collect());
        add("Cap", caps.iter().map(|(quota, amount)| self.use_of(quota, *amount)).collect());
        add("Window", next_window(findings).into_iter().collect());
        add("Drain", self.drains(id));
        add("Burst", self.bursts(cohort, demand));
        if findings.iter().any(|(_, misfits)| misfits.is_empty()) {
            let mut shares =
                [cohort.namespace, cohort.owner].map(|id| self.place_in_share(id)).to_vec();
            shares.extend(self.higher_priorities(cohort));
            add("Share", shares);
        }
        notes
    }

    /// Its limits, and the caps that it has run into, with what one job takes of each.
    fn quotas_in_play(&self, cohort: &Cohort, demand: &Demand) -> BTreeMap<Quota, i64> {
        let stated = demand.spec.job.concurrency_limits.iter();
        let mut quotas: BTreeMap<_, _> = stated
            .map(|(name, units)| (Quota::Limit(name.as_str().into()), i64::from(*units)))
            .collect();
        for (_, fit) in demand.options(&self.clock) {
            quotas
                .extend(cohort.quotas(&fit.price).filter(|(it, _)| matches!(it, Quota::Limit(_))));
            quotas.extend(self.lacks(cohort, &fit.price, Horizon::Now));
        }
        quotas
    }

    fn use_of(&self, quota: &Quota, amount: i64) -> String {
        let show = |amount: i64| {
            if let Quota::Ceiling(_) = quota { cores(amount) } else { amount.to_string() }
        };
        let gauge = self.books.quotas.get(quota);
        let in_use = gauge.map_or(0, |gauge| gauge.in_use);
        let mut text = format!(
            "a job takes {} of {}, and slots hold {}",
            show(amount),
            self.name(quota),
            show(in_use)
        );
        let mut owners = BTreeMap::<AccountId, i64>::new();
        for (id, held) in gauge.iter().flat_map(|gauge| &gauge.holders) {
            let holder = &self.cohorts[*id];
            let promised: i64 =
                self.promises_to(*id).map(|(_, it)| holder.amount_of(quota, &it.price)).sum();
            *owners.entry(holder.owner).or_default() += held - promised;
        }
        let mut owners: Vec<_> = owners.into_iter().filter(|(_, held)| *held > 0).collect();
        owners.sort_by_key(|(_, held)| Reverse(*held));
        for (place, (owner, held)) in owners.iter().take(MOST_NAMED).enumerate() {
            let lead = if place == 0 { ":" } else { "," };
            text += &format!("{lead} {} for {}", show(*held), self.books.accounts[*owner].name);
        }
        if owners.len() > MOST_NAMED {
            text += &format!(
                ", and the rest for {}",
                count((owners.len() - MOST_NAMED) as u64, "other owner")
            );
        }
        text
    }

    fn drains(&self, id: CohortId) -> Vec<String> {
        let waiting = self.promises_to(id).filter(|(_, promise)| promise.horizon == Horizon::Later);
        let hosts: BTreeSet<_> = waiting.filter_map(|(_, promise)| promise.host).collect();
        let drain = |id| {
            let host = &self.hosts[id];
            let jobs = host.slots.iter().filter(|slot| slot.is_busy() && !slot.is_open()).count();
            let end = host.drain_ends.map(|end| format!(", at about {end:.0}")).unwrap_or_default();
            format!(
                "room on node {} is kept for it, and is free after {} in recalled slots{end}",
                host.name,
                count(jobs as u64, "job")
            )
        };
        hosts.into_iter().map(drain).collect()
    }

    fn bursts(&self, cohort: &Cohort, demand: &Demand) -> Vec<String> {
        let (Some(policy), Some(since)) = (&self.policy, demand.unplaced_since) else {
            return Vec::new();
        };
        let burst = |group: &NodeGroup| {
            let (name, prospect) = (&group.name, Prospect::new(self, policy, group)?);
            let due = self.clock.time_of(since + group.burst.as_ref()?.after.into());
            let asked =
                self.burst.asked_for(&cohort.customer).filter(|it| it == name).count() as u64;
            Some(match (prospect.price(demand), due) {
                (Err(misfit), _) => format!(
                    "group {name} is not asked for nodes: they would be ruled out as {misfit}"
                ),
                (Ok(_), _) if asked > 0 => {
                    format!("group {name} is asked for room for {}", count(asked, "job"))
                }
                (Ok(_), Some(due)) => format!("group {name} will be asked for nodes at {due}"),
                (Ok(_), None) => format!(
                    "group {name} is not asked for nodes: its maxSlots, a limit, a cap or a quota leaves no room"
                ),
            })
        };
        policy.spec().node_groups.iter().filter_map(burst).collect()
    }

    fn place_in_share(&self, id: AccountId) -> String {
        let account = &self.books.accounts[id];
        let rivals = self
            .books
            .accounts
            .iter()
            .filter(|(_, it)| it.parent == account.parent && it.idle_jobs > 0);
        let rivals: Vec<_> = rivals.map(|(id, it)| (it.place_in_line(), id)).collect();
        let ahead = rivals.iter().filter(|it| **it < (account.place_in_line(), id)).count();
        format!(
            "{} is number {} of {} with jobs waiting; it holds {} and is due {}, with weight {} and a usage of {}",
            account.name,
            ahead + 1,
            rivals.len().max(1),
            cores(account.holdings.held),
            cores(account.due),
            account.terms.weight,
            cores(account.usage as i64),
        )
    }

    fn higher_priorities(&self, cohort: &Cohort) -> Option<String> {
        let own = self
            .cohorts
            .iter()
            .map(|(_, it)| it)
            .filter(|it| it.owner == cohort.owner && it.idle_jobs() > 0);
        let highest =
            own.map(Cohort::top_priority).max().filter(|it| *it > cohort.top_priority())?;
        Some(format!(
            "other jobs of its owner go first: they have priority {highest}, and it has {}",
            cohort.top_priority()
        ))
    }
}

/// On the machines that nothing but their size rules out, if that leaves none.
fn largest_request(demand: &Demand, findings: &[Finding]) -> Option<String> {
    let is_size = |it: &Misfit| matches!(it, Misfit::Insufficient(_));
    let small = findings.iter().filter(|(_, misfits)| misfits.iter().all(is_size));
    let asked = || demand.requests.amounts().filter(|(name, _)| *name != PODS);
    // The one that comes nearest in the resource that it lacks most.
    let (machine, misfits) = small.max_by_key(|(machine, _)| {
        asked()
            .map(|(name, amount)| {
                i128::from(machine.capacity.get(name)) * 1000 / i128::from(amount)
            })
            .min()
    })?;
    misfits.first()?;
    let list = |amounts: &mut dyn Iterator<Item = (&str, i64)>| {
        amounts.map(quantity).collect::<Vec<_>>().join(", ")
    };
    Some(format!(
        "it requests {}; the largest request that would fit is {}, on node {}",
        list(&mut asked()),
        list(&mut asked().map(|(name, _)| (name, machine.capacity.get(name).max(0)))),
        machine.name,
    ))
}

/// As a manifest would give it, rounded down.
fn quantity((name, amount): (&str, i64)) -> String {
    match name {
        CPU => format!("{name} {}", amount as f64 / 1000.0),
        MEMORY | DISK if amount >= 1 << 20 => format!("{name} {}Mi", amount >> 20),
        _ => format!("{name} {amount}"),
    }
}

/// Of the closed machines that nothing lasting rules out.
fn next_window(findings: &[Finding]) -> Option<String> {
    let may_pass = |it: &Misfit| {
        matches!(
            it,
            Misfit::NotLent(_)
                | Misfit::Start(..)
                | Misfit::Preempt(_)
                | Misfit::Taint(_)
                | Misfit::Cordoned
        )
    };
    let closed = findings.iter().filter(|(_, misfits)| misfits.iter().all(may_pass));
    let openings: Vec<_> = closed
        .filter_map(|(machine, misfits)| match misfits.first()? {
            Misfit::NotLent(opening) => Some(((*opening)?, &machine.group.name)),
            _ => None,
        })
        .collect();
    let next @ (time, group) = openings.iter().min()?;
    let nodes = openings.iter().filter(|it| *it == next).count();
    Some(format!(
        "the next window opens at {time:.0}, on {} of group {group}",
        count(nodes as u64, "node")
    ))
}
