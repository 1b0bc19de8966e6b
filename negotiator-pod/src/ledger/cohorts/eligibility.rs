//! Whether a slot could ever be on a node: by the expressions of the job and the machine, and by
//! kube-scheduler's rules, since it binds the pod.

use std::{collections::BTreeMap, fmt, ops::ControlFlow, sync::Arc};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{NodeSelector, NodeSelectorRequirement, Taint, Toleration};
use kondor_crds::{NodeGroup, labels, tenure::State};

use super::Demand;
use crate::{
    ledger::{
        ads::{Bargain, MAX_MATCH_STEPS},
        facts::GuestFacts,
        hosts::Machine,
        policy::GroupName,
    },
    resources::Resources,
};

const HOSTNAME: &str = "kubernetes.io/hostname";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Misfit {
    /// With the time of its next opening, if it has one.
    NotLent(Option<Timestamp>),
    Joining,
    ClosingSoon,
    SetAside,
    BeingRemoved,
    Cordoned,
    Taint(String),
    NodeSelector,
    VolumeAffinity,
    /// The image has nothing for it.
    Architecture(String),
    Insufficient(String),
    /// One clause of the job's.
    Requirement(Arc<str>),
    /// One clause of the group's.
    Start(GroupName, String),
    Preempt(GroupName),
    NoPolicy(GroupName),
    /// What `concurrencyLimitsExpr` gave.
    BadLimits(String),
    TooCostly,
}

impl fmt::Display for Misfit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotLent(_) => write!(formatter, "not lent at present"),
            Self::Joining => write!(formatter, "not yet labelled as a member"),
            Self::ClosingSoon => write!(formatter, "closing too soon"),
            Self::SetAside => write!(formatter, "set aside for failing jobs"),
            Self::BeingRemoved => write!(formatter, "being removed by an autoscaler"),
            Self::Cordoned => write!(formatter, "cordoned"),
            Self::Taint(key) => write!(formatter, "untolerated taint {key}"),
            Self::NodeSelector => write!(formatter, "not matching the node selector"),
            Self::VolumeAffinity => write!(formatter, "not matching the volume node affinity"),
            Self::Architecture(name) => {
                write!(formatter, "of architecture {name}, which the image lacks")
            }
            Self::Insufficient(resource) => write!(formatter, "insufficient {resource}"),
            Self::Requirement(clause) => write!(formatter, "not meeting the requirement {clause}"),
            Self::Start(group, clause) => {
                write!(formatter, "refusing it by group {group}'s start clause {clause}")
            }
            Self::Preempt(group) => {
                write!(formatter, "where group {group}'s policy would preempt it")
            }
            Self::NoPolicy(group) => {
                write!(formatter, "in group {group}, whose policy has an error")
            }
            Self::TooCostly => write!(
                formatter,
                "on which the expressions nest too deeply or take over {MAX_MATCH_STEPS} steps"
            ),
            Self::BadLimits(value) => {
                write!(
                    formatter,
                    "for which concurrencyLimitsExpr gives {value}, not a list of limits"
                )
            }
        }
    }
}

/// Names all that rules the machine out even with no slot on it, until `found` has heard enough.
/// What would not pass by waiting comes first.
pub fn rule_out<B>(
    demand: &Demand,
    volumes: &[NodeSelector],
    machine: &Machine,
    bargain: &Bargain,
    mut found: impl FnMut(Misfit) -> ControlFlow<B>,
) -> ControlFlow<B> {
    let job = &demand.spec.job;
    if !has_labels(machine, &job.node_selector) {
        found(Misfit::NodeSelector)?;
    }
    if !volumes.iter().all(|volume| selects(volume, machine)) {
        found(Misfit::VolumeAffinity)?;
    }
    if demand.image.has_nothing_for(&machine.node) {
        found(Misfit::Architecture(machine.node.architecture().into()))?;
    }
    bargain.misfits.iter().cloned().try_for_each(&mut found)?;
    let is_open = machine.state == State::Open;
    if !is_open {
        // What its lender runs by day says nothing of the night.
        too_small(&machine.node.allocatable, &demand.requests, &mut found)?;
        found(Misfit::NotLent(machine.next_change.filter(|_| machine.is_closed())))?;
    } else if !machine.has_joined {
        found(Misfit::Joining)?;
    }
    if machine.is_being_removed() {
        found(Misfit::BeingRemoved)?;
    } else if machine.node.cordoned {
        found(Misfit::Cordoned)?;
    } else if let Some(taint) = untolerated_taints(machine, &job.tolerations).next() {
        found(Misfit::Taint(taint.key.clone()))?;
    }
    if is_open {
        too_small(&machine.capacity, &demand.requests, &mut found)?;
    }
    if machine.is_resting {
        found(Misfit::SetAside)?;
    }
    ControlFlow::Continue(())
}

fn too_small<B>(
    capacity: &Resources,
    requests: &Resources,
    found: impl FnMut(Misfit) -> ControlFlow<B>,
) -> ControlFlow<B> {
    if capacity.covers(requests) {
        return ControlFlow::Continue(());
    }
    capacity.lacking(requests).map(|it| Misfit::Insufficient(it.into())).try_for_each(found)
}

/// Whether the pod would fit if the slots left.
pub fn admits_guest(guest: &GuestFacts, machine: &Machine) -> bool {
    let is_tolerated = |taint| guest.tolerations.iter().any(|it| tolerates(it, taint));
    machine.has_joined
        && !machine.is_closed()
        && !machine.node.cordoned
        && has_labels(machine, &guest.node_selector)
        && guest.affinity.as_ref().is_none_or(|affinity| selects(affinity, machine))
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
        && group.node_requirements().all(agrees)
}

pub fn untolerated_taints<'a>(
    machine: &'a Machine,
    own: &'a [Toleration],
) -> impl Iterator<Item = &'a Taint> {
    let tolerations = || own.iter().chain(&machine.group.tolerations);
    machine.node.taints.iter().filter(move |taint| !tolerations().any(|it| tolerates(it, taint)))
}

pub fn has_labels(machine: &Machine, wanted: &BTreeMap<String, String>) -> bool {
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

fn selects(selector: &NodeSelector, machine: &Machine) -> bool {
    let label = |key| machine.node.labels.get(key).map(String::as_str);
    selector.node_selector_terms.iter().any(|term| {
        let by_label = term.match_expressions.iter().flatten().map(|it| meets(it, label(&it.key)));
        // The name is the only field that a term can ask about.
        let by_name =
            term.match_fields.iter().flatten().map(|it| meets(it, Some(machine.name.as_str())));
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
