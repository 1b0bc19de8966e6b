//! Whether a slot could ever be on a node. These are kube-scheduler's rules, since it binds the pod.

use std::fmt;

use k8s_openapi::api::core::v1::{
    NodeSelector, NodeSelectorRequirement, NodeSelectorTerm, Taint, Toleration,
};
use kondor_protocol::NodeName;

use super::{demand::Demand, machine::Machine};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Misfit<'a> {
    Cordoned,
    Taint(&'a str),
    NodeSelector,
    VolumeAffinity,
    Insufficient(&'a str),
}

impl fmt::Display for Misfit<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cordoned => write!(formatter, "cordoned"),
            Self::Taint(key) => write!(formatter, "untolerated taint {key}"),
            Self::NodeSelector => write!(formatter, "not matching the node selector"),
            Self::VolumeAffinity => write!(formatter, "not matching the volume node affinity"),
            Self::Insufficient(resource) => write!(formatter, "insufficient {resource}"),
        }
    }
}

/// The first thing that rules the machine out, even with no slot on it.
pub fn misfit<'a>(
    demand: &'a Demand,
    volumes: &[&NodeSelector],
    name: &NodeName,
    machine: &'a Machine,
) -> Option<Misfit<'a>> {
    let job = &demand.spec.job;
    let labels = &machine.node.labels;
    let is_near = |volume: &&NodeSelector| {
        volume.node_selector_terms.iter().any(|term| selects(term, name, machine))
    };
    if job.node_selector.iter().any(|(key, value)| labels.get(key) != Some(value)) {
        Some(Misfit::NodeSelector)
    } else if !volumes.iter().all(is_near) {
        Some(Misfit::VolumeAffinity)
    } else if machine.node.cordoned {
        Some(Misfit::Cordoned)
    } else if let Some(taint) = untolerated_taint(machine, &job.tolerations) {
        Some(Misfit::Taint(&taint.key))
    } else {
        machine.capacity.lacking(&demand.requests).next().map(Misfit::Insufficient)
    }
}

pub fn untolerated_taint<'a>(machine: &'a Machine, own: &[Toleration]) -> Option<&'a Taint> {
    let tolerations = || own.iter().chain(&machine.group_tolerations);
    machine.node.taints.iter().find(|taint| !tolerations().any(|it| tolerates(it, taint)))
}

fn tolerates(toleration: &Toleration, taint: &Taint) -> bool {
    fn text(field: &Option<String>) -> &str {
        field.as_deref().unwrap_or_default()
    }
    let covers = |field, value: &str| text(field).is_empty() || text(field) == value;
    covers(&toleration.effect, &taint.effect)
        && covers(&toleration.key, &taint.key)
        && (text(&toleration.operator) == "Exists" || text(&toleration.value) == text(&taint.value))
}

fn selects(term: &NodeSelectorTerm, name: &NodeName, machine: &Machine) -> bool {
    let label = |key| machine.node.labels.get(key).map(String::as_str);
    let by_label = term.match_expressions.iter().flatten().map(|it| meets(it, label(&it.key)));
    // The name is the only field that a term can ask about.
    let by_name = term.match_fields.iter().flatten().map(|it| meets(it, Some(name.as_str())));
    by_label.chain(by_name).reduce(|all, next| all && next).unwrap_or(false)
}

fn meets(requirement: &NodeSelectorRequirement, value: Option<&str>) -> bool {
    let values = requirement.values.as_deref().unwrap_or_default();
    let is_listed = values.iter().any(|it| Some(it.as_str()) == value);
    let numbers = || Some((value?.parse::<i64>().ok()?, values.first()?.parse::<i64>().ok()?));
    match requirement.operator.as_str() {
        "In" => is_listed,
        "NotIn" => !is_listed,
        "Exists" => value.is_some(),
        "DoesNotExist" => value.is_none(),
        "Gt" => numbers().is_some_and(|(value, bound)| value > bound),
        "Lt" => numbers().is_some_and(|(value, bound)| value < bound),
        _ => false,
    }
}
