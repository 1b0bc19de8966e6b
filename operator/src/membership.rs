//! Labels each Node with the Pool and the group that it belongs to.

use std::{collections::BTreeMap, sync::Arc};

use k8s_openapi::api::core::v1::Node;
use kondor_crds::{Pool, labels};
use kube::{
    Resource, ResourceExt,
    core::{DeserializeGuard, PartialObjectMeta},
    runtime::controller::Action,
};
use serde_json::{Value, json};

use crate::control::{Context, Error, Objects};

pub async fn reconcile(
    node: Arc<PartialObjectMeta<Node>>,
    context: Arc<Context>,
) -> Result<Action, Error> {
    if let Some(labels) = relabel(node.labels(), &context.pools.all()) {
        tracing::info!(%labels, "relabelling");
        let patch = json!({"metadata": {"labels": labels}});
        Objects::all::<Node>(&context.client).merge(&node.name_any(), &patch).await?;
    }
    Ok(Action::await_change())
}

/// The labels to merge into a Node's, if they are wrong. The oldest Pool that selects it gets it.
fn relabel(
    node: &BTreeMap<String, String>,
    pools: &[Arc<DeserializeGuard<Pool>>],
) -> Option<Value> {
    // A selector that could see these two would undo its own work.
    let mut own = node.clone();
    let current = (own.remove(labels::POOL), own.remove(labels::GROUP));
    let claims =
        pools.iter().filter(|it| it.meta().deletion_timestamp.is_none()).filter_map(|pool| {
            let group = match &pool.0 {
                Ok(pool) => pool.spec.group_of(&own)?.name.clone(),
                // A Pool that can't be read keeps the members that it has.
                Err(_) => current.1.clone().filter(|_| current.0 == pool.meta().name)?,
            };
            Some((pool.creation_timestamp(), pool.name_any(), group))
        });
    let wanted = claims.min().map(|(_, pool, group)| (pool, group)).unzip();
    (wanted != current).then(|| json!({labels::POOL: wanted.0, labels::GROUP: wanted.1}))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pool(name: &str, year: u32, groups: Value) -> Arc<DeserializeGuard<Pool>> {
        let metadata =
            json!({"name": name, "creationTimestamp": format!("{year}-01-01T00:00:00Z")});
        serde_json::from_value(json!({"metadata": metadata, "spec": {"nodeGroups": groups}}))
            .map(Arc::new)
            .unwrap()
    }

    fn group(name: &str, labels: Value) -> Value {
        json!({"name": name, "selector": {"matchLabels": labels}})
    }

    fn member(pool: &str, group: &str) -> Value {
        json!({labels::POOL: pool, labels::GROUP: group})
    }

    fn patch(node: Value, pools: &[Arc<DeserializeGuard<Pool>>]) -> Option<Value> {
        relabel(&serde_json::from_value(node).unwrap(), pools)
    }

    #[test]
    fn a_node_joins_the_first_group_of_the_oldest_pool_that_selects_it() {
        let gpu = json!({"gpu": "yes"});
        let pools = [
            pool("a-young", 2025, json!([group("all", json!({}))])),
            pool("old", 2020, json!([group("z-first", gpu.clone()), group("second", gpu.clone())])),
        ];
        assert_eq!(patch(gpu, &pools), Some(member("old", "z-first")));
        assert_eq!(patch(json!({}), &pools), Some(member("a-young", "all")));
        assert_eq!(patch(member("a-young", "all"), &pools), None);
    }

    #[test]
    fn a_node_that_no_pool_selects_loses_both_labels() {
        let removal = Some(json!({labels::POOL: null, labels::GROUP: null}));
        let by_membership = [pool("p", 2020, json!([group("g", member("p", "g"))]))];
        assert_eq!(patch(member("p", "g"), &[]), removal);
        assert_eq!(patch(member("p", "g"), &by_membership), removal);
        assert_eq!(patch(json!({}), &[]), None);
    }

    #[test]
    fn an_unreadable_pool_neither_loses_nor_gains_members() {
        let pools = [pool("broken", 2020, json!("not a list"))];
        assert_eq!(patch(member("broken", "g"), &pools), None);
        assert_eq!(patch(json!({}), &pools), None);
    }
}
