//! One batch: its jobs, and which of them could start.

mod acts;
mod changes;
mod fates;
mod jobs;
mod policy;
pub mod reasons;
mod refunds;
mod results;
mod reviews;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    mem::take,
    sync::{Arc, LazyLock},
};

use kondor_protocol::{
    ClaimId, NodeName, ShapeKey,
    v1::{AttemptId, BatchSummary, Counts, JobState, Obstacle, Policy, Significant, Template},
};

use super::{
    amendments::Variant,
    black_holes::Streaks,
    claim::Forecast,
    grouping::Terms,
    placement::Turn,
    records::{Attempt, BatchRecord, JobRecord, Pins, Progress, UnixMillis, Write},
    standing::LatestAttempt,
};
pub use jobs::{Jobs, Lane, Tally};
pub use policy::{MAX_JOBS_TOLD_APART, Rules};
pub use results::usage;

pub struct Batch {
    pub record: BatchRecord,
    pub progress: Progress,
    pub jobs: Jobs,
    pub pins: Pins,
    pub streaks: Streaks,
    /// Absent if it has no policy expression.
    rules: Option<Rules>,
    significant: Arc<Significant>,
    /// Of the template, and of every variant that a job has had.
    terms: BTreeMap<Variant, Terms>,

    // What the queue's indexes have of it.
    pub in_line: BTreeSet<(Turn, ShapeKey)>,
    pub alarm: Option<UnixMillis>,

    // For the queue to act on.
    /// The slots to report again once the runtime is known.
    pub reported_without_runtime: BTreeSet<ClaimId>,
    /// The running jobs that were held or removed, and have yet to be told to stop.
    pub called_off: BTreeSet<u32>,
    writes: Vec<Write>,
}

impl Batch {
    /// It has no jobs until they are restored or submitted.
    pub fn new(record: BatchRecord, progress: Progress, significant: Arc<Significant>) -> Self {
        let mut batch = Self {
            streaks: Streaks::new(record.generation, &progress.first_failure),
            rules: Rules::new(&record).ok().flatten(),
            record,
            progress,
            jobs: Jobs::default(),
            pins: Pins::new(),
            significant,
            terms: BTreeMap::new(),
            in_line: BTreeSet::new(),
            alarm: None,
            reported_without_runtime: BTreeSet::new(),
            called_off: BTreeSet::new(),
            writes: Vec::new(),
        };
        batch.learn_terms(Variant::default());
        batch
    }

    pub fn restore_job(&mut self, job: JobRecord, now: UnixMillis) {
        self.learn_terms(job.standing.variant);
        let schedule = reviews::first_schedule(self.rules.as_ref(), &job.standing, now);
        self.jobs.restore(job, schedule);
    }

    pub fn edit(&mut self, generation: i64, template: Template, now: UnixMillis) {
        let Template { shape, process, .. } = &self.record.template;
        let runs_something_else = *shape != template.shape || *process != template.process;
        // Only the pins of a batch with no command have the image's.
        if has_command(&self.record.template) && !has_command(&template) {
            self.set_pins(Pins::new());
        }
        self.record.generation = generation;
        self.record.template = template;
        self.regroup(self.significant.clone());
        if runs_something_else {
            self.progress.runtimes = Default::default();
            self.forget_streaks();
        }
        let had_rules = self.rules.is_some();
        self.rules = Rules::new(&self.record).ok().flatten();
        if had_rules || self.rules.is_some() {
            self.jobs.reschedule_all(|job| reviews::first_schedule(self.rules.as_ref(), job, now));
        }
    }

    /// Says whether any job now has another shape.
    pub fn regroup(&mut self, significant: Arc<Significant>) -> bool {
        self.significant = significant;
        let mut has_moved = false;
        for (variant, terms) in &mut self.terms {
            let new = Terms::of(&self.record, *variant, &self.significant);
            has_moved |= new.shape != terms.shape;
            *terms = new;
        }
        has_moved
    }

    fn learn_terms(&mut self, variant: Variant) {
        let terms = || Terms::of(&self.record, variant, &self.significant);
        self.terms.entry(variant).or_insert_with(terms);
    }

    pub fn terms(&self, variant: Variant) -> Option<&Terms> {
        self.terms.get(&variant)
    }

    pub fn terms_of_job(&self, index: u32) -> Option<&Terms> {
        self.terms(self.jobs.get(index)?.variant)
    }

    pub fn all_terms(&self) -> impl Iterator<Item = &Terms> {
        self.terms.values()
    }

    pub fn set_pins(&mut self, pins: Pins) {
        if pins != self.pins {
            self.writes.push(Write::Pins(self.record.cluster, pins.clone()));
            self.pins = pins;
        }
    }

