//! What the negotiator and the operator are told: everything when they connect, then what changed.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem::{replace, take},
};

use kondor_protocol::{
    BatchUid, ClaimId, ShapeKey,
    v1::{BatchChanges, BatchSummary, ClaimUse, Demand, Needs, Obstacle, Shape, Use},
};

use super::{Queue, batch::Batch, records::ClusterId};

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
    known_demand: BTreeMap<ShapeKey, u64>,
}

impl Unreported {
    pub fn note_use(&mut self, id: &ClaimId, usage: Use) {
        self.uses.insert(id.clone(), usage);
    }

    pub fn repeat_use(&mut self, id: &ClaimId) {
        self.known_busy.remove(id);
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
        let Unreported { batches, deleted, uses, .. } = &self.unreported;
        !(batches.is_empty() && deleted.is_empty() && uses.is_empty())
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
        Needs {
            demands: self.changed_demands(),
            uses: self.unreported.take_uses(),
            ..Needs::default()
        }
    }

    fn changed_demands(&mut self) -> Vec<Demand> {
        let current = self.waiting.shapes().map(|key| (key.clone(), self.idle_jobs(key))).collect();
        let known = replace(&mut self.unreported.known_demand, current);
        let current = &self.unreported.known_demand;
        let demand = |key: &ShapeKey, idle_jobs| {
            let spec = if known.contains_key(key) { None } else { self.spec_of(key) };
            let shape = Shape { key: key.to_string(), spec: spec.unwrap_or_default() };
            Demand { shape: Some(shape), idle_jobs }
        };
        let changed = current.iter().filter(|(key, jobs)| known.get(key) != Some(jobs));
        let ended = known.keys().filter(|key| !current.contains_key(key));
        changed
            .map(|(key, jobs)| demand(key, *jobs))
            .chain(ended.map(|key| demand(key, 0)))
            .collect()
    }

    fn waiting_batches(&self, shape: &ShapeKey) -> impl Iterator<Item = &Batch> {
        self.waiting.members(shape).filter_map(|cluster| self.batches.get(cluster))
    }

    fn idle_jobs(&self, shape: &ShapeKey) -> u64 {
        self.waiting_batches(shape).map(|batch| u64::from(batch.idle())).sum()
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
