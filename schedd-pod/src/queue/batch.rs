//! One batch: which job is next, and what each result does to its counts.

use std::collections::BTreeMap;

use kondor_protocol::{
    NodeName, ShapeKey,
    v1::{
        AttemptId, BatchSummary, Counts, Finished, JobState, Obstacle, Outcome, Run, Template,
        Variable,
    },
};

use super::{
    items,
    records::{Attempt, BatchRecord, JobRecord, Progress, Tries},
};

const MAX_DETAIL_BYTES: usize = 2048;

pub struct Batch {
    pub record: BatchRecord,
    pub progress: Progress,
    pub shape: ShapeKey,
    /// Jobs that ran and wait again. They go before new ones, which keeps this map small.
    requeued: BTreeMap<u32, Tries>,
}

impl Batch {
    pub fn new(record: BatchRecord, progress: Progress, requeued: BTreeMap<u32, Tries>) -> Self {
        Self { shape: shape_key(&record.template), record, progress, requeued }
    }

    pub fn edit(&mut self, generation: i64, template: Template) {
        self.shape = shape_key(&template);
        self.record.generation = generation;
        self.record.template = template;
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

    pub fn wants_slots(&self) -> bool {
        !self.is_suspended() && self.idle() > 0
    }

    /// Takes the next idle job, if there is one.
    pub fn start(&mut self, node: NodeName) -> Option<(Attempt, JobRecord)> {
        let (index, before) = self.requeued.pop_first().or_else(|| self.materialize(1))?;
        let tries = Tries { starts: before.starts + 1, ..before };
        let attempt = Attempt {
            id: AttemptId { batch: self.record.cluster.0, index, number: tries.starts },
            node,
            generation: self.record.generation,
            failures: tries.failures,
            output_bytes: [0, 0],
        };
        Some((attempt, self.job(index, JobState::Running, tries, String::new())))
    }

    fn materialize(&mut self, jobs: u32) -> Option<(u32, Tries)> {
        (1..=self.unmaterialized()).contains(&jobs).then(|| {
            self.progress.materialized += jobs;
            (self.progress.materialized - jobs, Tries::default())
        })
    }

    pub fn run(&self, id: AttemptId) -> Run {
        let mut variables = items::variables(&self.record.items, id.index);
        variables.push(Variable::new("Process", id.index.to_string()));
        variables.push(Variable::new("Cluster", id.batch.to_string()));
        let mut process = self.record.template.process.clone().unwrap_or_default();
        let index = ["KONDOR_INDEX", "JOB_COMPLETION_INDEX"]
            .map(|name| Variable::new(name, id.index.to_string()));
        process.env.splice(..0, index);
        Run { attempt: Some(id), process: Some(process), variables }
    }

    pub fn finish(&mut self, attempt: &Attempt, result: &Finished) -> JobRecord {
        let index = attempt.id.index;
        let mut tries = Tries { starts: attempt.id.number, failures: attempt.failures };
        if result.outcome() == Outcome::Exited && result.exit_code == Some(0) {
            self.progress.succeeded += 1;
            return self.job(index, JobState::Succeeded, tries, String::new());
        }
        if result.outcome() != Outcome::Vacated {
            tries.failures += 1;
            if tries.failures > self.record.template.max_retries {
                return self.fail(index, 1, tries, describe(result));
            }
        }
        self.requeued.insert(index, tries);
        self.job(index, JobState::Idle, tries, describe(result))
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
            obstacle: obstacle.filter(|_| self.wants_slots()),
            first_failure: self.progress.first_failure.clone(),
        }
    }
}

fn shape_key(template: &Template) -> ShapeKey {
    template.shape.as_ref().map_or("", |shape| &shape.key).into()
}

fn describe(result: &Finished) -> String {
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
