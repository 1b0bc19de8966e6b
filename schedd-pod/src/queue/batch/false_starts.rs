//! A command that can't be started holds a whole batch, without a try for each of its jobs.

use std::sync::Arc;

use kondor_protocol::v1::{HoldCode, JobState};

use super::Batch;
use crate::queue::{
    records::{Attempt, UnixMillis},
    standing::{HoldKind, Standing},
};

const CONVINCING_HOLDS: u32 = 50;

/// Jobs that were held one after another, for one reason.
pub struct FalseStarts {
    reason: Arc<str>,
    since: UnixMillis,
    count: u32,
}

impl Batch {
    /// For an attempt whose job has been given up, while none has succeeded.
    pub(super) fn count_false_start(&mut self, attempt: &Attempt, now: UnixMillis) -> Option<()> {
        let (earlier, kind) = (self.false_starts.take(), HoldKind::of(HoldCode::CannotStart));
        let job = self.jobs.get(attempt.id.index).filter(|it| {
            it.state == JobState::Held
                && it.hold == kind
                && attempt.generation == self.record.generation
        })?;
        let edit = job.variant.edit;
        let first = || FalseStarts { reason: job.detail.clone(), since: now, count: 0 };
        let mut run = earlier.filter(|it| it.reason == job.detail).unwrap_or_else(first);
        run.count += 1;
        if run.count < CONVINCING_HOLDS {
            self.false_starts = Some(run);
            return None;
        }
        // Such a job shows that the command does start, with some items or on some nodes.
        let has_run_throughout = |job: &Standing| {
            job.is_in_slot() && job.latest.as_ref().is_some_and(|it| it.started < run.since)
        };
        if !self.jobs.within(0..self.record.total).any(|(_, job)| has_run_throughout(job)) {
            self.hold_idle(|_, job| job.variant.edit == edit, kind, &run.reason, now);
        }
        Some(())
    }
}
