//! One stream from each schedd keeps a copy of its batches' summaries.

use std::{collections::HashMap, convert::Infallible, sync::Arc};

use kondor_daemon::{Backoff, link::Link};
use kondor_protocol::{
    BatchUid,
    v1::{BatchChanges, BatchSummary, WatchBatchesRequest, queue_client::QueueClient},
};
use tonic::Status;

use crate::control::{Context, Sight};

pub struct Queue {
    pub client: QueueClient<Link>,
    pub batches: HashMap<BatchUid, BatchSummary>,
}

impl Queue {
    /// Returns whether a batch was new.
    fn absorb(&mut self, changes: &BatchChanges) -> bool {
        for uid in &changes.deleted {
            self.batches.remove(&uid.as_str().into());
        }
        let known = self.batches.len();
        self.batches.extend(changes.changed.iter().map(|it| (it.uid.as_str().into(), it.clone())));
        self.batches.len() > known
    }
}

/// Runs for as long as the AccessPoint exists.
pub async fn listen(context: Arc<Context>, name: String, client: QueueClient<Link>) {
    let mut backoff = Backoff::default();
    while context.schedds.keep_if(&name, || context.access_points.get(None, &name).is_some()) {
        let Err(status) = mirror(&context, &name, client.clone(), &mut backoff).await;
        if context.schedds.mark_down(&name, status.message()) {
            wake_dependents(&context, &name);
        }
        backoff.pause().await;
    }
}

async fn mirror(
    context: &Context,
    name: &str,
    mut client: QueueClient<Link>,
    backoff: &mut Backoff,
) -> Result<Infallible, Status> {
    let ended = || Status::unavailable("the connection was closed");
    let mut stream = client.watch_batches(WatchBatchesRequest {}).await?.into_inner();
    let mut queue = Queue { client, batches: HashMap::new() };
    queue.absorb(&stream.message().await?.ok_or_else(ended)?);
    context.schedds.update(name, |sight| *sight = Sight::Up(queue));
    wake_dependents(context, name);
    context.sweep.notify_one();
    backoff.reset();
    loop {
        let changes = stream.message().await?.ok_or_else(ended)?;
        context.schedds.update(name, |sight| {
            // A JobBatch may have been deleted while it was being submitted.
            if let Sight::Up(queue) = sight
                && queue.absorb(&changes)
            {
                context.sweep.notify_one();
            }
        });
        for batch in &changes.changed {
            context.batches.wake(Some(&batch.namespace), &batch.name);
        }
    }
}

fn wake_dependents(context: &Context, name: &str) {
    context.access_points.wake(None, name);
    context.batches.wake_where(|it| it.0.as_ref().is_ok_and(|it| it.spec.access_point == name));
}
