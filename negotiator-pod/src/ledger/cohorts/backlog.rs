//! A cohort's waiting jobs, as its schedd last counted them.

use std::time::Duration;

use jiff::Timestamp;
use kondor_protocol::v1::{self, PriorityLevel};

use crate::ledger::clock::Clock;

/// About how long a new slot takes to start its first job.
pub const SLOT_START: Duration = Duration::from_secs(4);

#[derive(Default)]
pub struct Backlog {
    pub idle_jobs: u64,
    pub shortest_runtime: Duration,
    pub shortest_known_runtime: Option<Duration>,
    priorities: Vec<PriorityLevel>,
}

impl Backlog {
    pub fn update(&mut self, said: v1::Demand) {
        self.idle_jobs = said.idle_jobs;
        // The jobs that run keep the priority that they waited with.
        if said.idle_jobs > 0 {
            self.shortest_runtime = Duration::from_millis(said.shortest_runtime_millis);
            self.shortest_known_runtime =
                said.shortest_known_runtime_millis.map(Duration::from_millis);
            self.priorities = said.priorities;
        }
    }

    /// That of the job which is next when so many have been served.
    pub fn priority_after(&self, mut served: u64) -> i32 {
        let is_next = |level: &&PriorityLevel| {
            served.checked_sub(level.idle_jobs).map(|rest| served = rest).is_none()
        };
        self.priorities.iter().find(is_next).or(self.priorities.last()).map_or(0, |it| it.priority)
    }

    /// Whether one of the jobs could end before it would be told to stop, if it began after `delay`.
    pub fn can_finish(&self, vacate_at: Option<Timestamp>, delay: Duration, clock: &Clock) -> bool {
        vacate_at.is_none_or(|end| ends_by(self.shortest_runtime, end, delay, clock))
    }

    /// Whether one of the jobs is known to be short enough for a gap.
    pub fn can_backfill(&self, end: Timestamp, delay: Duration, clock: &Clock) -> bool {
        self.shortest_known_runtime.is_some_and(|runtime| ends_by(runtime, end, delay, clock))
    }
}

fn ends_by(runtime: Duration, end: Timestamp, delay: Duration, clock: &Clock) -> bool {
    !clock.reached(clock.now + clock.until(end).saturating_sub(runtime.saturating_add(delay)))
}
