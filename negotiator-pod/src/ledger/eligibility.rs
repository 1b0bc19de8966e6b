//! Whether a slot could ever be on a node. These are kube-scheduler's rules, since it binds the pod.

use std::{collections::BTreeMap, fmt, time::Duration};

use k8s_openapi::{
    api::core::v1::{NodeSelector, NodeSelectorRequirement, Taint, Toleration},
    apimachinery::pkg::apis::meta::v1::LabelSelector,
};
use kondor_crds::{NodeGroup, labels, tenure::State};
use kondor_protocol::NodeName;

use super::{Ledger, demand::Demand, facts::GuestFacts, machine::Machine};

/// About how long a new slot takes to start its first job.
const SLOT_START: Duration = Duration::from_secs(4);
const HOSTNAME: &str = "kubernetes.io/hostname";

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Misfit<'a> {
    NotLent,
    Joining,
    ClosingSoon,
    SetAside,
    BeingRemoved,
    Cordoned,
    Taint(&'a str),
    NodeSelector,
    VolumeAffinity,
    Insufficient(&'a str),
}

impl fmt::Display for Misfit<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotLent => write!(formatter, "not lent at present"),
            Self::Joining => write!(formatter, "not yet labelled as a member"),
            Self::ClosingSoon => write!(formatter, "closing too soon"),
            Self::SetAside => write!(formatter, "set aside for failing jobs"),
            Self::BeingRemoved => write!(formatter, "being removed by an autoscaler"),
            Self::Cordoned => write!(formatter, "cordoned"),
            Self::Taint(key) => write!(formatter, "untolerated taint {key}"),
            Self::NodeSelector => write!(formatter, "not matching the node selector"),
            Self::VolumeAffinity => write!(formatter, "not matching the volume node affinity"),
            Self::Insufficient(resource) => write!(formatter, "insufficient {resource}"),
        }
    }
}

impl Ledger {
    /// The first thing that rules the machine out, even with no slot on it.
    pub(super) fn misfit<'a>(
        &self,
        demand: &'a Demand,
        volumes: &[&NodeSelector],
        name: &NodeName,
        machine: &'a Machine,
    ) -> Option<Misfit<'a>> {
        let job = &demand.spec.job;
        Some(if !has_labels(machine, &job.node_selector) {
            Misfit::NodeSelector
        } else if !volumes.iter().all(|volume| selects(volume, name, machine)) {
            Misfit::VolumeAffinity
        } else if machine.state != State::Open {
            Misfit::NotLent
        } else if !machine.has_joined {
            Misfit::Joining
        } else if machine.is_being_removed() {
            Misfit::BeingRemoved
        } else if machine.node.cordoned {
            Misfit::Cordoned
        } else if let Some(taint) = untolerated_taints(machine, &job.tolerations).next() {
            Misfit::Taint(&taint.key)
        } else if let Some(resource) = machine.capacity.lacking(&demand.requests).next() {
            Misfit::Insufficient(resource)
        } else if !demand.can_finish(machine.closing, SLOT_START, &self.clock) {
            Misfit::ClosingSoon
        } else if self.is_resting(name) {
            Misfit::SetAside
        } else {
            return None;
        })
    }
}

/// Whether the pod would fit if the slots left.
pub fn admits_guest(guest: &GuestFacts, name: &NodeName, machine: &Machine) -> bool {
    let is_tolerated = |taint| guest.tolerations.iter().any(|it| tolerates(it, taint));
    machine.has_joined
        && !machine.is_closed()
        && !machine.node.cordoned
        && has_labels(machine, &guest.node_selector)
        && guest.affinity.as_ref().is_none_or(|affinity| selects(affinity, name, machine))
        && machine.node.taints.iter().all(is_tolerated)
        && machine.capacity.covers(&guest.requests)
}

/// Whether a node that is yet to be made could be both in the group and what the job selects.
pub fn could_be_in(demand: &Demand, pool: &str, group: &NodeGroup) -> bool {
    let wanted = &demand.spec.job.node_selector;
    let agrees = |it: NodeSelectorRequirement| {
        wanted.get(&it.key).is_none_or(|value| meets(&it, Some(value)))
    };
    let on_joining = [
        (labels::POOL, pool),
        (labels::GROUP, &group.name),
        (labels::TRANSIENT, labels::TRANSIENT_BURST),
    ];
    !wanted.contains_key(HOSTNAME)
        && on_joining.iter().all(|(key, value)| wanted.get(*key).is_none_or(|it| it == value))
        && requirements_of(&group.selector).all(agrees)
}

pub fn requirements_of(selector: &LabelSelector) -> impl Iterator<Item = NodeSelectorRequirement> {
    let by_label = selector.match_labels.clone().into_iter().flatten();
    let by_label = by_label.map(|(key, value)| (key, "In".to_owned(), Some(vec![value])));
    let by_expression = selector.match_expressions.clone().into_iter().flatten();
    by_label
        .chain(by_expression.map(|it| (it.key, it.operator, it.values)))
        .map(|(key, operator, values)| NodeSelectorRequirement { key, operator, values })
}

pub fn untolerated_taints<'a>(
    machine: &'a Machine,
    own: &'a [Toleration],
) -> impl Iterator<Item = &'a Taint> {
    let tolerations = || own.iter().chain(&machine.group_tolerations);
    machine.node.taints.iter().filter(move |taint| !tolerations().any(|it| tolerates(it, taint)))
}

fn has_labels(machine: &Machine, wanted: &BTreeMap<String, String>) -> bool {
    wanted.iter().all(|(key, value)| machine.node.labels.get(key) == Some(value))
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

fn selects(selector: &NodeSelector, name: &NodeName, machine: &Machine) -> bool {
    let label = |key| machine.node.labels.get(key).map(String::as_str);
    selector.node_selector_terms.iter().any(|term| {
        let by_label = term.match_expressions.iter().flatten().map(|it| meets(it, label(&it.key)));
        // The name is the only field that a term can ask about.
        let by_name = term.match_fields.iter().flatten().map(|it| meets(it, Some(name.as_str())));
        by_label.chain(by_name).reduce(|all, next| all && next).unwrap_or(false)
    })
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
