//! Users hold, release, remove, retry and edit jobs.
//!
//! An act goes through its jobs in steps, each a commit of its own, so that one which touches very
//! many records holds up no other batch.

use std::{
    collections::{BTreeMap, VecDeque},
    ops::Range,
};

use kondor_protocol::v1::{ActReply, ActRequest, Action, Amendment, JobState};
use prost::Message;

use super::{
    Queue,
    assignment::TemplateId,
    records::{ClusterId, JobRecord},
};

/// The most ranges, and the most records, in one step.
pub const STEP_SIZE: usize = 2000;
/// An edit can at most double them.
const MAX_DISTINCT_EDITS: usize = 1000;
pub(super) const MAX_EDIT_BYTES: usize = 16 << 10;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ActError {
    #[error("the batch is not in the queue")]
    NoSuchBatch,
    #[error("this schedd does not know the action")]
    UnknownAction,
    #[error("the edit changes nothing: give an image, a request, a priority or an attribute")]
    EmptyEdit,
    #[error("the job's edits would take more than {MAX_EDIT_BYTES} bytes")]
    EditTooLarge,
    #[error(
        "the batch's jobs have been edited in {MAX_DISTINCT_EDITS} different ways, which is the \
         most; edit the JobBatch's spec.job instead"
    )]
    TooManyEdits,
}

pub struct Act {
    pub cluster: ClusterId,
    request: ActRequest,
    /// The chosen jobs that no step has reached.
    remaining: VecDeque<Range<u32>>,
    /// How far each template's jobs have been dealt with. A record is never cut at a step's end, so
    /// this can be further.
    reached: BTreeMap<TemplateId, u32>,
    chosen: u32,
    changed: u32,
}

/// The failed jobs in a step's ranges, which only the store has.
pub struct Failures {
    /// By rising index.
    pub jobs: Vec<JobRecord>,
    /// Those from this index on were not looked for.
    pub end: u32,
    /// For a retry: a failed job that is not among them, if the batch has one.
    pub other: Option<JobRecord>,
}

impl Act {
    /// `chosen` rises, and has no overlap and no empty range.
    pub fn new(cluster: ClusterId, request: ActRequest, chosen: Vec<Range<u32>>) -> Self {
        let count = chosen.iter().map(|it| it.len() as u32).sum();
        Self {
            cluster,
            request,
            remaining: chosen.into(),
            reached: BTreeMap::new(),
            chosen: count,
            changed: 0,
        }
    }

    /// `None` until the last step.
    pub fn reply(&self) -> Option<ActReply> {
        let reply = ActReply { changed: self.changed, skipped: self.chosen - self.changed };
        self.remaining.is_empty().then_some(reply)
    }

    pub fn next_ranges(&self) -> impl Iterator<Item = Range<u32>> {
        self.remaining.iter().take(STEP_SIZE).cloned()
    }

    pub fn is_retry(&self) -> bool {
        self.request.action() == Action::Retry
    }

    pub fn applies_to(&self, state: JobState) -> bool {
        use JobState::{Failed, Held, Idle, Running};
        let states = &self.request.states;
        (states.is_empty() || states.contains(&state.into()))
            && match self.request.action() {
                Action::Hold => matches!(state, Idle | Running),
                Action::Release => state == Held,
                Action::Remove => matches!(state, Idle | Running | Held),
                Action::Retry => state == Failed,
                Action::Edit => matches!(state, Idle | Running | Held | Failed),
            }
    }

    fn dismisses(&self) -> bool {
        let has_completed = |state| matches!(state, JobState::Succeeded | JobState::Failed);
        self.request.action() == Action::Remove
            && (self.request.states.is_empty() || self.request.states().any(has_completed))
    }

    fn is_ahead(&self, job: &JobRecord) -> bool {
        self.reached.get(&job.standing.variant.template).is_none_or(|it| *it <= job.indexes.start)
    }

    fn check(&self, edits: &[Amendment]) -> Result<(), ActError> {
        let action = Action::try_from(self.request.action).map_err(|_| ActError::UnknownAction)?;
        if action != Action::Edit || self.changed > 0 {
            return Ok(());
        }
        let bytes = self.request.amendment.as_ref().map_or(0, Message::encoded_len);
        let largest = edits.iter().map(Message::encoded_len).max().unwrap_or(0);
        match bytes {
            0 => Err(ActError::EmptyEdit),
            _ if bytes + largest > MAX_EDIT_BYTES => Err(ActError::EditTooLarge),
            _ if edits.len() >= MAX_DISTINCT_EDITS => Err(ActError::TooManyEdits),
            _ => Ok(()),
        }
    }

    fn advance_to(&mut self, index: u32) {
        while self.remaining.pop_front_if(|range| range.end <= index).is_some() {}
        if let Some(range) = self.remaining.front_mut() {
            range.start = range.start.max(index);
        }
    }
}

impl Queue {
    /// Takes one step. If the act applies to failed jobs, `failures` must have been read after all
    /// earlier writes were stored.
    pub fn act(&mut self, act: &mut Act, failures: Failures) -> Result<(), ActError> {
        let batch = self.batches.get_mut(&act.cluster).ok_or(ActError::NoSuchBatch)?;
        act.check(&batch.record.edits)?;
        let is_retry = act.is_retry();
        let live: Vec<_> = (act.next_ranges().filter(|_| !is_retry))
            .flat_map(|range| batch.jobs.within(range))
            .map(|(indexes, job)| JobRecord { indexes, standing: job.clone() })
            .filter(|job| act.is_ahead(job))
            .take(STEP_SIZE)
            .collect();
        let lingering: Vec<_> = batch
            .lingering_in(act.next_ranges().filter(|_| act.dismisses()))
            .take(STEP_SIZE)
            .collect();
        let Some(last) = act.next_ranges().last() else { return Ok(()) };
        let last_live = live.get(STEP_SIZE - 1).map(|job| job.indexes.start);
        let cuts = last_live.into_iter().chain(lingering.get(STEP_SIZE - 1).copied());
        let end = cuts.map(|last| last + 1).fold(last.end.min(failures.end), u32::min);
        let mut jobs: Vec<_> = (live.into_iter().chain(failures.jobs))
            .filter(|job| job.indexes.start < end && act.is_ahead(job))
            .collect();
        jobs.sort_by_key(|job| job.indexes.start);
        act.reached.extend(jobs.iter().map(|job| (job.standing.variant.template, job.indexes.end)));
        jobs.retain(|job| act.applies_to(job.standing.state));
        act.changed +=
            jobs.iter().map(|it| batch.record.assignment().count(&it.indexes)).sum::<u32>();
        for index in lingering.into_iter().filter(|index| *index < end) {
            batch.dismiss(index);
            act.changed += 1;
        }
        act.advance_to(end);
        if is_retry && jobs.iter().any(|job| batch.is_first_failure(job.indexes.start)) {
            batch.replace_first_failure(failures.other.as_ref());
        }
        batch.act(&act.request, jobs, self.now);
        if is_retry {
            batch.streaks.set_first_failure(&batch.progress.first_failure);
        }
        self.batch_changed(act.cluster);
        if is_retry {
            self.inherit_pins(act.cluster);
        }
        Ok(())
    }
}
