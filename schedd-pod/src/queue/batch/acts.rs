//! What a user's hold, release, removal, retry or edit does to each job.

use std::{collections::BTreeMap, sync::Arc};

use kondor_protocol::v1::{ActRequest, Action, Amendment, Attribute, HoldCode, JobState};

use super::{
    Batch,
    reasons::{self, by_user, clip},
};
use crate::queue::{
    amendments::{self, Variant},
    job_ad::is_constant,
    records::{Event, EventKind, JobRecord, UnixMillis, Write},
    standing::{HoldKind, Standing},
};

impl Batch {
    /// Each of `jobs` is a part of a span or a failed job, and the action applies to it.
    pub fn act(&mut self, request: &ActRequest, jobs: Vec<JobRecord>, now: UnixMillis) {
        let event = event(request, now);
        let edit = request.amendment.clone().unwrap_or_default();
        let (mut edited, known_edits) = (BTreeMap::new(), self.record.edits.len());
        for JobRecord { indexes, mut standing } in jobs {
            // What becomes of these jobs from here on says nothing about where they failed.
            self.withdraw_from_streaks(&indexes);
            match request.action() {
                Action::Hold => self.hold(indexes, HoldKind::of(HoldCode::User), &event),
                Action::Release => self.release(indexes, &event),
                Action::Remove => self.remove(indexes, &event),
                Action::Retry => {
                    self.note(indexes.clone(), &event);
                    self.log(indexes.clone(), &event, HoldKind::NONE);
                    self.start_afresh(&mut standing, now);
                    self.keep(JobRecord { indexes, standing }, JobState::Failed, now);
                }
                Action::Edit => {
                    self.note(indexes.clone(), &event);
                    let earlier = standing.variant;
                    let variant =
                        *edited.entry(earlier).or_insert_with(|| self.amend(earlier, &edit));
                    if standing.state == JobState::Failed {
                        standing.variant = variant;
                        self.keep(JobRecord { indexes, standing }, JobState::Failed, now);
                    } else {
                        self.change(indexes, now, |job| job.variant = variant);
                    }
                }
            }
        }
        // The policy may now reach further, by way of the new attributes.
        let reads = |it: &Attribute| it.expression.parse().is_ok_and(|expr| !is_constant(&expr));
        if self.record.edits.len() > known_edits && edit.attributes.iter().any(reads) {
            self.learn_rules();
        }
        self.forget_unused_terms();
    }

    fn start_afresh(&self, job: &mut Standing, now: UnixMillis) {
        job.enter(JobState::Idle, Arc::default(), now);
        (job.failures, job.checkpoint_attempt) = (0, 0);
        if job.last_ran_by(self.progress.last_expiry) {
            job.outputs_attempt = 0;
        }
    }

    fn amend(&mut self, earlier: Variant, edit: &Amendment) -> Variant {
        let before = self.record.edit_of(earlier).cloned().unwrap_or_default();
        let merged = amendments::merge(before, edit);
        let edits = &mut self.record.edits;
        let place = edits.iter().position(|it| *it == merged).unwrap_or(edits.len());
        let (cluster, number) = (self.record.cluster, place as u32 + 1);
        if place == edits.len() {
            edits.push(merged.clone());
            self.writes.push(Write::Edit { cluster, number, amendment: Box::new(merged) });
        }
        let memory_step_bytes =
            if edit.memory_bytes.is_some() { 0 } else { earlier.memory_step_bytes };
        Variant { edit: number, memory_step_bytes, ..earlier }
    }

    pub fn is_first_failure(&self, index: u32) -> bool {
        self.progress.first_failure.starts_with(&reasons::failure(index, ""))
    }

    /// Names another job, as the one that failed first has been retried.
    pub fn replace_first_failure(&mut self, job: Option<&JobRecord>) {
        let text = job.map(|it| reasons::failure(it.indexes.start, &it.standing.detail));
        self.progress.first_failure = text.unwrap_or_default();
    }
}

fn event(request: &ActRequest, at: UnixMillis) -> Event {
    let ActRequest { user, reason, .. } = request;
    let (kind, detail) = match request.action() {
        Action::Hold => (EventKind::Held, by_user("held", user, reason)),
        Action::Remove => (EventKind::Removed, by_user("removed", user, reason)),
        Action::Release => (EventKind::Released, clip(reason).to_owned()),
        Action::Retry => (EventKind::Retried, clip(reason).to_owned()),
        Action::Edit => {
            let what = request.amendment.as_ref().map(amendments::describe).unwrap_or_default();
            let what = clip(&what).to_owned();
            let detail = if reason.is_empty() { what } else { format!("{what}: {}", clip(reason)) };
            (EventKind::Edited, detail)
        }
    };
    Event { at, kind, detail: detail.into(), user: clip(user).into() }
}
