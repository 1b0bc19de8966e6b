//! One batch: which job is next, and what each result does to its counts.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, VecDeque},
};

use kondor_protocol::{
    ClaimId, NodeName,
    v1::{
        AttemptId, BatchSummary, Counts, Finished, JobState, Obstacle, Outcome, Significant,
        Template,
    },
};

use super::{
    black_holes::{Finding, Refund, Streaks},
    claim::Forecast,
    grouping::Group,
    placement::Turn,
    records::{Attempt, BatchRecord, JobRecord, Progress, Tries, UnixMillis},
};

const MAX_DETAIL_BYTES: usize = 2048;

pub struct Batch {
    pub record: BatchRecord,
    pub progress: Progress,
    pub group: Group,
    pub streaks: Streaks,
    /// The slots to report again once the runtime is known.
    pub reported_without_runtime: BTreeSet<ClaimId>,
    /// Jobs that ran and wait again. They go before new ones, which keeps this map small.
    requeued: BTreeMap<u32, Tries>,
}

impl Batch {
    pub fn new(
        record: BatchRecord,
        progress: Progress,
        requeued: BTreeMap<u32, Tries>,
        significant: &Significant,
    ) -> Self {
        let streaks = Streaks::new(record.generation, &progress.first_failure);
        let group = Group::of(&record, significant);
        Self {
            record,
            progress,
            group,
            streaks,
            reported_without_runtime: BTreeSet::new(),
            requeued,
        }
    }

    pub fn edit(&mut self, generation: i64, template: Template, significant: &Significant) {
        let Template { shape, process, .. } = &self.record.template;
        let runs_something_else = *shape != template.shape || *process != template.process;
        self.record.generation = generation;
        self.record.template = template;
        self.group = Group::of(&self.record, significant);
        if runs_something_else {
            self.progress.runtimes = Default::default();
            self.forget_streaks();
        }
    }

    pub fn idle(&self) -> u32 {
        self.unmaterialized() + self.requeued.len() as u32
    }

    pub fn running(&self) -> u32 {
        self.unfinished() - self.idle()
    }

    fn unmaterialized(&self) -> u32 {
        self.record.total - self.progress.materialized
    }

    fn unfinished(&self) -> u32 {
        self.record.total - self.progress.succeeded - self.progress.failed
    }

    pub fn is_finished(&self) -> bool {
        self.unfinished() == 0
    }

    pub fn is_suspended(&self) -> bool {
        self.record.template.suspended
    }

    pub fn has_waiting_jobs(&self) -> bool {
        !self.is_suspended() && self.idle() > 0
    }

    /// How many of its jobs could start now, given slots.
    pub fn startable(&self) -> u32 {
        let cap = if self.is_suspended() { Some(0) } else { self.record.template.max_jobs_running };
        cap.map_or(u32::MAX, |cap| cap.saturating_sub(self.running())).min(self.idle())
    }

    pub fn turn(&self) -> Turn {
        Turn { priority: Reverse(self.record.template.priority), cluster: self.record.cluster }
    }

    pub fn full_name(&self) -> String {
        format!("{}/{}", self.record.namespace, self.record.name)
    }

    /// As stated, or else as measured.
    pub fn known_runtime_millis(&self) -> Option<u64> {
        let runtimes = &self.progress.runtimes;
        let measured = || (runtimes.count > 0).then(|| runtimes.expected_millis());
        self.record.template.expected_runtime_millis.or_else(measured).map(|it| it.max(1))
    }

    /// Never 0, since even a job of unknown length does not start at vacate time.
    pub fn expected_runtime_millis(&self) -> u64 {
        self.known_runtime_millis().unwrap_or(1)
    }

    pub fn forecast(&self, now: UnixMillis) -> Forecast {
        let is_known = self.known_runtime_millis().is_some();
        Forecast { end: now.after(self.expected_runtime_millis()), is_known }
    }

    pub fn waiting_trials(&self) -> VecDeque<u32> {
        self.streaks.trials().filter(|index| self.requeued.contains_key(index)).collect()
    }

    /// The first idle job that is not a trial.
    pub fn next_job(&self) -> Option<u32> {
        let requeued = self.requeued.keys().copied().find(|index| !self.streaks.is_trial(*index));
        requeued.or((self.unmaterialized() > 0).then_some(self.progress.materialized))
    }

    /// `index` is the next job or a waiting trial.
    pub fn start(&mut self, index: u32, node: NodeName, now: UnixMillis) -> Option<Attempt> {
        let before = self.requeued.remove(&index).or_else(|| Some(self.materialize(1)?.1))?;
        self.streaks.started(&node);
        Some(Attempt {
            id: AttemptId { batch: self.record.cluster.0, index, number: before.starts + 1 },
            node,
            started: now,
            suspended: false,
            preempted: false,
            generation: self.record.generation,
            failures: before.failures,
            output_bytes: [0, 0],
        })
    }

    pub fn running_job(&self, attempt: &Attempt) -> JobRecord {
        self.job(attempt.id.index, JobState::Running, attempt.tries(), String::new())
    }

