//! Batches arrive, are edited and are deleted.

use kondor_protocol::{
    BatchUid, ClaimId, ShapeKey,
    limits::{MAX_BATCH_JOBS, MAX_FRAME_BYTES},
    v1::{BatchSummary, PutBatchRequest, Template},
};
use prost::Message;

use super::{
    Queue,
    batch::Batch,
    claim::{Claim, Work},
    items,
    records::{BatchRecord, ClusterId, Progress, Write},
};

/// Leaves room in a frame for what a `Run` adds to the template and the item.
const MAX_BATCH_BYTES: usize = MAX_FRAME_BYTES - 1024;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("the batch has no jobs: count is 0, or a list in matrix is empty")]
    NoJobs,
    #[error("count, items and matrix give more than {MAX_BATCH_JOBS} jobs")]
    TooManyJobs,
    #[error("items and matrix can't be used together")]
    ItemsAndMatrix,
    #[error("the batch is larger than {MAX_BATCH_BYTES} bytes")]
    TooLarge,
    #[error("the batch has no {0}")]
    Missing(&'static str),
}

impl Queue {
    /// Adds a batch or edits it. A request that is repeated, or late, changes nothing.
    pub fn put_batch(&mut self, request: PutBatchRequest) -> Result<BatchSummary, Refusal> {
        if request.encoded_len() > MAX_BATCH_BYTES {
            return Err(Refusal::TooLarge);
        }
        let template = request.template.ok_or(Refusal::Missing("template"))?;
        if template.shape.is_none() {
            return Err(Refusal::Missing("shape"));
        }
        if template.process.as_ref().is_none_or(|process| process.argv.is_empty()) {
            return Err(Refusal::Missing("command"));
        }
        let uid = BatchUid::from(request.uid);
        if let Some(&cluster) = self.clusters.get(&uid) {
            self.edit(cluster, request.generation, template);
            return Ok(self.summary(&self.batches[&cluster]));
        }
        let items = request.items.unwrap_or_default();
        let cluster = ClusterId(self.last_cluster.0 + 1);
        let record = BatchRecord {
            cluster,
            uid,
            namespace: request.namespace,
            name: request.name,
            total: items::job_count(&items)?,
            items,
            generation: request.generation,
            template,
        };
        self.last_cluster = cluster;
        self.effects.writes.push(Write::Batch(Box::new(record.clone())));
        self.add_batch(Batch::new(
            record,
            Progress::default(),
            Default::default(),
            &self.significant,
        ));
        Ok(self.summary(&self.batches[&cluster]))
    }

    fn edit(&mut self, cluster: ClusterId, generation: i64, template: Template) {
        if self.batches.get(&cluster).is_none_or(|it| generation <= it.record.generation) {
            return;
        }
        self.set_waiting(cluster, false);
        let Some(batch) = self.batches.get_mut(&cluster) else { return };
        batch.edit(generation, template.clone(), &self.significant);
        if batch.is_suspended() {
            for id in self.claims_running(cluster) {
                if let Some(attempt) = self.claims.get_mut(&id).and_then(Claim::attempt_mut) {
                    attempt.suspended = true;
                }
                self.stop(&id);
            }
        }
        let template = Box::new(template);
        self.effects.writes.push(Write::Template { cluster, generation, template });
        self.batch_changed(cluster);
    }

    pub fn delete_batch(&mut self, uid: &BatchUid) {
        let Some(cluster) = self.clusters.remove(uid) else { return };
        self.set_waiting(cluster, false);
        let Some(batch) = self.batches.remove(&cluster) else { return };
        self.effects.writes.push(Write::Deletion(cluster));
        self.unreported.deleted.insert(uid.clone());
        for id in self.claims_running(cluster) {
            self.stop(&id);
            if let Some(claim) = self.claims.get_mut(&id) {
                let fenced = claim.work.as_ref().filter(|_| claim.attached.is_some());
                claim.work = fenced.map(|work| Work::Fenced(work.id()));
            }
            self.claim_changed(&id);
        }
        // Slots stay warm after a batch that ran its course, but not after one that was called off.
        if !batch.is_finished() && !self.waiting.has(&batch.group.shape) {
            self.retire_spare_claims(&batch.group.shape);
        }
    }

    fn claims_running(&self, cluster: ClusterId) -> Vec<ClaimId> {
        self.claims_where(|_, claim| claim.attempt().is_some_and(|it| it.cluster() == cluster))
    }

    fn retire_spare_claims(&mut self, shape: &ShapeKey) {
        let spare = self.claims_where(|_, claim| {
            claim.attempt().is_none() && claim.granted.as_ref().is_some_and(|it| it.shape == *shape)
        });
        for id in spare {
            self.retire(&id);
        }
    }
}
