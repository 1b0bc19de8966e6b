//! A batch of jobs that have run times, and the record of their attempts.

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hash, Hasher},
    mem::take,
    time::Duration,
};

use kondor_classad::{Ad, Name, Scope};
use kondor_crds::{JobBatch, JobTemplate, SlotSpec, ads::job_ad};
use kondor_protocol::{
    ClaimId,
    v1::{Attribute, Shape, ShapeFailure, Significant},
};
use serde_json::{Value, json};

use super::{super::world::from, FAMILIAR_IMAGE};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Exited,
    Preempted,
    Lost,
    Deleted,
}

/// One attempt. Times are in seconds from the start.
#[derive(Clone, Debug)]
pub struct Run {
    pub claim: ClaimId,
    pub node: String,
    pub started: u64,
    pub is_rerun: bool,
    pub end: Option<(u64, End)>,
}

pub struct Batch {
    pub name: String,
    pub job: JobTemplate,
    pub spec: SlotSpec,
    pub shape: Shape,
    pub idle: u64,
    pub hold: Option<ShapeFailure>,
    pub runs: Vec<Run>,
    /// Its attempts take these seconds in turn.
    pub runtimes: Vec<u64>,
    ad: Ad,
    held: u64,
    requeued: u64,
    longest_run: Option<u64>,
}

impl Batch {
    /// `job` is a template, which may also have a `namespace` and an `owner`.
    pub fn new(name: &str, jobs: u64, runtimes: &[u64], mut job: Value) -> Self {
        for (field, default) in [("image", json!(FAMILIAR_IMAGE)), ("command", json!(["true"]))] {
            if job[field].is_null() {
                job[field] = default;
            }
        }
        let namespace = job["namespace"].as_str().unwrap_or("lab");
        let batch: JobBatch = from(json!({
            "metadata": {"name": name, "namespace": namespace},
            "spec": {"owner": job["owner"], "job": job},
        }));
        Self {
            name: name.into(),
            spec: SlotSpec::new(namespace, name, batch.spec.owner.as_deref(), &batch.spec.job),
            shape: Shape::default(),
            idle: jobs,
            runs: Vec::new(),
            runtimes: runtimes.into(),
            ad: job_ad(&batch).unwrap(),
            job: batch.spec.job,
            hold: None,
            held: 0,
            requeued: 0,
            longest_run: None,
        }
    }

    pub fn regroup(&mut self, significant: &Significant) {
        let always = ["Requirements", "Rank", "ConcurrencyLimitsExpr", "EnvFromMachine"];
        let roots = significant.names.iter().map(String::as_str).chain(always);
        let mut wanted: Vec<_> = roots.map(Name::from).collect();
        wanted.extend(self.ad.iter().map(|(name, _)| name.clone()).filter(|_| significant.all));
        let mut read = BTreeMap::new();
        while let Some(name) = wanted.pop() {
            if let Some(expr) = self.ad.get(&name).filter(|_| !read.contains_key(&name)) {
                let own = expr.reads().references.into_iter();
                wanted.extend(own.filter(|it| it.scope != Scope::Target).map(|it| it.name));
                read.insert(name.clone(), Attribute::new(&name, expr));
            }
        }
        let spec = serde_json::to_string(&self.spec).unwrap();
        let attributes: Vec<_> = read.into_values().collect();
        let mut digest = DefaultHasher::new();
        format!("{spec}{attributes:?}").hash(&mut digest);
        self.shape =
            Shape { key: format!("{:x}", digest.finish()), spec, attributes, ..Shape::default() };
    }

    pub fn hold(&mut self, failure: ShapeFailure) {
        self.held += take(&mut self.idle);
        self.hold = Some(failure);
    }

    pub fn release(&mut self) {
        self.idle += take(&mut self.held);
        self.hold = None;
    }

    /// In seconds, as stated or measured.
    pub fn known_runtime(&self) -> Option<u64> {
        self.job.expected_runtime.map(|it| Duration::from(it).as_secs()).or(self.longest_run)
    }

    /// Returns the attempt's number, and when it will exit.
    pub fn start(&mut self, claim: &ClaimId, node: &str, now: u64) -> (usize, u64) {
        let (number, is_rerun) = (self.runs.len(), self.requeued > 0);
        self.idle -= 1;
        self.requeued -= u64::from(is_rerun);
        let (claim, node) = (claim.clone(), node.into());
        self.runs.push(Run { claim, node, started: now, is_rerun, end: None });
        (number, now + self.runtimes[number % self.runtimes.len()])
    }

    pub fn end(&mut self, number: usize, end: End, now: u64) {
        let run = &mut self.runs[number];
        run.end = Some((now, end));
        match end {
            End::Exited => self.longest_run = self.longest_run.max(Some(now - run.started)),
            End::Preempted | End::Lost => {
                self.idle += 1;
                self.requeued += 1;
            }
            End::Deleted => {}
        }
    }

    pub fn running(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(|run| run.end.is_none())
    }

    pub fn ended(&self, end: End) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(move |run| run.end.is_some_and(|(_, it)| it == end))
    }

    pub fn starts(&self) -> Vec<u64> {
        self.runs.iter().map(|run| run.started).collect()
    }

    pub fn is_done(&self) -> bool {
        self.idle == 0 && self.running().next().is_none()
    }
}
