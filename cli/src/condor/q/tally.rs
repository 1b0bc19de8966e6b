//! Counts of the jobs in the queue.

use std::{fmt, iter::Sum, ops::AddAssign};

use kondor_crds::queue::ClusterSummary;

use crate::condor::print::jobs;

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub completed: u64,
    pub idle: u64,
    pub running: u64,
    pub held: u64,
}

impl Tally {
    pub fn of(cluster: &ClusterSummary) -> Self {
        let counts = &cluster.counts;
        let [completed, idle, running, held] =
            [cluster.lingering, counts.idle, counts.running, counts.held].map(u64::from);
        Self { completed, idle, running, held }
    }

    pub fn count(&mut self, status: i64) {
        match status {
            jobs::IDLE => self.idle += 1,
            jobs::RUNNING => self.running += 1,
            jobs::HELD => self.held += 1,
            _ => self.completed += 1,
        }
    }

    pub fn jobs(self) -> u64 {
        self.completed + self.idle + self.running + self.held
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.completed += other.completed;
        self.idle += other.idle;
        self.running += other.running;
        self.held += other.held;
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        let mut sum = Self::default();
        tallies.for_each(|tally| sum += tally);
        sum
    }
}

/// A removed job leaves the queue at once, and a suspended one counts as running.
impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { completed, idle, running, held } = self;
        write!(
            formatter,
            "{} jobs; {completed} completed, 0 removed, {idle} idle, {running} running, \
             {held} held, 0 suspended",
            self.jobs()
        )
    }
}
