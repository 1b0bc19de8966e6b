//! The pod that stands for a slot on a node that does not exist yet.

use k8s_openapi::{
    api::core::v1::{
        Container, LocalObjectReference, NodeSelector, NodeSelectorRequirement, NodeSelectorTerm,
        Pod, PodSpec, ResourceRequirements,
    },
    apimachinery::pkg::api::resource::Quantity,
};
use kondor_crds::{JobTemplate, labels};

use super::{Site, metadata, require, resources, security};
use crate::{
    ledger::PlaceholderOrder,
    resources::{CPU, PODS},
};

/// Below a slot's, and above -10, where cluster-autoscaler stops caring.
const PRIORITY_CLASS: &str = "kondor-burst";
const MAX_TERMS: usize = 64;

pub fn build(site: &Site, order: &PlaceholderOrder) -> Pod {
    let job = &order.spec.job;
    let mut metadata = metadata::common(site, &order.customer, "burst");
    metadata.name = Some(order.name.clone());
    metadata.namespace = Some(site.kondor.namespace.clone());
    metadata.labels.get_or_insert_default().insert(labels::GROUP.into(), order.group.name.clone());
    metadata
        .annotations
        .get_or_insert_default()
        .insert(metadata::SAFE_TO_EVICT.into(), "true".into());
    // A node gets these only once it has joined, so no autoscaler expects them.
    let mut node_selector = job.node_selector.clone();
    node_selector.retain(|key, _| !labels::ON_NODES.contains(&key.as_str()));
    let pull_secrets = site.kondor.image_pull_secrets.iter().cloned();
    let container = Container {
        name: "placeholder".into(),
        image: Some(site.kondor.image.clone()),
        image_pull_policy: Some("IfNotPresent".into()),
        command: Some(["kondor-starter", "wait"].map(String::from).into()),
        resources: Some(requirements(order)),
        security_context: Some(security::of_own_container(&JobTemplate::default())),
        ..Container::default()
    };
    let spec = PodSpec {
        containers: vec![container],
        affinity: require(terms(order)),
        node_selector: Some(node_selector),
        tolerations: Some([&order.group.tolerations[..], &job.tolerations].concat()),
        priority_class_name: Some(PRIORITY_CLASS.into()),
        termination_grace_period_seconds: Some(0),
        security_context: Some(security::of_pod(&JobTemplate::default())),
        automount_service_account_token: Some(false),
        image_pull_secrets: Some(pull_secrets.map(|name| LocalObjectReference { name }).collect()),
        enable_service_links: Some(false),
        ..PodSpec::default()
    };
    Pod { metadata, spec: Some(spec), status: None }
}

fn requirements(order: &PlaceholderOrder) -> ResourceRequirements {
    let quantity = |(name, amount): (&str, i64)| {
        let unit = if name == CPU { "m" } else { "" };
        (name.to_owned(), Quantity(format!("{amount}{unit}")))
    };
    let requests = order.requests.amounts().filter(|(name, _)| *name != PODS).map(quantity);
    resources::with_limits(requests.collect(), resources::Limits::Hard)
}

/// A node must meet the group's selector, and one term of each volume's.
fn terms(order: &PlaceholderOrder) -> Vec<NodeSelectorTerm> {
    let group = NodeSelectorTerm {
        match_expressions: Some(order.group.node_requirements().collect()),
        match_fields: None,
    };
    let narrow = |terms: Vec<NodeSelectorTerm>, volume: &NodeSelector| {
        let pairs =
            terms.iter().flat_map(|a| volume.node_selector_terms.iter().map(move |b| (a, b)));
        pairs.map(|(a, b)| both(a, b)).take(MAX_TERMS).collect()
    };
    let mut terms = order.volumes.iter().fold(vec![group], narrow);
    // An empty term would select no node, where an empty selector selects all.
    terms.retain(|it| it.match_expressions.iter().chain(&it.match_fields).any(|it| !it.is_empty()));
    terms
}

fn both(a: &NodeSelectorTerm, b: &NodeSelectorTerm) -> NodeSelectorTerm {
    type Requirements = Option<Vec<NodeSelectorRequirement>>;
    let join =
        |a: &Requirements, b: &Requirements| Some(a.iter().chain(b).flatten().cloned().collect());
    NodeSelectorTerm {
        match_expressions: join(&a.match_expressions, &b.match_expressions),
        match_fields: join(&a.match_fields, &b.match_fields),
    }
}
