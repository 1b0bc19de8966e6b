//! Every change to a job passes through here, which keeps the counts and the history true.

use std::{ops::Range, sync::Arc};

use kondor_protocol::v1::JobState;

use super::{Batch, reasons, reviews::first_schedule};
use crate::queue::{
    records::{Event, EventKind, JobRecord, UnixMillis, Write},
    standing::{HoldKind, Standing},
};

impl Event {
    /// One that is no user's doing.
    pub fn automatic(kind: EventKind, detail: impl Into<Arc<str>>, at: UnixMillis) -> Self {
        Self { at, kind, detail: detail.into(), user: Arc::default() }
    }
}

impl Batch {
    pub fn submit(&mut self, now: UnixMillis) {
        let indexes = 0..self.record.total;
        self.note(indexes.clone(), &Event::automatic(EventKind::Submitted, "", now));
        let standing = Standing { since: now, ..Standing::default() };
        self.keep(JobRecord { indexes, standing }, JobState::Idle, now);
    }

    /// The jobs lie in one span.
    pub(super) fn change(
        &mut self,
        indexes: Range<u32>,
        now: UnixMillis,
        change: impl FnOnce(&mut Standing),
    ) {
        let Some(mut standing) = self.jobs.take(&indexes) else { return };
        let before = standing.state;
        change(&mut standing);
        self.keep(JobRecord { indexes, standing }, before, now);
    }

    /// Takes in jobs that were in state `before`, and are not among `self.jobs`.
    pub(super) fn keep(&mut self, job: JobRecord, before: JobState, now: UnixMillis) {
        let JobRecord { indexes, standing } = &job;
        if standing.state != before {
            self.count(&job, before, now);
            if before == JobState::Running && standing.is_in_slot() {
                self.called_off.insert(indexes.start);
            }
        }
        if standing.has_ended() && !standing.is_in_slot() {
            return self.jobs.end(job);
        }
        self.learn_terms(standing.variant);
        let schedule = first_schedule(self.rules.as_ref(), standing, now);
        self.jobs.put(job, schedule);
    }

    fn count(&mut self, job: &JobRecord, before: JobState, now: UnixMillis) {
        let (progress, jobs) = (&mut self.progress, job.indexes.len() as u32);
        if before == JobState::Failed {
            progress.failed -= jobs;
        }
        match job.standing.state {
            JobState::Succeeded => progress.succeeded += jobs,
            JobState::Removed => progress.removed += jobs,
            JobState::Failed => {
                if progress.failed == 0 {
                    progress.first_failure =
                        reasons::failure(job.indexes.start, &job.standing.detail);
                }
                progress.failed += jobs;
            }
            JobState::Idle | JobState::Running | JobState::Held => {}
        }
        self.progress.ended = self.is_finished().then_some(now);
        self.progress.is_expired = false;
    }

    pub(super) fn note(&mut self, indexes: Range<u32>, event: &Event) {
        match self.writes.last_mut() {
            Some(Write::Event(_, last, same)) if last.end == indexes.start && same == event => {
                last.end = indexes.end;
            }
            _ => self.writes.push(Write::Event(self.record.cluster, indexes, event.clone())),
        }
    }

    /// The event's detail is the reason.
    pub(super) fn hold(&mut self, indexes: Range<u32>, kind: HoldKind, event: &Event) {
        self.streaks.withdraw(&indexes);
        self.note(indexes.clone(), event);
        self.change(indexes, event.at, |job| job.enter_hold(kind, event.detail.clone(), event.at));
    }

    pub(super) fn remove(&mut self, indexes: Range<u32>, event: &Event) {
        self.streaks.withdraw(&indexes);
        self.note(indexes.clone(), event);
        let detail = event.detail.clone();
        self.change(indexes, event.at, |job| job.enter(JobState::Removed, detail, event.at));
    }

    pub(super) fn release(&mut self, indexes: Range<u32>, event: &Event) {
        self.note(indexes.clone(), event);
        self.change(indexes, event.at, |job| job.enter(JobState::Idle, Arc::default(), event.at));
    }

    pub fn hold_idle(
        &mut self,
        is_chosen: impl Fn(&Self, &Standing) -> bool,
        kind: HoldKind,
        reason: &str,
        now: UnixMillis,
    ) {
        let event = Event::automatic(EventKind::Held, reasons::clip(reason), now);
        let chosen: Vec<_> = (self.jobs.within(0..self.record.total))
            .filter(|(_, job)| job.state == JobState::Idle && is_chosen(self, job))
            .map(|(indexes, _)| indexes)
            .collect();
        chosen.into_iter().for_each(|indexes| self.hold(indexes, kind, &event));
    }

    /// When its logs and files go, if nothing happens until then.
    pub fn expires_at(&self, keep_millis: u64) -> Option<UnixMillis> {
        let is_due = !self.progress.is_expired && self.jobs.tally().in_slots == 0;
        self.progress.ended.filter(|_| is_due).map(|ended| ended.after(keep_millis))
    }

    pub fn expire(&mut self, now: UnixMillis) {
        (self.progress.is_expired, self.progress.last_expiry) = (true, Some(now));
        self.set_pins(Default::default());
        self.writes.push(Write::Expiry(self.record.cluster, now));
    }
}
