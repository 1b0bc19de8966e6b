//! Outputs, from a spool to a user.

use std::time::Duration;

use axum::body::Bytes;
use kondor_crds::queue::{ContentQuery, OutputList, OutputsQuery, StoredOutput};
use kondor_protocol::{
    limits::MAX_DOWNLOAD_BYTES,
    paths,
    v1::{FileEntry, JobAttempt, JobOutputs, ListOutputsRequest, ReadOutputFileRequest},
};
use tokio::{sync::OwnedSemaphorePermit, time::timeout};

use super::{Spool, Spools};
use crate::{
    failure::Failure,
    queue::{Batch, Filter, Queue},
};

/// How many jobs one page of outputs looks at.
const PAGE_JOBS: u32 = 1_000;
/// How long a download waits for others to leave the memory.
const BUDGET_WAIT: Duration = Duration::from_secs(20);

/// Bytes that count against the budget until they have been sent, or their caller has left.
struct Budgeted {
    data: Vec<u8>,
    _share: Option<OwnedSemaphorePermit>,
}

impl AsRef<[u8]> for Budgeted {
    fn as_ref(&self) -> &[u8] {
        &self.data
    }
}

impl Spools {
    pub async fn outputs(
        &self,
        queue: &Queue,
        batch: &Batch,
        OutputsQuery { from, to }: OutputsQuery,
    ) -> Result<OutputList, Failure> {
        let last = to.unwrap_or(u32::MAX);
        let Some(further) = last.checked_sub(from) else {
            return Err(Failure::BadRequest(format!("to: {last} is before from")));
        };
        let limit = further.saturating_add(1).min(PAGE_JOBS);
        let page = queue.schedds.jobs(batch, from, limit, &Filter::default()).await?;
        let saved: Vec<_> = (page.jobs.into_iter())
            .filter(|job| job.outputs_attempt != 0)
            .map(|job| JobAttempt { index: job.index, attempt: job.outputs_attempt })
            .collect();
        let listed = self.list(batch, saved.clone()).await;
        // Asked last, so that a batch that expires meanwhile is not taken for one without outputs.
        refuse_expired(queue, batch).await?;
        let listed = listed?;
        Ok(OutputList {
            next: saved
                .get(listed.len())
                .map(|job| job.index)
                .or(page.next_index)
                .filter(|it| *it <= last),
            items: listed.into_iter().flat_map(stored).collect(),
        })
    }

    pub async fn download(
        &self,
        queue: &Queue,
        batch: &Batch,
        query: ContentQuery,
    ) -> Result<Bytes, Failure> {
        paths::check(&query.path)?;
        // Only if the schedd knows the batch is its number sure to be no other's.
        queue.schedds.job(batch, query.index).await?;
        let read = self.read(batch, query).await;
        if let Err(Failure::Missing(_)) = read {
            refuse_expired(queue, batch).await?;
        }
        read
    }

    async fn list(&self, batch: &Batch, jobs: Vec<JobAttempt>) -> Result<Vec<JobOutputs>, Failure> {
        if jobs.is_empty() {
            return Ok(Vec::new());
        }
        let request = ListOutputsRequest { batch: batch.cluster, jobs };
        let call = |mut it: Spool| async move { it.list_outputs(request).await };
        Ok(self.ask(&batch.access_point, call).await?.jobs)
    }

    async fn read(&self, batch: &Batch, query: ContentQuery) -> Result<Bytes, Failure> {
        let room = self.download_budget.clone().acquire_many_owned(MAX_DOWNLOAD_BYTES as u32);
        let Ok(Ok(mut room)) = timeout(BUDGET_WAIT, room).await else { return Err(Failure::Busy) };

        let ContentQuery { index, attempt, path, offset } = query;
        let job = Some(JobAttempt { index, attempt });
        let request = ReadOutputFileRequest { batch: batch.cluster, job, path, offset };
        let call = |mut it: Spool| async move { it.read_output_file(request).await };
        let data = self.ask(&batch.access_point, call).await?.data;
        Ok(Bytes::from_owner(Budgeted { _share: room.split(data.len()), data }))
    }
}

async fn refuse_expired(queue: &Queue, batch: &Batch) -> Result<(), Failure> {
    if queue.schedds.summary(batch).await?.is_expired {
        return Err(Failure::BatchExpired(batch.name.clone()));
    }
    Ok(())
}

fn stored(JobOutputs { job, files }: JobOutputs) -> impl Iterator<Item = StoredOutput> {
    let JobAttempt { index, attempt } = job.unwrap_or_default();
    files.into_iter().map(move |file| {
        let FileEntry { path, size, sha256, is_executable, is_folder, is_remapped } = file;
        StoredOutput {
            index,
            attempt,
            path,
            size,
            sha256,
            executable: is_executable,
            folder: is_folder,
            remapped: is_remapped,
        }
    })
}
