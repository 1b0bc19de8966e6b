//! Gives jobs back what a node's fault has cost them.

use std::ops::Range;

use kondor_protocol::{NodeName, v1::JobState};

use super::Batch;
use crate::queue::{
    amendments::Variant,
    black_holes::{Finding, Refund, Streaks},
    records::{Event, EventKind, JobRecord, UnixMillis},
    standing::{HoldKind, Standing},
};

impl Batch {
    pub fn next_trial(&self, variant: Variant) -> Option<u32> {
        let lane = self.lane(variant)?;
        self.streaks.trials().find(|index| lane.plain.contains(index))
    }

    pub fn examine(&mut self, suspect: &NodeName) -> Option<Finding> {
        let could_run = |index| self.jobs.get(index).is_some_and(|it| !it.is_in_slot());
        self.streaks.examine(suspect, could_run)
    }

    /// A job that a streak still has is held only if a failure held it.
    pub fn refund(&mut self, refunds: Vec<Refund>, why: &str, now: UnixMillis) {
        let event = Event::automatic(EventKind::Released, why, now);
        for Refund { index, failures, failed_as } in refunds {
            let indexes = index..index + 1;
            let repay = |job: &mut Standing| {
                job.failures = job.failures.saturating_sub(failures);
                if job.state == JobState::Held {
                    job.note_release(event.detail.clone());
                }
                if !job.is_in_slot() {
                    job.enter(JobState::Idle, event.detail.clone(), now);
                }
            };
            if let Some(mut standing) = failed_as {
                repay(&mut standing);
                self.log(indexes.clone(), &event, HoldKind::NONE);
                self.keep(JobRecord { indexes, standing }, JobState::Failed, now);
                continue;
            }
            if self.jobs.get(index).is_some_and(|it| it.state == JobState::Held) {
                self.note(indexes.clone(), &event);
                self.log(indexes.clone(), &event, HoldKind::NONE);
            }
            self.change(indexes, now, repay);
        }
        // The streaks keep only the beginning of the text.
        let first = if self.progress.failed == 0 { "" } else { self.streaks.first_failure() };
        if first.is_empty() || !self.progress.first_failure.starts_with(first) {
            self.progress.first_failure = first.to_owned();
        }
    }

    /// Jobs that share a record have never run, and those between them are not meant.
    pub(super) fn withdraw_from_streaks(&mut self, indexes: &Range<u32>) {
        if indexes.len() == 1 {
            self.streaks.withdraw(indexes);
        }
    }

    /// The failures so far become final.
    pub fn forget_streaks(&mut self) {
        self.streaks = Streaks::new(self.record.generation, &self.progress.first_failure);
    }
}
