//! The pod that an order stands for. With a job's defaults it passes Pod Security `restricted`.

mod mounts;
mod resources;
mod security;
#[cfg(test)]
mod tests;

use std::net::{IpAddr, SocketAddr};

use k8s_openapi::{
    api::core::v1::{
        Affinity, Container, EnvVar, NodeAffinity, NodeSelector, NodeSelectorRequirement,
        NodeSelectorTerm, Pod, PodSpec,
    },
    apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference},
};
use kondor_crds::{Pool, labels};
use kondor_protocol::address::PEER_PORT;
use kube::Resource;

use crate::ledger::Order;
pub use resources::{Limits, requests};

pub const SLOT_CONTAINER: &str = "slot";
const PRIORITY_CLASS: &str = "kondor-slot";
const GRACE_SECONDS: i64 = 30;

/// What all of a Pool's slots have in common.
#[derive(Clone)]
pub struct Site {
    pub pool: String,
    pub pool_uid: String,
    pub startd: IpAddr,
    pub kondor_image: String,
}

pub fn build(site: &Site, order: &Order, limits: Limits) -> Pod {
    let job = &order.spec.job;
    let wants_token = job.service_account_name.is_some();
    let spec = PodSpec {
        init_containers: Some(vec![installer(site, order, limits)]),
        containers: vec![slot(site, order, limits)],
        volumes: Some(mounts::volumes(job)),
        affinity: Some(pin_to(order.node.as_str())),
        node_selector: Some(job.node_selector.clone()),
        tolerations: Some(order.tolerations.clone()),
        priority_class_name: Some(PRIORITY_CLASS.into()),
        restart_policy: Some("Never".into()),
        termination_grace_period_seconds: Some(GRACE_SECONDS),
        security_context: Some(security::of_pod(job)),
        service_account_name: job.service_account_name.clone(),
        automount_service_account_token: job.automount_service_account_token.or(Some(wants_token)),
        image_pull_secrets: Some(job.image_pull_secrets.clone()),
        enable_service_links: Some(false),
        ..PodSpec::default()
    };
    Pod { metadata: metadata(site, order), spec: Some(spec), status: None }
}

fn metadata(site: &Site, order: &Order) -> ObjectMeta {
    let mut given = order.spec.job.pod_metadata.clone().unwrap_or_default();
    if !given.annotations.contains_key("sidecar.istio.io/inject") {
        given.labels.entry("sidecar.istio.io/inject".into()).or_insert("false".into());
    }
    given.annotations.entry("linkerd.io/inject".into()).or_insert("disabled".into());
    let own = [
        (labels::COMPONENT, "slot"),
        (labels::POOL, &site.pool),
        (labels::ACCESS_POINT, order.customer.access_point.as_str()),
        (labels::SHAPE, order.customer.shape.as_str()),
    ];
    given.labels.extend(own.map(|(key, value)| (key.to_owned(), value.to_owned())));
    let owner = OwnerReference {
        api_version: Pool::api_version(&()).into(),
        kind: Pool::kind(&()).into(),
        name: site.pool.clone(),
        uid: site.pool_uid.clone(),
        // `kubectl drain` refuses a pod that has no controller.
        controller: Some(true),
        block_owner_deletion: None,
    };
    ObjectMeta {
        name: Some(order.claim.to_string()),
        namespace: Some(order.spec.namespace.clone()),
        labels: Some(given.labels),
        annotations: Some(given.annotations),
        owner_references: Some(vec![owner]),
        ..ObjectMeta::default()
    }
}

fn installer(site: &Site, order: &Order, limits: Limits) -> Container {
    Container {
        name: "install-starter".into(),
        image: Some(site.kondor_image.clone()),
        // The node's startd runs this image, and the job's namespace may have no right to pull it.
        image_pull_policy: Some("IfNotPresent".into()),
        command: Some(["kondor-starter", "install", mounts::BIN].map(String::from).into()),
        resources: Some(resources::of_installer(&order.spec.job, limits)),
        security_context: Some(security::of_container(None)),
        volume_mounts: Some(mounts::of_installer()),
        termination_message_policy: Some("FallbackToLogsOnError".into()),
        ..Container::default()
    }
}

fn slot(site: &Site, order: &Order, limits: Limits) -> Container {
    let job = &order.spec.job;
    let own_env =
        [("KONDOR_NODE", order.node.as_str()), ("HOME", mounts::SCRATCH)].map(|(name, value)| {
            EnvVar { name: name.into(), value: Some(value.into()), value_from: None }
        });
    Container {
        name: SLOT_CONTAINER.into(),
        image: Some(job.image.clone()),
        image_pull_policy: job.image_pull_policy.clone(),
        command: Some(starter_command(site, order)),
        env: Some([&own_env[..], &job.env].concat()),
        env_from: Some(job.env_from.clone()),
        resources: Some(resources::of_slot(job, limits)),
        security_context: Some(security::of_container(job.security_context.as_ref())),
        volume_mounts: Some(mounts::of_slot(job)),
        termination_message_policy: Some("FallbackToLogsOnError".into()),
        ..Container::default()
    }
}

fn starter_command(site: &Site, order: &Order) -> Vec<String> {
    let mut command = vec![format!("{}/kondor-starter", mounts::BIN), "run".into()];
    // The kubelet would expand `$(name)` in a path.
    let mut flag =
        |name: &str, value: &str| command.extend([name.into(), value.replace('$', "$$")]);
    flag("--startd", &SocketAddr::new(site.startd, PEER_PORT).to_string());
    flag("--access-point", order.customer.access_point.as_str());
    flag("--claim", order.claim.as_str());
    flag("--scratch", mounts::SCRATCH);
    mounts::to_wipe(&order.spec.job).for_each(|folder| flag("--wipe", folder));
    command
}

/// As a DaemonSet does it. kube-scheduler still checks the node, and binds the volumes.
fn pin_to(node: &str) -> Affinity {
    let by_name = NodeSelectorRequirement {
        key: "metadata.name".into(),
        operator: "In".into(),
        values: Some(vec![node.into()]),
    };
    let term = NodeSelectorTerm { match_fields: Some(vec![by_name]), match_expressions: None };
    let node_affinity = NodeAffinity {
        required_during_scheduling_ignored_during_execution: Some(NodeSelector {
            node_selector_terms: vec![term],
        }),
        ..NodeAffinity::default()
    };
    Affinity { node_affinity: Some(node_affinity), ..Affinity::default() }
}
