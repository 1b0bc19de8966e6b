//! Deletes from the schedds the batches whose JobBatch is gone. This takes the place of finalizers.

use std::time::Duration;

use futures::{StreamExt, stream};
use kondor_crds::JobBatch;
use kondor_daemon::{Backoff, link::Link};
use kondor_protocol::v1::{BatchSummary, DeleteBatchRequest, queue_client::QueueClient};
use kube::{Resource, api::ObjectMeta};
use tokio::time::timeout;

use crate::control::{Context, Error, Objects};

const CONCURRENCY: usize = 16;
const TIMEOUT: Duration = Duration::from_secs(15);

pub async fn sweep(context: &Context) {
    let mut backoff = Backoff::default();
    loop {
        context.sweep.notified().await;
        let deletions: Vec<_> =
            suspects(context).into_iter().map(|it| delete_if_gone(context, it.0, it.1)).collect();
        let results: Vec<_> = stream::iter(deletions).buffer_unordered(CONCURRENCY).collect().await;
        match results.into_iter().collect() {
            Ok(()) => backoff.reset(),
            Err::<_, Error>(error) => {
                tracing::warn!(%error, "can't delete a batch from its queue");
                context.sweep.notify_one();
                backoff.pause().await;
            }
        }
    }
}

fn suspects(context: &Context) -> Vec<(QueueClient<Link>, BatchSummary)> {
    let mut suspects = Vec::new();
    context.schedds.for_each_up(|queue| {
        let uncached = queue.batches.values().filter(|batch| {
            let cached = context.batches.get(Some(&batch.namespace), &batch.name);
            is_gone(batch, cached.as_deref().map(Resource::meta))
        });
        suspects.extend(uncached.map(|batch| (queue.client.clone(), batch.clone())));
    });
    suspects
}

/// The cache may be behind, and a deletion can't be undone, so the API server has the last word.
async fn delete_if_gone(
    context: &Context,
    mut schedd: QueueClient<Link>,
    batch: BatchSummary,
) -> Result<(), Error> {
    let siblings = Objects::within::<JobBatch>(&context.client, Some(&batch.namespace));
    let live = timeout(TIMEOUT, siblings.get(&batch.name)).await??;
    if is_gone(&batch, live.as_ref().map(Resource::meta)) {
        timeout(TIMEOUT, schedd.delete_batch(DeleteBatchRequest { uid: batch.uid })).await??;
        tracing::info!(namespace = batch.namespace, name = batch.name, "deleted a batch");
    }
    Ok(())
}

/// `namesake` is the JobBatch that now has this batch's name.
pub(super) fn is_gone(batch: &BatchSummary, namesake: Option<&ObjectMeta>) -> bool {
    namesake.is_none_or(|it| it.uid.as_ref() != Some(&batch.uid) || it.deletion_timestamp.is_some())
}
