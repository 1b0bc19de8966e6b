//! Where a pod is, what it takes, and whether it is a slot.

use std::time::Duration;

use k8s_openapi::api::core::v1::{Pod, PodSpec, ResourceRequirements};
use kondor_crds::labels;

use super::{amounts, phase::phase};
use crate::{
    ledger::facts::{Customer, PodFacts, SlotFacts},
    resources::{PODS, Resources},
};

/// `None` for another workload's pod that holds no room.
pub fn pod(pod: &Pod, pool: &str) -> Option<PodFacts> {
    let spec = pod.spec.as_ref()?;
    let status = pod.status.as_ref();
    let slot = slot(pod, pool);
    let node = match (&slot, status.and_then(|it| it.phase.as_deref())) {
        (Some(_), _) => spec.node_name.as_ref().or_else(|| pinned_node(spec)),
        (None, Some("Succeeded" | "Failed")) => None,
        // kube-scheduler keeps the room for a pod that has preempted others.
        (None, _) => spec.node_name.as_ref().or_else(|| status?.nominated_node_name.as_ref()),
    };
    Some(PodFacts { node: node?.as_str().into(), requests: requests(spec), slot })
}

fn slot(pod: &Pod, pool: &str) -> Option<SlotFacts> {
    let label = |key| pod.metadata.labels.as_ref()?.get(key).map(String::as_str);
    if label(labels::COMPONENT)? != "slot" || label(labels::POOL)? != pool {
        return None;
    }
    let grace = pod.metadata.deletion_grace_period_seconds;
    Some(SlotFacts {
        customer: Customer {
            access_point: label(labels::ACCESS_POINT)?.into(),
            shape: label(labels::SHAPE)?.into(),
        },
        tolerations: pod.spec.as_ref()?.tolerations.clone().unwrap_or_default(),
        phase: phase(pod),
        grace: grace.map(|seconds| Duration::from_secs(seconds.unsigned_abs())),
    })
}

fn pinned_node(spec: &PodSpec) -> Option<&String> {
    let affinity = spec.affinity.as_ref()?.node_affinity.as_ref()?;
    let selector = affinity.required_during_scheduling_ignored_during_execution.as_ref()?;
    selector.node_selector_terms.first()?.match_fields.as_ref()?.first()?.values.as_ref()?.first()
}

/// As kube-scheduler counts: init containers run one at a time, beside the sidecars before them.
fn requests(spec: &PodSpec) -> Resources {
    let of = |resources: &Option<ResourceRequirements>| {
        amounts(resources.as_ref().and_then(|it| it.requests.as_ref()))
    };
    let (mut running, mut peak) = (Resources::default(), Resources::default());
    for container in spec.init_containers.iter().flatten() {
        let mut beside = of(&container.resources);
        beside += &running;
        peak.raise_to(&beside);
        if container.restart_policy.as_deref() == Some("Always") {
            running = beside;
        }
    }
    for container in &spec.containers {
        running += &of(&container.resources);
    }
    peak.raise_to(&running);
    peak.raise_to(&of(&spec.resources));
    peak += &amounts(spec.overhead.as_ref());
    peak.with(PODS, 1)
}
