//! The groups' part of a Pool's status. States come from the spec and the clock, so they are right
//! without the negotiator.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kondor_crds::{
    GroupStatus, Pool,
    tenure::{LENT_GROUP, State},
};
use kondor_protocol::v1::PoolSummary;

use crate::control::Sight;

pub fn statuses(pool: &Pool, negotiator: &Sight<PoolSummary>, now: Timestamp) -> Vec<GroupStatus> {
    let before = pool.status.as_ref().map_or(&[][..], |it| &it.groups);
    let declared = pool.spec.node_groups.iter().map(|group| {
        let tenure = pool.group_tenure(group, now);
        GroupStatus {
            state: tenure.state.to_string(),
            next_change: tenure.next_change.and_then(whole_second).map(Time),
            ..counts(&group.name, before, negotiator)
        }
    });
    declared.chain(lent(before, negotiator)).collect()
}

pub fn next_change(pool: &Pool, now: Timestamp) -> Option<Timestamp> {
    pool.spec.node_groups.iter().filter_map(|it| pool.group_tenure(it, now).next_change).min()
}

pub fn one_line(groups: &[GroupStatus]) -> String {
    let describe = |GroupStatus { name, nodes, state, next_change, .. }: &GroupStatus| {
        let until = next_change.as_ref().map(|it| format!(" until {}", it.0));
        format!("{name}: {nodes} {state}{}", until.unwrap_or_default())
    };
    groups.iter().map(describe).collect::<Vec<_>>().join(", ")
}

/// Each of its nodes has a closing of its own, so the row is open while it has any.
fn lent(before: &[GroupStatus], negotiator: &Sight<PoolSummary>) -> Option<GroupStatus> {
    let mut row = counts(LENT_GROUP, before, negotiator);
    let is_open = row.nodes > 0 || row.slots > 0;
    let was_used = !row.state.is_empty() || row.core_seconds_given > 0;
    if matches!(negotiator, Sight::Up(_)) {
        row.state = if is_open { State::Open } else { State::Closed }.to_string();
    }
    (is_open || was_used).then_some(row)
}

/// The core-seconds never go down: a new negotiator goes on from those in the status.
fn counts(name: &str, before: &[GroupStatus], negotiator: &Sight<PoolSummary>) -> GroupStatus {
    let last = before.iter().find(|it| it.name == name).cloned().unwrap_or_default();
    let last = GroupStatus { name: name.to_owned(), ..last };
    let summary = match negotiator {
        Sight::Unknown => return last,
        Sight::Down(_) => None,
        Sight::Up(summary) => summary.groups.iter().find(|it| it.name == name),
    };
    let summary = summary.cloned().unwrap_or_default();
    GroupStatus {
        nodes: summary.nodes,
        slots: summary.slots,
        placeholders: summary.placeholders,
        core_seconds_given: summary.core_seconds_given.max(last.core_seconds_given),
        core_seconds_lost: summary.core_seconds_lost.max(last.core_seconds_lost),
        ..last
    }
}

/// The API server keeps no more, and a status that never reads back equal is written for ever.
fn whole_second(time: Timestamp) -> Option<Timestamp> {
    Timestamp::from_second(time.as_second()).ok()
}
