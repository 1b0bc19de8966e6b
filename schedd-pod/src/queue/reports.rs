//! What the negotiator and the operator are told: everything when they connect, then what changed.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem::{replace, take},
};

use kondor_protocol::{
    BatchUid, ClaimId, ShapeKey,
    v1::{
        BatchChanges, BatchSummary, ClaimUse, Demand, Loss, Needs, Obstacle, Shape, Use, Verdict,
    },
};

use super::{Queue, batch::Batch, claim::Granted, records::ClusterId};

pub struct Totals {
    pub batches: u64,
    pub idle_jobs: u64,
    pub running_jobs: u64,
}

#[derive(Default)]
pub struct Unreported {
    pub batches: BTreeSet<ClusterId>,
    pub deleted: BTreeSet<BatchUid>,
    uses: BTreeMap<ClaimId, Use>,
    /// A slot that goes from job to job is busy at every report, and so is never mentioned.
    known_busy: BTreeSet<ClaimId>,
    known_demand: BTreeMap<ShapeKey, Backlog>,
    /// The latest for each node.
    verdicts: BTreeMap<String, Verdict>,
    /// Core-milliseconds by group.
    losses: BTreeMap<String, u64>,
}

/// The idle jobs of one shape.
#[derive(Clone, Copy, Default, PartialEq)]
struct Backlog {
    idle_jobs: u64,
    shortest_runtime_millis: u64,
}

impl Unreported {
    pub fn note_use(&mut self, id: &ClaimId, usage: Use) {
        self.uses.insert(id.clone(), usage);
    }

    pub fn repeat_use(&mut self, id: &ClaimId) {
        self.known_busy.remove(id);
    }

    pub fn note_verdict(&mut self, verdict: Verdict) {
        self.verdicts.insert(verdict.node.clone(), verdict);
    }

    pub fn note_loss(&mut self, slot: &Granted, runtime_millis: u64) {
        let core_millis = runtime_millis.saturating_mul(slot.millicpus) / 1000;
        if core_millis > 0 {
            let sum = self.losses.entry(slot.group.clone()).or_default();
            *sum = sum.saturating_add(core_millis);
        }
    }

    fn take_uses(&mut self) -> Vec<ClaimUse> {
        let mut uses = take(&mut self.uses);
        uses.retain(|id, usage| match usage {
            Use::Busy => self.known_busy.insert(id.clone()),
            _ => {
                self.known_busy.remove(id);
                true
            }
        });
        let to_message =
            |(id, usage): (ClaimId, Use)| ClaimUse { claim: id.to_string(), r#use: usage.into() };
        uses.into_iter().map(to_message).collect()
    }
}

impl Queue {
    pub fn has_news(&self) -> bool {
        let Unreported { batches, deleted, uses, verdicts, losses, .. } = &self.unreported;
        let has_events = self.obstacles.is_some() && !(verdicts.is_empty() && losses.is_empty());
        has_events || !(batches.is_empty() && deleted.is_empty() && uses.is_empty())
    }

    /// The first message for a negotiator that has just been reached.
    pub fn all_needs(&mut self) -> Needs {
        self.unreported.known_busy.clear();
        self.unreported.known_demand.clear();
        for (id, claim) in &self.claims {
            self.unreported.note_use(id, claim.usage());
        }
        self.changed_needs()
    }

    pub fn changed_needs(&mut self) -> Needs {
        let (demands, uses) = (self.changed_demands(), self.unreported.take_uses());
        let mut needs = Needs { demands, uses, ..Needs::default() };
        // Events are sent only once, so they wait until the negotiator is known to listen.
        if self.obstacles.is_some() {
            let to_message = |(group, core_millis)| Loss { group, core_millis };
            needs.losses = take(&mut self.unreported.losses).into_iter().map(to_message).collect();
            needs.verdicts = take(&mut self.unreported.verdicts).into_values().collect();
        }
        needs
    }

    fn changed_demands(&mut self) -> Vec<Demand> {
        let current = self.waiting.shapes().map(|key| (key.clone(), self.backlog(key))).collect();
        let known = replace(&mut self.unreported.known_demand, current);
        let current = &self.unreported.known_demand;
        let demand = |key: &ShapeKey, Backlog { idle_jobs, shortest_runtime_millis }| {
            let spec = if known.contains_key(key) { None } else { self.spec_of(key) };
            let shape = Shape { key: key.to_string(), spec: spec.unwrap_or_default() };
            Demand { shape: Some(shape), idle_jobs, shortest_runtime_millis }
        };
        let changed = current.iter().filter(|(key, jobs)| known.get(key) != Some(jobs));
        let ended = known.keys().filter(|key| !current.contains_key(key));
        changed
            .map(|(key, jobs)| demand(key, *jobs))
            .chain(ended.map(|key| demand(key, Backlog::default())))
            .collect()
    }

    fn waiting_batches(&self, shape: &ShapeKey) -> impl Iterator<Item = &Batch> {
        self.waiting.members(shape).filter_map(|cluster| self.batches.get(cluster))
    }

    fn backlog(&self, shape: &ShapeKey) -> Backlog {
        let runtimes = self.waiting_batches(shape).map(Batch::expected_runtime_millis);
        Backlog {
            idle_jobs: self.waiting_batches(shape).map(|batch| u64::from(batch.idle())).sum(),
            shortest_runtime_millis: runtimes.min().unwrap_or_default(),
        }
    }

    fn spec_of(&self, shape: &ShapeKey) -> Option<String> {
        Some(self.waiting_batches(shape).next()?.record.template.shape.as_ref()?.spec.clone())
    }

    pub fn all_batches(&self) -> BatchChanges {
        let changed = self.batches.values().map(|batch| self.summary(batch)).collect();
        BatchChanges { changed, deleted: Vec::new() }
    }

    pub fn changed_batches(&mut self) -> BatchChanges {
        let changed = take(&mut self.unreported.batches);
        let changed = changed.iter().filter_map(|cluster| self.batches.get(cluster));
        let deleted = take(&mut self.unreported.deleted);
        // A late request can have put a deleted batch back.
        let deleted = deleted.iter().filter(|uid| !self.clusters.contains_key(uid));
        BatchChanges {
            changed: changed.map(|batch| self.summary(batch)).collect(),
            deleted: deleted.map(BatchUid::to_string).collect(),
        }
    }

    pub fn totals(&self) -> Totals {
        Totals {
            batches: self.batches.len() as u64,
            idle_jobs: self.batches.values().map(|batch| u64::from(batch.idle())).sum(),
            running_jobs: self.batches.values().map(|batch| u64::from(batch.running())).sum(),
        }
    }

    pub(super) fn summary(&self, batch: &Batch) -> BatchSummary {
        batch.summary(match &self.obstacles {
            Some(obstacles) => obstacles.get(&batch.shape).cloned(),
            None => Some(Obstacle {
                reason: "NegotiatorUnreachable".into(),
                message: "the schedd can't reach its Pool's negotiator, so it gets no new slots; \
                          check that the Pool exists and is Ready"
                    .into(),
            }),
        })
    }
}
