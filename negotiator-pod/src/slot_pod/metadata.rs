//! The labels and annotations from which a restarted negotiator rebuilds its ledger, and those for
//! service meshes and autoscalers.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use kondor_crds::{DEFAULT_OWNER, Pool, labels};
use kube::Resource;

use super::Site;
use crate::ledger::{Order, facts::Customer};

/// The UID of the Node that a slot was made for.
pub const NODE_UID: &str = "kondor.dev/node-uid";
/// The units of concurrency limits that a slot holds, as JSON.
pub const LIMIT_UNITS: &str = "kondor.dev/limits";
/// Whose share a slot counts in, inside its namespace.
pub const OWNER: &str = "kondor.dev/owner";
pub const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
const DO_NOT_DISRUPT: &str = "karpenter.sh/do-not-disrupt";
const ISTIO_INJECTION: &str = "sidecar.istio.io/inject";
const LINKERD_INJECTION: &str = "linkerd.io/inject";

pub fn common(site: &Site, customer: &Customer, component: &str) -> ObjectMeta {
    let owner = OwnerReference {
        api_version: Pool::api_version(&()).into(),
        kind: Pool::kind(&()).into(),
        name: site.pool.clone(),
        uid: site.pool_uid.clone(),
        // `kubectl drain` refuses a pod that has no controller.
        controller: Some(true),
        block_owner_deletion: None,
    };
    let labels = map([
        (labels::COMPONENT, component),
        (labels::POOL, &site.pool),
        (labels::ACCESS_POINT, customer.access_point.as_str()),
        (labels::SHAPE, customer.shape.as_str()),
        (ISTIO_INJECTION, "false"),
    ]);
    ObjectMeta {
        labels: Some(labels),
        annotations: Some(map([(LINKERD_INJECTION, "disabled")])),
        owner_references: Some(vec![owner]),
        ..ObjectMeta::default()
    }
}

pub fn of_slot(site: &Site, order: &Order) -> ObjectMeta {
    let job = &order.spec.job;
    let mut given = job.pod_metadata.clone().unwrap_or_default();
    let mut metadata = common(site, &order.customer, "slot");
    metadata.name = Some(order.claim.to_string());
    metadata.namespace = Some(order.spec.namespace.clone());

    let labels = metadata.labels.get_or_insert_default();
    if given.labels.contains_key(ISTIO_INJECTION) || given.annotations.contains_key(ISTIO_INJECTION)
    {
        labels.remove(ISTIO_INJECTION);
    }
    given.labels.append(labels);
    *labels = given.labels;

    // A slot without a job is gone within seconds, so the marks need never be taken off.
    let annotations = metadata.annotations.get_or_insert_default();
    annotations.extend(map([(SAFE_TO_EVICT, "false"), (DO_NOT_DISRUPT, "true")]));
    annotations.extend(given.annotations);
    let units =
        order.units.iter().map(|(name, units)| (&**name, *units)).collect::<BTreeMap<_, _>>();
    let (units, owner) = (serde_json::json!(units).to_string(), order.spec.owner.as_deref());
    annotations.extend(map([
        (NODE_UID, &order.node_uid),
        (LIMIT_UNITS, &units),
        (OWNER, owner.unwrap_or(DEFAULT_OWNER)),
    ]));
    metadata
}

fn map<const N: usize>(pairs: [(&str, &str); N]) -> BTreeMap<String, String> {
    pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).into()
}
