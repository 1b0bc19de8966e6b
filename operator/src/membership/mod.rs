//! Labels each Node with the Pool and the group that it belongs to, and marks those that may leave.

mod claim;
mod eviction;
mod host;
mod labelling;
mod notices;
mod refuge;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Node;
use kube::{ResourceExt, runtime::controller::Action};
use serde_json::json;

use crate::control::{self, Context, Error, Objects, Sight, lock};
use claim::Claim;
pub use eviction::{DaemonPod, daemon_pods, evict};
pub use host::Host;
use labelling::Observed;
pub use notices::announce;
pub use refuge::Refuge;

pub async fn reconcile(node: Arc<Host>, context: Arc<Context>) -> Result<Action, Error> {
    let (name, now, pools) = (node.name_any(), Timestamp::now(), context.pools.all());
    let claim = Claim::on(&node, &pools, now);
    let next_change = claim.as_ref().and_then(Claim::next_change);
    // A negotiator that does not answer may have slots anywhere.
    let is_occupied = node.pool().is_some_and(|pool| {
        claim::live(&pools).any(|it| it.name_any() == pool)
            && context.negotiators.look(pool, |it| it.occupies(&name)) != Sight::Up(false)
    });
    let observed = Observed { claim, is_occupied, has_refuge: has_refuge(&context, Some(&node)) };
    if let Some(labels) = labelling::relabel(node.labels(), &observed) {
        tracing::info!(%labels, "relabelling");
        let patch = json!({"metadata": {"labels": labels}});
        Objects::all::<Node>(&context.client).merge(&name, &patch).await?;
    }
    Ok(control::again_at(next_change))
}

/// Whether the daemons have a node that stays. A new answer concerns every node.
pub fn has_refuge(context: &Context, changed: Option<&Host>) -> bool {
    let (pools, now) = (context.pools.all(), Timestamp::now());
    let mut refuge = lock(&context.refuge);
    let before = refuge.exists();
    refuge.update(&context.nodes.store, changed, |node| refuge::is_refuge(node, &pools, now));
    if refuge.exists() != before {
        context.nodes.wake_all();
    }
    refuge.exists()
}
