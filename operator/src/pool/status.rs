//! What a Pool's status should say.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use kondor_crds::{LimitStatus, Pool, PoolStatus, TroubledNode};
use kondor_protocol::{address, v1::PoolSummary};
use kube::ResourceExt;

use super::{groups, warnings};
use crate::control::{
    Sight,
    conditions::{self, Finding, READY},
};

const MAX_TROUBLED_NODES: usize = 32;

#[derive(Clone, Default)]
pub struct Startds {
    pub address: Option<String>,
    pub health: Health,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Health {
    /// One is ready, or none is wanted.
    #[default]
    Serving,
    /// They are starting, or their nodes are down.
    Absent,
    /// None is ready, and one can't be started or keeps crashing.
    Failing,
}

pub struct Observed<'a> {
    pub negotiator: Sight<PoolSummary>,
    /// None if the workloads could not be applied.
    pub startds: Option<Startds>,
    /// Why the API server refused a workload.
    pub refusal: Option<&'a str>,
}

pub fn status(pool: &Pool, observed: Observed, now: Timestamp) -> PoolStatus {
    let mut status = pool.status.clone().unwrap_or_default();
    status.conditions = conditions(pool, &status, &observed, now);
    if conditions::holds(&status.conditions, READY) {
        status.first_ready_time.get_or_insert(Time(now));
    }
    status.startd_address = observed.startds.and_then(|it| it.address).or(status.startd_address);
    status.groups = groups::statuses(pool, &observed.negotiator, now);
    status.last_good_policies = pool.last_good_policies();
    status.group_summary = groups::one_line(&status.groups);
    match observed.negotiator {
        Sight::Unknown => status,
        Sight::Down(_) => PoolStatus { nodes: 0, cpus: 0, claimed_cpus: 0, slots: 0, ..status },
        Sight::Up(summary) => with_summary(status, summary),
    }
}

fn conditions(
    pool: &Pool,
    before: &PoolStatus,
    observed: &Observed,
    now: Timestamp,
) -> Vec<Condition> {
    let stamp = |it: Finding| it.stamp(&before.conditions, pool.metadata.generation, now);
    let ready = readiness(&pool.name_any(), before.first_ready_time.is_some(), observed)
        .map(stamp)
        .or_else(|| before.conditions.iter().find(|it| it.type_ == READY).cloned());
    ready.into_iter().chain(warnings::findings(pool).map(stamp)).collect()
}

/// An install waits for a startd. After that, nodes come and go without it being a fault.
fn readiness(pool: &str, has_been_ready: bool, observed: &Observed) -> Option<Finding> {
    let Observed { negotiator, startds, refusal } = observed;
    let daemon = address::negotiator(pool);
    let finding = conditions::readiness(&daemon, negotiator, *refusal, "NegotiatorUnavailable")?;
    if !finding.holds {
        return Some(finding);
    }
    Some(match startds.as_ref()?.health {
        Health::Serving => finding,
        Health::Absent if has_been_ready => finding,
        Health::Absent | Health::Failing => {
            let message = format!("no pod of {} is ready", address::startd(pool));
            Finding::no(READY, "StartdUnavailable", message)
        }
    })
}

fn with_summary(status: PoolStatus, mut summary: PoolSummary) -> PoolStatus {
    let whole = |cores: u64| u32::try_from(cores).unwrap_or(u32::MAX);
    summary.limits.sort_by(|a, b| a.name.cmp(&b.name));
    summary.troubled.sort_by(|a, b| a.name.cmp(&b.name));
    let (limits, troubled) = (summary.limits.into_iter(), summary.troubled.into_iter());
    PoolStatus {
        nodes: summary.nodes,
        cpus: whole(summary.millicpus / 1000),
        claimed_cpus: whole(summary.claimed_millicpus.div_ceil(1000)),
        slots: summary.slots,
        limits: limits
            .map(|it| LimitStatus { name: it.name, capacity: it.capacity, used: it.used })
            .collect(),
        troubled_nodes: troubled
            .take(MAX_TROUBLED_NODES)
            .map(|it| TroubledNode { name: it.name, state: it.state, detail: it.detail })
            .collect(),
        ..status
    }
}
