//! Every change to a job passes through here, which keeps the counts and the history true.

use std::{ops::Range, sync::Arc};

use kondor_protocol::v1::{HoldCode, JobState};

use super::{Batch, reasons, reviews::first_schedule};
use crate::queue::{
    amendments::Variant,
    records::{Event, EventKind, JobRecord, UnixMillis, Write},
    standing::{HoldKind, Standing},
};

const SUBMITTED_HELD: &str = "submitted on hold at user's request";

impl Event {
    /// One that is no user's doing.
    pub fn automatic(kind: EventKind, detail: impl Into<Arc<str>>, at: UnixMillis) -> Self {
        Self { at, kind, detail: detail.into(), user: Arc::default() }
    }

    pub(super) fn release_reason(&self) -> Arc<str> {
        reasons::by_user("released", &self.user, &self.detail).into()
    }
}

impl Batch {
    pub fn submit(&mut self, now: UnixMillis) {
        for template in self.record.template_ids() {
            let Some(indexes) = self.record.assignment().trim(template, 0..self.record.total)
            else {
                continue;
            };
            self.note(indexes.clone(), &Event::automatic(EventKind::Submitted, "", now));
            let mut standing =
                Standing { since: now, variant: Variant::of(template), ..Standing::default() };
            if self.record.template_of(template).starts_held {
                self.note(indexes.clone(), &Event::automatic(EventKind::Held, SUBMITTED_HELD, now));
                standing.enter_hold(HoldKind::of(HoldCode::Submitted), SUBMITTED_HELD.into(), now);
            }
            self.keep(JobRecord { indexes, standing }, JobState::Idle, now);
        }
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
    pub(super) fn keep(&mut self, mut job: JobRecord, before: JobState, now: UnixMillis) {
        if job.standing.state != before {
            self.settle_lingering(&mut job);
        }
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
        let schedule = first_schedule(self.rules(standing.variant.template), standing, now);
        self.jobs.put(job, schedule);
    }

    fn count(&mut self, job: &JobRecord, before: JobState, now: UnixMillis) {
        let (progress, jobs) = (&mut self.progress, self.record.assignment().count(&job.indexes));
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
        let template = self.record.assignment().template(indexes.start);
        match self.writes.last_mut() {
            Some(Write::Event(_, of, last, same))
                if *of == template && last.end == indexes.start && same == event =>
            {
                last.end = indexes.end;
            }
            _ => self.writes.push(Write::Event(
                self.record.cluster,
                template,
                indexes,
                event.clone(),
            )),
        }
    }

    /// The event's detail is the reason.
    pub(super) fn hold(&mut self, indexes: Range<u32>, kind: HoldKind, event: &Event) {
        self.withdraw_from_streaks(&indexes);
        self.note(indexes.clone(), event);
        self.log(indexes.clone(), event, kind);
        self.change(indexes, event.at, |job| job.enter_hold(kind, event.detail.clone(), event.at));
    }

    pub(super) fn remove(&mut self, indexes: Range<u32>, event: &Event) {
        self.withdraw_from_streaks(&indexes);
        self.note(indexes.clone(), event);
        self.log(indexes.clone(), event, HoldKind::NONE);
        let detail = event.detail.clone();
        self.change(indexes, event.at, |job| job.enter(JobState::Removed, detail, event.at));
    }

    pub(super) fn release(&mut self, indexes: Range<u32>, event: &Event) {
        self.note(indexes.clone(), event);
        self.log(indexes.clone(), event, HoldKind::NONE);
        self.change(indexes, event.at, |job| {
            job.note_release(event.release_reason());
            job.enter(JobState::Idle, Arc::default(), event.at);
        });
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
