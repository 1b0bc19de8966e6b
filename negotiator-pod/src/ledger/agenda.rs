//! What has to be looked at again, and when.

use std::collections::{BTreeMap, BTreeSet};

use super::{Moment, clock::Clock, cohorts::CohortId, hosts::HostId};

#[derive(Default)]
pub struct Agenda {
    pub hosts: BTreeSet<HostId>,
    pub cohorts: BTreeSet<CohortId>,
    /// Reviewed, and not yet offered to the jobs that wait.
    pub unoffered: BTreeSet<HostId>,
    /// They have room that is kept for a cohort which awaits its image. Each pass tries them again.
    pub deferred: BTreeSet<HostId>,
    /// Their reason for waiting may have changed.
    pub untold: BTreeSet<CohortId>,
    /// When the clock alone will change something about a host.
    pub reviews: Timers,
    /// When its startd will count as silent. Each heartbeat puts that off, and costs no review.
    pub silences: Timers,
}

/// At most one for each host.
#[derive(Default)]
pub struct Timers {
    by_time: BTreeSet<(Moment, HostId)>,
    by_host: BTreeMap<HostId, Moment>,
}

impl Timers {
    pub fn set(&mut self, host: HostId, due: Option<Moment>) {
        let before = match due {
            Some(due) => self.by_host.insert(host, due),
            None => self.by_host.remove(&host),
        };
        if let Some(before) = before {
            self.by_time.remove(&(before, host));
        }
        self.by_time.extend(due.map(|due| (due, host)));
    }

    pub fn next(&self) -> Option<Moment> {
        self.by_time.first().map(|(due, _)| *due)
    }

    pub fn pop_due(&mut self, clock: &Clock) -> Option<HostId> {
        let (_, host) = *self.by_time.first().filter(|(due, _)| *due <= clock.now)?;
        self.set(host, None);
        Some(host)
    }
}
