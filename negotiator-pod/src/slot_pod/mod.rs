//! The pods that orders stand for. With a job's defaults they pass Pod Security `restricted`.

mod metadata;
mod mounts;
pub mod placeholder;
mod resources;
mod security;
#[cfg(test)]
mod tests;

use std::{
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use k8s_openapi::api::core::v1::{
    Affinity, Container, EnvVar, NodeAffinity, NodeSelector, NodeSelectorRequirement,
    NodeSelectorTerm, Pod, PodSpec,
};
use kondor_crds::tenure::Kind;
use kondor_protocol::address::PEER_PORT;

use crate::ledger::Order;
pub use metadata::{LIMIT_UNITS, NODE_UID, OWNER};
pub use resources::{Limits, quota_charge};

pub const SLOT_CONTAINER: &str = "slot";
pub const GRACE: Duration = Duration::from_secs(30);
const PRIORITY_CLASS: &str = "kondor-slot";
/// As low as the other, but it preempts placeholders. One that was only deleted would leave its
/// room to the next placeholder.
pub const BURST_SLOT_PRIORITY_CLASS: &str = "kondor-burst-slot";

#[derive(Clone)]
pub struct Installation {
    pub namespace: String,
    pub image: String,
    pub image_pull_secrets: Vec<String>,
}

/// What all of a Pool's pods have in common.
#[derive(Clone)]
pub struct Site {
    pub pool: String,
    pub pool_uid: String,
    pub startd: IpAddr,
    pub kondor: Installation,
}

pub fn build(site: &Site, order: &Order, limits: Limits) -> Pod {
    let job = &order.spec.job;
    let wants_token = job.service_account_name.is_some();
    let priority_class =
        if order.kind == Kind::Burst { BURST_SLOT_PRIORITY_CLASS } else { PRIORITY_CLASS };
    let spec = PodSpec {
        init_containers: Some(vec![installer(site, order, limits)]),
        containers: vec![slot(site, order, limits)],
        volumes: Some(mounts::volumes(job)),
        affinity: pin_to(order.node.as_str()),
        node_selector: Some(job.node_selector.clone()),
        tolerations: Some(order.tolerations.clone()),
        priority_class_name: Some(priority_class.into()),
        restart_policy: Some("Never".into()),
        termination_grace_period_seconds: Some(GRACE.as_secs().cast_signed()),
        security_context: Some(security::of_pod(job)),
        service_account_name: job.service_account_name.clone(),
        automount_service_account_token: job.automount_service_account_token.or(Some(wants_token)),
        image_pull_secrets: Some(job.image_pull_secrets.clone()),
        enable_service_links: Some(false),
        ..PodSpec::default()
    };
    Pod { metadata: metadata::of_slot(site, order), spec: Some(spec), status: None }
}

fn installer(site: &Site, order: &Order, limits: Limits) -> Container {
    Container {
        name: "install-starter".into(),
        image: Some(site.kondor.image.clone()),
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
fn pin_to(node: &str) -> Option<Affinity> {
    let by_name = NodeSelectorRequirement {
        key: "metadata.name".into(),
        operator: "In".into(),
        values: Some(vec![node.into()]),
    };
    require(vec![NodeSelectorTerm { match_fields: Some(vec![by_name]), match_expressions: None }])
}

/// With no terms, any node will do.
fn require(node_selector_terms: Vec<NodeSelectorTerm>) -> Option<Affinity> {
    let selector =
        (!node_selector_terms.is_empty()).then_some(NodeSelector { node_selector_terms })?;
    let node_affinity = NodeAffinity {
        required_during_scheduling_ignored_during_execution: Some(selector),
        ..NodeAffinity::default()
    };
    Some(Affinity { node_affinity: Some(node_affinity), ..Affinity::default() })
}
