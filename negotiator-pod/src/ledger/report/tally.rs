//! The work that each group of nodes has given, and how much of it was lost to vacating.

use std::{collections::BTreeMap, time::Duration};

use kondor_crds::PoolStatus;
use kondor_protocol::v1::{GroupSummary, Loss};

use crate::ledger::{Moment, hosts::Glance};

/// Each duration is the time that one core would have taken.
#[derive(Default)]
struct Group {
    given: Duration,
    lost: Duration,
    busy_millicpus: u32,
}

#[derive(Default)]
pub struct Tally {
    groups: BTreeMap<String, Group>,
    counted_to: Moment,
}

impl Tally {
    /// The Pool's status is where the figures outlive a negotiator.
    pub fn resume(status: Option<&PoolStatus>, now: Moment) -> Self {
        let groups = status.iter().flat_map(|status| &status.groups).map(|group| {
            let given = Duration::from_secs(group.core_seconds_given);
            let lost = Duration::from_secs(group.core_seconds_lost);
            (group.name.clone(), Group { given, lost, busy_millicpus: 0 })
        });
        Self { groups: groups.collect(), counted_to: now }
    }

    /// Counts the time since the last call for the slots that were busy then.
    pub fn advance(&mut self, hosts: &[Glance], now: Moment) {
        let elapsed = now.0.saturating_sub(std::mem::replace(&mut self.counted_to, now).0);
        for group in self.groups.values_mut() {
            let work = elapsed.saturating_mul(std::mem::take(&mut group.busy_millicpus)) / 1000;
            group.given = group.given.saturating_add(work);
        }
        let mut busy = Vec::new();
        for host in hosts.iter().filter(|host| host.busy_millicpus > 0) {
            match busy.iter_mut().find(|(group, _)| *group == &host.group) {
                Some((_, millicpus)) => *millicpus = host.busy_millicpus.saturating_add(*millicpus),
                None => busy.push((&host.group, host.busy_millicpus)),
            }
        }
        for (group, millicpus) in busy {
            let Some(name) = group else { continue };
            self.groups.entry(name.to_string()).or_default().busy_millicpus =
                millicpus.try_into().unwrap_or(u32::MAX);
        }
    }

    pub fn note_loss(&mut self, loss: &Loss) {
        if let Some(group) = self.groups.get_mut(&loss.group) {
            group.lost = group.lost.saturating_add(Duration::from_millis(loss.core_millis));
        }
    }

    pub fn summaries(&self) -> impl Iterator<Item = (String, GroupSummary)> {
        self.groups.iter().map(|(name, group)| {
            let summary = GroupSummary {
                name: name.clone(),
                core_seconds_given: group.given.as_secs(),
                core_seconds_lost: group.lost.as_secs(),
                ..GroupSummary::default()
            };
            (name.clone(), summary)
        })
    }
}
