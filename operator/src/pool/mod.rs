//! A Pool gives a negotiator, and a startd on each member.

mod plan;

use std::{mem, sync::Arc, time::Duration};

use jiff::Timestamp;
use k8s_openapi::api::{
    apps::v1::{DaemonSet, Deployment},
    core::v1::Service,
};
use kondor_crds::Pool;
use kondor_daemon::{Backoff, link::Link};
use kondor_protocol::v1::{DescribeRequest, negotiator_client::NegotiatorClient};
use kube::{Client, ResourceExt, core::DeserializeGuard, runtime::controller::Action};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use crate::{
    control::{Context, Error, Sight, conditions::READY, status},
    workload::ensure,
};
use plan::{Observed, Startds, Workloads};

const DESCRIBE_INTERVAL: Duration = Duration::from_secs(1);
const DESCRIBE_TIMEOUT: Duration = Duration::from_secs(5);
const TRIES_FOR_OLD_ADDRESS: u32 = 5;

pub async fn reconcile(
    guard: Arc<DeserializeGuard<Pool>>,
    context: Arc<Context>,
) -> Result<Action, Error> {
    let pool = match &guard.0 {
        Ok(pool) => pool,
        Err(it) => return status::report_unreadable(&context, &*guard, READY, &it.error).await,
    };
    let name = pool.name_any();
    let before = pool.status.clone().unwrap_or_default();
    let workloads = Workloads::new(pool, &context.installation, &context.token_digest);
    let applied = apply(&context.client, workloads, before.startd_address.as_deref()).await;

    // Only now that the Service exists, or DNS would remember that it did not.
    let negotiator = context.token.negotiator(&name)?;
    if context.negotiators.enlist(&name) {
        tokio::spawn(listen(context.clone(), name.clone(), negotiator));
    }
    let observed = Observed {
        negotiator: context.negotiators.look(&name, Clone::clone),
        startds: applied.as_ref().ok().cloned(),
        refusal: applied.as_ref().err().and_then(Error::refusal),
    };
    let after = plan::status(pool, observed, Timestamp::now());
    if after != before {
        status::write(&context, &*guard, &before.conditions, json!(after)).await?;
    }
    applied.map(|_| Action::await_change())
}

async fn apply(
    client: &Client,
    workloads: Workloads,
    old_address: Option<&str>,
) -> Result<Startds, Error> {
    ensure::<Service>(client, &workloads.negotiator_service).await?;
    let address = ensure_startd_service(client, &workloads.startd_service, old_address).await?;
    ensure::<Deployment>(client, &workloads.negotiator).await?;
    let daemon_set = ensure::<DaemonSet>(client, &workloads.startd).await?;
    let count = |field| daemon_set.data["status"][field].as_u64().unwrap_or_default();
    Ok(Startds { address, wanted: count("desiredNumberScheduled"), ready: count("numberReady") })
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

/// Wakes the Pool when its negotiator's answer changes, for as long as the Pool exists.
async fn listen(context: Arc<Context>, pool: String, mut negotiator: NegotiatorClient<Link>) {
    while context.negotiators.keep_if(&pool, || context.pools.get(None, &pool).is_some()) {
        let sight = match timeout(DESCRIBE_TIMEOUT, negotiator.describe(DescribeRequest {})).await {
            Ok(Ok(summary)) => Sight::Up(summary.into_inner()),
            Ok(Err(status)) => Sight::Down(status.message().to_owned()),
            Err(elapsed) => Sight::Down(elapsed.to_string()),
        };
        let last = context.negotiators.update(&pool, |last| mem::replace(last, sight.clone()));
        if last != Some(sight) {
            context.pools.wake(None, &pool);
        }
        sleep(DESCRIBE_INTERVAL).await;
    }
}