    fn materialize(&mut self, jobs: u32) -> Option<(u32, Tries)> {
        (1..=self.unmaterialized()).contains(&jobs).then(|| {
            self.progress.materialized += jobs;
            (self.progress.materialized - jobs, Tries::default())
        })
    }

    pub fn succeed(&mut self, attempt: &Attempt, runtime_millis: u64) -> JobRecord {
        self.progress.succeeded += 1;
        self.progress.runtimes.add(runtime_millis);
        self.streaks.succeeded(attempt);
        self.job(attempt.id.index, JobState::Succeeded, attempt.tries(), String::new())
    }

    /// The attempt has failed, and uses a retry if there is one.
    pub fn charge(&mut self, attempt: &Attempt, detail: String) -> JobRecord {
        let tries = Tries { failures: attempt.failures + 1, ..attempt.tries() };
        let job = if tries.failures > self.record.template.max_retries {
            self.fail(attempt.id.index, 1, tries, detail)
        } else {
            self.requeue(attempt.id.index, tries, detail)
        };
        self.streaks.failed(attempt, &job);
        job
    }

    pub fn requeue(&mut self, index: u32, tries: Tries, detail: String) -> JobRecord {
        self.requeued.insert(index, tries);
        self.job(index, JobState::Idle, tries, detail)
    }

    pub fn examine(&mut self, suspect: &NodeName) -> Option<Finding> {
        self.streaks.examine(suspect, |index| self.requeued.contains_key(&index))
    }

    pub fn refund_running(&self, attempt: &mut Attempt, refund: &Refund) -> JobRecord {
        attempt.failures = attempt.failures.saturating_sub(refund.failures);
        self.running_job(attempt)
    }

    /// For a job that is idle or has failed. To be followed by [`Self::correct_first_failure`].
    pub fn refund_stopped(&mut self, refund: &Refund, why: &str) -> Option<JobRecord> {
        let mut tries = refund.failed_with.or_else(|| self.requeued.get(&refund.index).copied())?;
        tries.failures = tries.failures.saturating_sub(refund.failures);
        self.progress.failed -= u32::from(refund.failed_with.is_some());
        Some(self.requeue(refund.index, tries, why.to_owned()))
    }

    pub fn correct_first_failure(&mut self) {
        // The streaks keep only the beginning of the text.
        let first = self.streaks.first_failure();
        if first.is_empty() || !self.progress.first_failure.starts_with(first) {
            self.progress.first_failure = first.to_owned();
        }
    }

    /// The failures so far become final.
    pub fn forget_streaks(&mut self) {
        self.streaks = Streaks::new(self.record.generation, &self.progress.first_failure);
    }

    /// Fails every idle job, in a number of records that does not grow with the batch.
    pub fn fail_idle(&mut self, detail: &str) -> Vec<JobRecord> {
        let mut records: Vec<_> = std::mem::take(&mut self.requeued)
            .into_iter()
            .map(|(index, tries)| self.fail(index, 1, tries, clip(detail)))
            .collect();
        let span = self.unmaterialized();
        if let Some((index, tries)) = self.materialize(span) {
            records.push(self.fail(index, span, tries, clip(detail)));
        }
        self.forget_streaks();
        records
    }

    fn fail(&mut self, index: u32, span: u32, tries: Tries, detail: String) -> JobRecord {
        if self.progress.failed == 0 {
            self.progress.first_failure = format!("job {index}: {detail}");
        }
        self.progress.failed += span;
        JobRecord { span, ..self.job(index, JobState::Failed, tries, detail) }
    }

    fn job(&self, index: u32, state: JobState, tries: Tries, detail: String) -> JobRecord {
        JobRecord { cluster: self.record.cluster, index, span: 1, state, tries, detail }
    }

    pub fn summary(&self, obstacle: Option<Obstacle>) -> BatchSummary {
        BatchSummary {
            uid: self.record.uid.to_string(),
            namespace: self.record.namespace.clone(),
            name: self.record.name.clone(),
            cluster: self.record.cluster.0,
            generation: self.record.generation,
            counts: Some(Counts {
                total: self.record.total,
                idle: self.idle(),
                running: self.running(),
                succeeded: self.progress.succeeded,
                failed: self.progress.failed,
                ..Counts::default()
            }),
            obstacle,
            first_failure: self.progress.first_failure.clone(),
            shape: self.group.shape.to_string(),
        }
    }
}

pub fn describe(result: &Finished) -> String {
    let headline = match result.outcome() {
        Outcome::Vacated => "was vacated".to_owned(),
        Outcome::Exited => format!("exited with code {}", result.exit_code.unwrap_or(-1)),
        Outcome::OutOfMemory => "ran out of memory".to_owned(),
        Outcome::OutOfDisk => "ran out of disk space".to_owned(),
        Outcome::CannotStart => "could not start".to_owned(),
    };
    match result.detail.as_str() {
        "" => headline,
        detail => format!("{headline}: {}", clip(detail)),
    }
}

fn clip(detail: &str) -> String {
    detail[..detail.floor_char_boundary(MAX_DETAIL_BYTES)].to_owned()
}
