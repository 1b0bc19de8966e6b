//! One page of jobs, by namespace, batch and index.

use std::collections::HashSet;

use kondor_crds::{
    AccessPoint,
    queue::{BatchJob, BatchOutline},
};
use kondor_protocol::v1;
use kube::{
    Api, ResourceExt,
    api::{ListParams, PartialObjectMeta},
};

use super::{Batch, Cursor, Filter, Queue, describe};
use crate::failure::Failure;

/// How many JobBatches one page looks at.
const CHUNK_BATCHES: u32 = 50;
/// A page takes no further batch once it has this much text. A schedd bounds its own pages alike.
const FULL_PAGE_BYTES: usize = 2 << 20;

#[derive(Debug, PartialEq)]
pub struct Selection {
    /// `None` is every namespace.
    pub namespace: Option<String>,
    pub batch: Option<String>,
    pub filter: Filter,
    /// At least 1.
    pub limit: u32,
    pub from: Cursor,
}

/// It may be short, even empty, although more follows.
#[derive(Default)]
pub struct Page {
    pub jobs: Vec<BatchJob>,
    pub next: Option<Cursor>,
}

impl Queue {
    pub async fn list(&self, selection: &Selection) -> Result<Page, Failure> {
        let Selection { namespace, batch, filter, limit, from } = selection;
        // Who names one batch is told why it has no jobs. A wider list passes over it.
        let named = namespace.as_ref().zip(batch.as_ref());
        let (batches, next_chunk) = match named {
            Some((namespace, name)) => (vec![self.batch(namespace, name).await?], None),
            None => self.chunk(selection).await?,
        };

        let mut jobs = Vec::new();
        let (mut room, mut bytes) = (*limit, 0);
        for batch in &batches {
            let Some(first) = from.first_index(batch)? else { continue };
            if room == 0 || bytes >= FULL_PAGE_BYTES {
                return Ok(Page { jobs, next: Some(from.at(batch, first)) });
            }
            let found = match self.schedds.jobs(batch, first, room, filter).await {
                Err(Failure::CannotRun { .. }) if named.is_none() => continue,
                found => found?,
            };
            for job in found.jobs {
                room = room.saturating_sub(1);
                bytes += text_bytes(&job);
                jobs.push(describe::job(batch, job));
            }
            if let Some(index) = found.next_index {
                return Ok(Page { jobs, next: Some(from.at(batch, index)) });
            }
        }
        Ok(Page { jobs, next: next_chunk.map(|chunk| from.in_chunk(chunk)) })
    }

    /// The queued batches of the cursor's chunk, and the API server's token for the next chunk.
    async fn chunk(&self, selection: &Selection) -> Result<(Vec<Batch>, Option<String>), Failure> {
        let api: Api<BatchOutline> = match &selection.namespace {
            Some(namespace) => Api::namespaced(self.client.clone(), namespace),
            None => Api::all(self.client.clone()),
        };
        let params = ListParams {
            field_selector: selection.batch.as_ref().map(|name| format!("metadata.name={name}")),
            limit: Some(CHUNK_BATCHES),
            continue_token: Some(selection.from.chunk.clone()).filter(|token| !token.is_empty()),
            ..ListParams::default()
        };
        let list = api.list(&params).await.map_err(|error| match error {
            kube::Error::Api(status) if status.code == 410 => {
                Failure::Expired("the continue token is too old")
            }
            kube::Error::Api(status) if status.code == 400 => Failure::BadRequest(status.message),
            error => error.into(),
        })?;
        // A batch outlives its AccessPoint, whose schedd would then fail every list.
        let access_points = self.access_points().await?;
        let queued = list
            .items
            .into_iter()
            .filter(|outline| access_points.contains(&outline.spec.access_point))
            .filter_map(|outline| outline.try_into().ok());
        Ok((queued.collect(), list.metadata.continue_.filter(|token| !token.is_empty())))
    }

    async fn access_points(&self) -> Result<HashSet<String>, Failure> {
        let api = Api::<PartialObjectMeta<AccessPoint>>::all(self.client.clone());
        Ok(api.list(&ListParams::default()).await?.iter().map(ResourceExt::name_any).collect())
    }
}

fn text_bytes(job: &v1::Job) -> usize {
    let hold = job.hold.as_ref().map_or(0, |hold| hold.reason.len());
    let image = job.amendment.as_ref().map_or(0, |amendment| amendment.image.len());
    job.detail.len()
        + hold
        + image
        + job.variables.iter().map(|it| it.name.len() + it.value.len()).sum::<usize>()
}
