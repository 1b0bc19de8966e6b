//! Batches arrive, are edited and are deleted.

use kondor_protocol::{
    BatchUid, ClaimId, ShapeKey,
    limits::{MAX_BATCH_JOBS, MAX_FRAME_BYTES, MAX_ITEM_BYTES, MAX_ITEM_ROWS},
    v1::{BatchSummary, PutBatchRequest, Template},
};
use prost::Message;

use super::{
    Queue,
    acts::MAX_EDIT_BYTES,
    batch::{Batch, MAX_JOBS_TOLD_APART, Rules},
    claim::Work,
    items,
    records::{Attempt, BatchRecord, ClusterId, Progress, Write},
    table::{MAX_ROW_BYTES, Page},
};

/// Leaves room in a frame for what a `Run` adds to the template and the item.
const MAX_BATCH_BYTES: usize = MAX_FRAME_BYTES - MAX_ROW_BYTES - MAX_EDIT_BYTES - 1024;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error(
        "the batch has no jobs: count is 0, a list in matrix is empty, or itemsFrom has no row"
    )]
    NoJobs,
    #[error("count and the items give more than {MAX_BATCH_JOBS} jobs")]
    TooManyJobs,
    #[error("only one of items, matrix and itemsFrom can be used")]
    SeveralKindsOfItems,
    #[error("the batch is larger than {MAX_BATCH_BYTES} bytes")]
    TooLarge,
    #[error("the batch has no {0}")]
    Missing(&'static str),
    #[error("itemsFrom has more than {MAX_ITEM_ROWS} rows or {MAX_ITEM_BYTES} bytes")]
    TableTooLarge,
    #[error("item {0} of itemsFrom, counted from 1, is larger than {MAX_ROW_BYTES} bytes")]
    RowTooLarge(u32),
    #[error("itemsFrom is not whole rows of UTF-8")]
    BadTable,
    #[error("job.policy.{0}: {1}")]
    BadPolicy(&'static str, String),
    #[error(
        "job.policy.{0} can read ProcId, which a periodic expression may only in a batch of up to \
         {MAX_JOBS_TOLD_APART} jobs"
    )]
    PolicyReadsIndex(&'static str),
}

/// The rows that have been stored for a batch which is yet to be put.
#[derive(Clone, Copy, Debug)]
pub struct StagedRows {
    pub cluster: ClusterId,
    pub count: u32,
}

impl Queue {
    /// The number for a batch whose rows are stored first.
    pub fn next_cluster(&mut self) -> ClusterId {
        self.last_cluster.0 += 1;
        self.last_cluster
    }

    pub fn stage_rows(&mut self, cluster: ClusterId, pages: Vec<Page>) {
        self.effects.writes.push(Write::Rows(cluster, pages));
    }

    /// Adds a batch or edits it. A request that is repeated, or late, changes nothing.
    pub fn put_batch(
        &mut self,
        request: PutBatchRequest,
        rows: Option<StagedRows>,
    ) -> Result<BatchSummary, Refusal> {
        let put = self.add_or_edit(request, rows);
        if let Some(unused) = rows.filter(|it| put != Ok(it.cluster)) {
            self.effects.writes.push(Write::Deletion(unused.cluster));
        }
        put.map(|cluster| self.summary(&self.batches[&cluster]))
    }

    fn add_or_edit(
        &mut self,
        request: PutBatchRequest,
        rows: Option<StagedRows>,
    ) -> Result<ClusterId, Refusal> {
        if request.encoded_len() > MAX_BATCH_BYTES {
            return Err(Refusal::TooLarge);
        }
        let template = request.template.ok_or(Refusal::Missing("template"))?;
        template.shape.as_ref().ok_or(Refusal::Missing("shape"))?;
        template.process.as_ref().ok_or(Refusal::Missing("process"))?;
        let uid = BatchUid::from(request.uid);
        if let Some(&cluster) = self.clusters.get(&uid) {
            self.edit(cluster, request.generation, template)?;
            if !request.is_gated {
                self.open_gate(cluster);
            }
            return Ok(cluster);
        }
        let items = request.items.unwrap_or_default();
        let cluster = rows.map_or(ClusterId(self.last_cluster.0 + 1), |it| it.cluster);
        let record = BatchRecord {
            cluster,
            uid,
            namespace: request.namespace,
            name: request.name,
            total: items::job_count(&items, rows.map_or(0, |it| it.count))?,
            items,
            generation: request.generation,
            template,
            edits: Vec::new(),
        };
        Rules::new(&record)?;
        self.last_cluster = self.last_cluster.max(cluster);
        self.effects.writes.push(Write::Batch(Box::new(record.clone())));
        let progress = Progress { is_gated: request.is_gated, ..Progress::default() };
        let mut batch = Batch::new(record, progress, self.significant.clone());
        batch.submit(self.now);
        self.add_batch(batch);
        self.inherit_pins(cluster);
        Ok(cluster)
    }

    fn edit(
        &mut self,
        cluster: ClusterId,
        generation: i64,
        template: Template,
    ) -> Result<(), Refusal> {
        let batch = self.batches.get_mut(&cluster).filter(|it| it.record.generation < generation);
        let Some(batch) = batch else { return Ok(()) };
        Rules::new(&BatchRecord { template: template.clone(), ..batch.record.clone() })?;
        batch.edit(generation, template.clone(), self.now);
        if batch.is_suspended() {
            self.call_off(|attempt| attempt.cluster() == cluster);
        }
        let template = Box::new(template);
        self.effects.writes.push(Write::Template { cluster, generation, template });
        self.batch_changed(cluster);
        self.inherit_pins(cluster);
        Ok(())
    }

    fn open_gate(&mut self, cluster: ClusterId) {
        if let Some(batch) = self.batches.get_mut(&cluster).filter(|it| it.progress.is_gated) {
            batch.progress.is_gated = false;
            self.batch_changed(cluster);
        }
    }

    pub fn delete_batch(&mut self, uid: &BatchUid) {
        let Some(cluster) = self.clusters.remove(uid) else { return };
        let Some(batch) = self.batches.remove(&cluster) else { return };
        batch.in_line.iter().for_each(|(turn, shape)| self.set_waiting(turn, shape, false));
        if let Some(at) = batch.alarm {
            self.batch_alarms.remove(&(at, cluster));
        }
        self.effects.writes.push(Write::Deletion(cluster));
        self.unreported.deleted.insert(uid.clone());
        for id in self.claims_running(|attempt| attempt.cluster() == cluster) {
            self.stop(&id);
            if let Some(claim) = self.claims.get_mut(&id) {
                let fenced = claim.work.as_ref().filter(|_| claim.attached.is_some());
                claim.work = fenced.map(|work| Work::Fenced(work.id()));
            }
            self.claim_changed(&id);
        }
        // Slots stay warm after a batch that ran its course, but not after one that was called off.
        for terms in batch.all_terms().filter(|_| !batch.is_finished()) {
            if !self.waiting.has(&terms.shape) {
                self.retire_spare_claims(&terms.shape);
            }
        }
    }

    pub(super) fn claims_running(&self, is_wanted: impl Fn(&Attempt) -> bool) -> Vec<ClaimId> {
        self.claims_where(|_, claim| claim.attempt().is_some_and(&is_wanted))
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