    pub fn policy(&self) -> &Policy {
        static NONE: LazyLock<Policy> = LazyLock::new(Policy::default);
        self.record.template.policy.as_ref().unwrap_or(&NONE)
    }

    pub fn is_finished(&self) -> bool {
        let Progress { succeeded, failed, removed, .. } = self.progress;
        succeeded + failed + removed == self.record.total
    }

    pub fn is_suspended(&self) -> bool {
        self.record.template.suspended
    }

    /// Neither suspended nor waiting for other batches.
    pub fn is_open(&self) -> bool {
        !self.is_suspended() && !self.progress.is_gated
    }

    /// How many more of its jobs may run. One that is being stopped still counts.
    pub fn room(&self) -> u32 {
        let cap = if self.is_open() { self.record.template.max_jobs_running } else { Some(0) };
        cap.map_or(u32::MAX, |cap| cap.saturating_sub(self.jobs.tally().in_slots))
    }

    pub fn lane(&self, variant: Variant) -> Option<&Lane> {
        self.jobs.lanes().get(&variant)
    }

    /// One for each variant that has a job which could start.
    pub fn places_in_line(&self) -> impl Iterator<Item = (Turn, &ShapeKey)> {
        let has_room = self.room() > 0;
        self.jobs.lanes().keys().filter(move |_| has_room).filter_map(|&variant| {
            let (terms, cluster) = (self.terms(variant)?, self.record.cluster);
            Some((Turn { priority: Reverse(terms.priority), cluster, variant }, &terms.shape))
        })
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
        let end = now.after(self.expected_runtime_millis());
        let checkpoints = self.record.files().is_some_and(|it| !it.checkpoint_paths.is_empty());
        Forecast {
            end,
            can_leave_at: if checkpoints { now.after(1) } else { end },
            is_known: self.known_runtime_millis().is_some(),
        }
    }

    /// `index` is a job that is ready.
    pub fn start(&mut self, index: u32, node: NodeName, now: UnixMillis) -> Option<Attempt> {
        let (memory_bytes, starts) =
            (self.terms_of_job(index)?.memory_bytes, self.jobs.get(index)?.starts);
        let number = starts.saturating_add(1);
        self.streaks.started(&node);
        self.change(index..index + 1, now, |job| {
            job.enter(JobState::Running, Arc::default(), now);
            job.starts = number;
            let node = node.clone();
            job.latest = Some(LatestAttempt {
                node,
                started: now,
                ended: None,
                exit_code: None,
                usage: None,
            });
        });
        Some(Attempt {
            id: AttemptId { batch: self.record.cluster.0, index, number },
            node,
            started: now,
            called_off: false,
            preempted: false,
            generation: self.record.generation,
            memory_bytes,
            output_bytes: [0, 0],
        })
    }

    pub fn take_writes(&mut self) -> impl Iterator<Item = Write> {
        let cluster = self.record.cluster;
        let progress = Write::Progress(cluster, Box::new(self.progress.clone()));
        let jobs = self.jobs.take_unsaved().map(move |job| Write::Job(cluster, job));
        take(&mut self.writes).into_iter().chain(jobs).chain([progress])
    }

    pub fn summary(&self, shape: Option<&ShapeKey>, obstacle: Option<Obstacle>) -> BatchSummary {
        let tally = self.jobs.tally();
        let shape = shape.or_else(|| Some(&self.terms(Variant::default())?.shape));
        BatchSummary {
            uid: self.record.uid.to_string(),
            namespace: self.record.namespace.clone(),
            name: self.record.name.clone(),
            cluster: self.record.cluster.0,
            generation: self.record.generation,
            counts: Some(Counts {
                total: self.record.total,
                idle: tally.idle,
                running: tally.running,
                held: tally.held,
                succeeded: self.progress.succeeded,
                failed: self.progress.failed,
                removed: self.progress.removed,
            }),
            obstacle,
            first_failure: self.progress.first_failure.clone(),
            shape: shape.map(ShapeKey::to_string).unwrap_or_default(),
            is_gated: self.progress.is_gated,
            ended_unix_millis: self.progress.ended.map(|it| it.0),
            is_expired: self.progress.is_expired,
            upload: self.record.files().map(|it| it.upload.clone()).unwrap_or_default(),
            hold_reason: self.jobs.first_held().map(|it| it.detail.to_string()).unwrap_or_default(),
        }
    }
}

fn has_command(template: &Template) -> bool {
    template.process.as_ref().is_some_and(|it| !it.command.is_empty())
}
