//! A cohort's waiting jobs, as its schedd last counted them.

use std::{collections::BTreeSet, time::Duration};

use jiff::Timestamp;
use kondor_protocol::{
    NodeName,
    v1::{self, PriorityLevel},
};

use crate::ledger::clock::Clock;

/// About how long a new slot takes to start its first job.
pub const SLOT_START: Duration = Duration::from_secs(4);

#[derive(Default)]
pub struct Backlog {
    pub idle_jobs: u64,
    pub shortest_runtime: Duration,
    pub shortest_known_runtime: Option<Duration>,
    /// Those on which every one of the jobs has just failed.
    pub shunned_nodes: BTreeSet<NodeName>,
    priorities: Vec<PriorityLevel>,
    /// They lose nothing by being vacated.
    checkpoints: bool,
}

impl Backlog {
    pub fn new(checkpoints: bool) -> Self {
        Self { checkpoints, ..Self::default() }
    }

    pub fn update(&mut self, said: v1::Demand) {
        self.idle_jobs = said.idle_jobs;
        // The jobs that run keep the priority that they waited with.
        if said.idle_jobs > 0 {
            self.shortest_runtime = Duration::from_millis(said.shortest_runtime_millis);
            self.shortest_known_runtime =
                said.shortest_known_runtime_millis.map(Duration::from_millis);
            self.priorities = said.priorities;
            self.shunned_nodes = said.shunned_nodes.into_iter().map(Into::into).collect();
        }
    }

    /// That of the job which is next when so many have been served.
    pub fn priority_after(&self, mut served: u64) -> i32 {
        let is_next = |level: &&PriorityLevel| {
            served.checked_sub(level.idle_jobs).map(|rest| served = rest).is_none()
        };
        self.priorities.iter().find(is_next).or(self.priorities.last()).map_or(0, |it| it.priority)
    }

    /// Whether one of the jobs could end or make progress before it is told to stop, if it began after `delay`.
    pub fn can_finish(&self, vacate_at: Option<Timestamp>, delay: Duration, clock: &Clock) -> bool {
        let runtime = if self.checkpoints { Duration::ZERO } else { self.shortest_runtime };
        vacate_at.is_none_or(|end| ends_by(runtime, end, delay, clock))
    }

    /// Whether one of the jobs is known to be short enough for a gap.
    pub fn can_backfill(&self, end: Timestamp, delay: Duration, clock: &Clock) -> bool {
        self.shortest_known_runtime.is_some_and(|runtime| ends_by(runtime, end, delay, clock))
    }
}

fn ends_by(runtime: Duration, end: Timestamp, delay: Duration, clock: &Clock) -> bool {
    !clock.reached(clock.now + clock.until(end).saturating_sub(runtime.saturating_add(delay)))
}
