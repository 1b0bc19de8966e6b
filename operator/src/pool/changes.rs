//! What a change of a Pool's status deserves: how soon a write, and which Events.

use std::time::Duration;

use kondor_crds::{GroupStatus, PoolStatus, TroubledNode};

use crate::control::events::Notice;

const BETWEEN_COUNTS: Duration = Duration::from_secs(1);
const BETWEEN_CORE_SECONDS: Duration = Duration::from_secs(10);

/// How long after the last write this one may follow.
pub fn pause(before: &PoolStatus, after: &PoolStatus) -> Duration {
    if without_core_seconds(before) == without_core_seconds(after) {
        BETWEEN_CORE_SECONDS
    } else if without_usage(before) == without_usage(after) {
        BETWEEN_COUNTS
    } else {
        Duration::ZERO
    }
}

fn without_core_seconds(status: &PoolStatus) -> PoolStatus {
    let mut status = status.clone();
    for group in &mut status.groups {
        (group.core_seconds_given, group.core_seconds_lost) = (0, 0);
    }
    status
}

fn without_usage(status: &PoolStatus) -> PoolStatus {
    let mut status = PoolStatus { slots: 0, claimed_cpus: 0, ..without_core_seconds(status) };
    status.groups.iter_mut().for_each(|it| (it.slots, it.placeholders) = (0, 0));
    status.limits.retain(|it| it.capacity.is_some());
    status.limits.iter_mut().for_each(|it| it.used = 0);
    status.troubled_nodes.iter_mut().for_each(|it| it.detail.clear());
    status
}

pub fn notices(before: &PoolStatus, after: &PoolStatus) -> Vec<Notice> {
    let groups = after.groups.iter().filter(|group| {
        match before.groups.iter().find(|it| it.name == group.name) {
            Some(was) => was.state != group.state,
            // A new group that will never change is no news.
            None => group.next_change.is_some(),
        }
    });
    let troubled = after.troubled_nodes.iter().filter(|node| {
        !before.troubled_nodes.iter().any(|it| (&it.name, &it.state) == (&node.name, &node.state))
    });
    groups.map(group_notice).chain(troubled.map(node_notice)).collect()
}

fn group_notice(GroupStatus { name, state, next_change, .. }: &GroupStatus) -> Notice {
    let until = next_change.as_ref().map(|it| format!(" until {}", it.0)).unwrap_or_default();
    Notice::normal(format!("Group{state}"), format!("group {name} is {state}{until}"))
}

fn node_notice(TroubledNode { name, state, detail }: &TroubledNode) -> Notice {
    let colon = if detail.is_empty() { "" } else { ": " };
    Notice::warning(format!("Node{state}"), format!("{name} is {state}{colon}{detail}"))
}
