//! What a Pool should have, and what its status should say.

use jiff::Timestamp;
use kondor_crds::{Pool, PoolStatus, labels};
use kondor_protocol::{address, v1::PoolSummary};
use kube::{Resource, ResourceExt};
use serde_json::{Value, json};

use crate::{
    control::{
        Sight,
        conditions::{self, Finding, READY},
    },
    workload::{Daemon, Installation},
};

/// The chart makes it.
const NEGOTIATOR_ACCOUNT: &str = "kondor-negotiator";

pub struct Workloads {
    pub negotiator: Value,
    pub negotiator_service: Value,
    pub startd: Value,
    pub startd_service: Value,
}

impl Workloads {
    pub fn new(pool: &Pool, installation: &Installation, token_digest: &str) -> Self {
        let name = pool.name_any();
        let daemon = |component, name| Daemon {
            installation,
            token_digest,
            component,
            name,
            owner: pool.controller_owner_ref(&()).unwrap_or_default(),
            owner_label: labels::POOL,
        };
        let negotiator = daemon("negotiator", address::negotiator(&name));
        let startd = daemon("startd", address::startd(&name));
        let mut startd_service = startd.service();
        startd_service["spec"]["internalTrafficPolicy"] = json!("Local");
        Self {
            negotiator: negotiator.deployment(negotiator_pod(&negotiator, &name)),
            negotiator_service: negotiator.service(),
            startd: startd.daemon_set(startd_pod(&startd, &name)),
            startd_service,
        }
    }
}

fn negotiator_pod(negotiator: &Daemon, pool: &str) -> Value {
    let args = ["--pool", pool, "--image", &negotiator.installation.image];
    let mut pod =
        negotiator.pod(negotiator.container(&args, json!({"cpu": "100m", "memory": "64Mi"})));
    pod["serviceAccountName"] = json!(NEGOTIATOR_ACCOUNT);
    pod["automountServiceAccountToken"] = json!(true);
    pod
}

fn startd_pod(startd: &Daemon, pool: &str) -> Value {
    let args = ["--pool", pool, "--node", "$(NODE_NAME)"];
    let mut pod = startd.pod(startd.container(&args, json!({"cpu": "50m", "memory": "32Mi"})));
    pod["nodeSelector"] = json!({labels::POOL: pool});
    // A group or a job may tolerate any taint, and then needs the startd there.
    pod["tolerations"] = json!([{"operator": "Exists"}]);
    pod
}

#[derive(Clone, Default)]
pub struct Startds {
    pub address: Option<String>,
    pub wanted: u64,
    pub ready: u64,
}

impl Startds {
    fn outage(&self, pool: &Pool) -> Option<Finding> {
        (self.wanted > 0 && self.ready == 0).then(|| {
            let message = format!("no pod of {} is ready", address::startd(&pool.name_any()));
            Finding::no(READY, "StartdUnavailable", message)
        })
    }
}

pub struct Observed<'a> {
    pub negotiator: Sight<PoolSummary>,
    /// None if the workloads could not be applied.
    pub startds: Option<Startds>,
    /// Why the API server refused a workload.
    pub refusal: Option<&'a str>,
}

pub fn status(pool: &Pool, observed: Observed, now: Timestamp) -> PoolStatus {
    let Observed { negotiator, startds, refusal } = observed;
    let mut status = pool.status.clone().unwrap_or_default();
    let daemon = address::negotiator(&pool.name_any());
    let ready = match conditions::readiness(&daemon, &negotiator, refusal, "NegotiatorUnavailable")
    {
        Some(serving) if serving.holds => {
            startds.as_ref().map(|it| it.outage(pool).unwrap_or(serving))
        }
        other => other,
    };
    status.startd_address = startds.and_then(|it| it.address).or(status.startd_address);
    if let Some(ready) = ready {
        status.conditions = vec![ready.stamp(&status.conditions, pool.metadata.generation, now)];
    }
    let summary = match negotiator {
        Sight::Unknown => return status,
        Sight::Down(_) => PoolSummary::default(),
        Sight::Up(summary) => summary,
    };
    let whole = |cores: u64| u32::try_from(cores).unwrap_or(u32::MAX);
    PoolStatus {
        nodes: summary.nodes,
        cpus: whole(summary.millicpus / 1000),
        claimed_cpus: whole(summary.claimed_millicpus.div_ceil(1000)),
        slots: summary.slots,
        ..status
    }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::{
        apps::v1::{DaemonSet, Deployment},
        core::v1::Service,
    };

    use super::*;
    use crate::workload::testing::{assert_selects, assert_valid, installation};

    fn pool() -> Pool {
        let metadata = json!({"name": "lab", "uid": "u", "generation": 3});
        serde_json::from_value(json!({"metadata": metadata, "spec": {"nodeGroups": []}})).unwrap()
    }

    fn observe(pool: &Pool, negotiator: Sight<PoolSummary>, address: Option<&str>) -> Pool {
        let startds = Startds { address: address.map(Into::into), ..Startds::default() };
        let observed = Observed { negotiator, startds: Some(startds), refusal: None };
        Pool { status: Some(status(pool, observed, Timestamp::now())), ..pool.clone() }
    }

    #[test]
    fn each_service_selects_its_own_valid_workload() {
        let it = Workloads::new(&pool(), &installation(), "digest");
        assert_valid::<Deployment>(&it.negotiator);
        assert_valid::<DaemonSet>(&it.startd);
        assert_valid::<Service>(&it.startd_service);
        assert_selects(&it.negotiator_service, &it.negotiator);
        assert_selects(&it.startd_service, &it.startd);
        assert_ne!(
            it.negotiator_service["spec"]["selector"],
            it.startd_service["spec"]["selector"]
        );
        assert_eq!(it.startd["metadata"]["ownerReferences"][0]["uid"], "u");
    }

    #[test]
    fn a_pool_without_nodes_is_ready() {
        let status = observe(&pool(), Sight::Up(PoolSummary::default()), None).status.unwrap();
        assert!(conditions::holds(&status.conditions, READY));
        assert_eq!(status.conditions[0].observed_generation, Some(3));
    }

    #[test]
    fn a_pool_with_nodes_is_ready_once_one_startd_is() {
        for (ready, reason) in [(0, "StartdUnavailable"), (1, "Serving")] {
            let startds = Some(Startds { address: None, wanted: 2, ready });
            let negotiator = Sight::Up(PoolSummary::default());
            let status =
                status(&pool(), Observed { negotiator, startds, refusal: None }, Timestamp::now());
            assert_eq!(status.conditions[0].reason, reason);
            assert_eq!(conditions::holds(&status.conditions, READY), ready > 0);
        }
    }

    #[test]
    fn counts_are_whole_cores_and_outlast_a_new_leader_but_not_the_negotiator() {
        let summary =
            PoolSummary { nodes: 2, millicpus: 15_900, claimed_millicpus: 2_100, slots: 3 };
        let up = observe(&pool(), Sight::Up(summary), Some("10.0.0.9"));
        assert_eq!(up.status.as_ref().map(|it| (it.cpus, it.claimed_cpus)), Some((15, 3)));
        assert_eq!(observe(&up, Sight::Up(summary), None).status, up.status);
        assert_eq!(observe(&up, Sight::Unknown, None).status, up.status);

        let down = observe(&up, Sight::Down("refused".into()), None).status.unwrap();
        assert_eq!((down.nodes, down.startd_address.as_deref()), (0, Some("10.0.0.9")));
        assert_eq!(down.conditions[0].reason, "NegotiatorUnavailable");
    }
}
