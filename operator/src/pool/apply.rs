//! Brings a Pool's workloads into being, and sees how its startds are.

use std::collections::BTreeMap;

use k8s_openapi::api::{
    apps::v1::{DaemonSet, Deployment},
    core::v1::{Pod, Service},
};
use kondor_daemon::Backoff;
use kube::{
    Client,
    api::{DynamicObject, ListParams},
    core::Selector,
};
use serde_json::{Value, json};

use super::{
    status::{Health, Startds},
    workloads::Workloads,
};
use crate::{
    control::{Error, Objects},
    workload::ensure,
};

const TRIES_FOR_OLD_ADDRESS: u32 = 5;
const PODS_SAMPLED: u32 = 50;

pub async fn apply(
    client: &Client,
    workloads: Workloads,
    old_address: Option<&str>,
) -> Result<Startds, Error> {
    ensure::<Service>(client, &workloads.negotiator_service).await?;
    let address = ensure_startd_service(client, &workloads.startd_service, old_address).await?;
    ensure::<Deployment>(client, &workloads.negotiator).await?;
    let daemon_set = ensure::<DaemonSet>(client, &workloads.startd).await?;
    Ok(Startds { address, health: health(client, &daemon_set).await? })
}

async fn health(client: &Client, daemon_set: &DynamicObject) -> Result<Health, Error> {
    let count = |field| daemon_set.data["status"][field].as_u64().unwrap_or_default();
    if count("desiredNumberScheduled") == 0 || count("numberReady") > 0 {
        return Ok(Health::Serving);
    }
    let labels: BTreeMap<String, String> =
        serde_json::from_value(daemon_set.data["spec"]["selector"]["matchLabels"].clone())?;
    let sample =
        ListParams::default().labels_from(&Selector::from_iter(labels)).limit(PODS_SAMPLED);
    let is_failing = Objects::own::<Pod>(client).list(&sample).await?.iter().any(|pod| {
        let container = &pod.data["status"]["containerStatuses"][0];
        let waits_for = container["state"]["waiting"]["reason"].as_str();
        waits_for.is_some_and(|reason| reason != "ContainerCreating")
    });
    Ok(if is_failing { Health::Failing } else { Health::Absent })
}

/// Running starters know only the old address, so a Service that is made again asks for that.
async fn ensure_startd_service(
    client: &Client,
    manifest: &Value,
    old_address: Option<&str>,
) -> Result<Option<String>, Error> {
    if let Some(address) = old_address {
        let mut pinned = manifest.clone();
        pinned["spec"]["clusterIP"] = json!(address);
        // An address is freed a moment after its Service has gone.
        let mut backoff = Backoff::default();
        for _ in 0..TRIES_FOR_OLD_ADDRESS {
            match ensure::<Service>(client, &pinned).await {
                Err(error) if error.refusal().is_some() => backoff.pause().await,
                applied => return applied.map(|_| Some(address.to_owned())),
            }
        }
        tracing::warn!(address, "the startds can't keep their address");
    }
    let service = ensure::<Service>(client, manifest).await?;
    Ok(service.data["spec"]["clusterIP"].as_str().map(str::to_owned))
}
