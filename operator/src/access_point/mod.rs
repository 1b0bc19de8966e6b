//! An AccessPoint gives a schedd and its volume.

mod listener;
mod plan;

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use k8s_openapi::api::{
    apps::v1::Deployment,
    core::v1::{PersistentVolumeClaim, Pod, Service},
};
use kondor_crds::{AccessPoint, labels};
use kube::{
    Client, ResourceExt,
    api::{DynamicObject, ListParams},
    core::DeserializeGuard,
    runtime::controller::Action,
};
use serde_json::json;

use crate::{
    control::{Context, Error, Objects, Sight, conditions::READY, status},
    workload::ensure,
};
pub use listener::Queue;
use plan::{Observed, Workloads};

/// The scheduler's verdict on a pod wakes no AccessPoint.
const RECHECK_WHILE_DOWN: Duration = Duration::from_secs(10);

pub async fn reconcile(
    guard: Arc<DeserializeGuard<AccessPoint>>,
    context: Arc<Context>,
) -> Result<Action, Error> {
    let access_point = match &guard.0 {
        Ok(access_point) => access_point,
        Err(it) => return status::report_unreadable(&context, &*guard, READY, &it.error).await,
    };
    let name = access_point.name_any();
    let workloads =
        Workloads::new(access_point, &context.installation, context.links.trust().pem());
    let applied = apply(&context.client, workloads).await;

    // Only now that the Service exists, or DNS would remember that it did not.
    let schedd = context.links.queue(&name)?;
    if context.schedds.enlist(&name) {
        tokio::spawn(listener::listen(context.clone(), name.clone(), schedd));
    }
    let schedd = context.schedds.look(&name, |_| ());
    let is_down = matches!(schedd, Sight::Down(_));
    let pods = if is_down { pods_of(&context.client, &name).await? } else { Vec::new() };
    for pod in pods.iter().filter(|it| plan::is_stranded(&it.metadata, Timestamp::now())) {
        tracing::warn!(pod = pod.name_any(), "deleting a schedd whose node does not answer");
        Objects::own::<Pod>(&context.client).delete_at_once(&pod.name_any()).await?;
    }
    let observed = Observed {
        schedd,
        unschedulable: why_unschedulable(&pods),
        volume_phase: applied.as_ref().ok().and_then(Option::as_deref),
        refusal: applied.as_ref().err().and_then(Error::refusal),
    };
    let before = access_point.status.clone().unwrap_or_default();
    let after = plan::status(access_point, observed, Timestamp::now());
    if after != before {
        status::write(&context, &*guard, &before.conditions, json!(after)).await?;
    }
    applied
        .map(|_| if is_down { Action::requeue(RECHECK_WHILE_DOWN) } else { Action::await_change() })
}

async fn pods_of(client: &Client, access_point: &str) -> kube::Result<Vec<DynamicObject>> {
    let selector = format!("{}=schedd,{}={access_point}", labels::COMPONENT, labels::ACCESS_POINT);
    Objects::own::<Pod>(client).list(&ListParams::default().labels(&selector)).await
}

fn why_unschedulable(pods: &[DynamicObject]) -> Option<String> {
    let conditions = pods.iter().filter_map(|it| it.data["status"]["conditions"].as_array());
    let verdict = conditions.flatten().find(|it| it["reason"] == "Unschedulable");
    verdict.and_then(|it| it["message"].as_str()).map(str::to_owned)
}

/// Returns the phase of the volume's claim.
async fn apply(client: &Client, workloads: Workloads) -> Result<Option<String>, Error> {
    ensure::<Service>(client, &workloads.service).await?;
    // A claim that can't be resized still holds the queue, so the schedd is applied regardless.
    let claim = ensure::<PersistentVolumeClaim>(client, &workloads.claim).await;
    ensure::<Deployment>(client, &workloads.schedd).await?;
    Ok(claim?.data["status"]["phase"].as_str().map(str::to_owned))
}
