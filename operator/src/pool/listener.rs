//! One stream from each negotiator keeps a copy of its summary.

use std::{collections::HashSet, convert::Infallible, mem, sync::Arc};

use kondor_daemon::{Backoff, link::Link};
use kondor_protocol::v1::{PoolSummary, WatchPoolRequest, negotiator_client::NegotiatorClient};
use tonic::Status;

use crate::control::{Context, Sight, lock};

pub struct Report {
    /// Without its `occupied_nodes`.
    pub summary: PoolSummary,
    occupied: HashSet<String>,
}

impl Report {
    fn new(mut summary: PoolSummary) -> Self {
        Self { occupied: mem::take(&mut summary.occupied_nodes).into_iter().collect(), summary }
    }

    pub fn occupies(&self, node: &str) -> bool {
        self.occupied.contains(node)
    }
}

/// Runs for as long as the Pool exists.
pub async fn listen(context: Arc<Context>, pool: String, client: NegotiatorClient<Link>) {
    let mut backoff = Backoff::default();
    while context.negotiators.keep_if(&pool, || context.pools.get(None, &pool).is_some()) {
        let Err(status) = mirror(&context, &pool, client.clone(), &mut backoff).await;
        if context.negotiators.mark_down(&pool, status.message()) {
            context.pools.wake(None, &pool);
        }
        backoff.pause().await;
    }
    lock(&context.pool_memos).remove(&pool);
}

async fn mirror(
    context: &Context,
    pool: &str,
    mut client: NegotiatorClient<Link>,
    backoff: &mut Backoff,
) -> Result<Infallible, Status> {
    let mut stream = client.watch_pool(WatchPoolRequest {}).await?.into_inner();
    while let Some(summary) = stream.message().await? {
        backoff.reset();
        let report = Report::new(summary);
        let emptied = context.negotiators.update(pool, |sight| {
            let emptied: Option<Vec<_>> = match sight {
                Sight::Up(last) => {
                    Some(last.occupied.difference(&report.occupied).cloned().collect())
                }
                Sight::Unknown | Sight::Down(_) => None,
            };
            *sight = Sight::Up(report);
            emptied
        });
        match emptied.flatten() {
            Some(nodes) => nodes.iter().for_each(|node| context.nodes.wake(None, node)),
            None => context.nodes.wake_where(|node| node.pool() == Some(pool)),
        }
        context.pools.wake(None, pool);
    }
    Err(Status::unavailable("the connection was closed"))
}
