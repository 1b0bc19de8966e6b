//! An AccessPoint gives a schedd and its volume.

mod listener;
mod plan;

use std::sync::Arc;

use jiff::Timestamp;
use k8s_openapi::api::{
    apps::v1::Deployment,
    core::v1::{PersistentVolumeClaim, Service},
};
use kondor_crds::AccessPoint;
use kube::{Client, ResourceExt, core::DeserializeGuard, runtime::controller::Action};
use serde_json::json;

use crate::{
    control::{Context, Error, conditions::READY, status},
    workload::ensure,
};
pub use listener::Queue;
use plan::{Observed, Workloads};

pub async fn reconcile(
    guard: Arc<DeserializeGuard<AccessPoint>>,
    context: Arc<Context>,
) -> Result<Action, Error> {
    let access_point = match &guard.0 {
        Ok(access_point) => access_point,
        Err(it) => return status::report_unreadable(&context, &*guard, READY, &it.error).await,
    };
    let name = access_point.name_any();
    let workloads = Workloads::new(access_point, &context.installation, &context.token_digest);
    let applied = apply(&context.client, workloads).await;

    // Only now that the Service exists, or DNS would remember that it did not.
    let schedd = context.token.queue(&name)?;
    if context.schedds.enlist(&name) {
        tokio::spawn(listener::listen(context.clone(), name.clone(), schedd));
    }
    let observed = Observed {
        schedd: context.schedds.look(&name, |_| ()),
        volume_phase: applied.as_ref().ok().and_then(Option::as_deref),
        refusal: applied.as_ref().err().and_then(Error::refusal),
    };
    let before = access_point.status.clone().unwrap_or_default();
    let after = plan::status(access_point, observed, Timestamp::now());
    if after != before {
        status::write(&context, &*guard, &before.conditions, json!(after)).await?;
    }
    applied.map(|_| Action::await_change())
}

/// Returns the phase of the volume's claim.
async fn apply(client: &Client, workloads: Workloads) -> Result<Option<String>, Error> {
    ensure::<Service>(client, &workloads.service).await?;
    // A claim that can't be resized still holds the queue, so the schedd is applied regardless.
    let claim = ensure::<PersistentVolumeClaim>(client, &workloads.claim).await;
    ensure::<Deployment>(client, &workloads.schedd).await?;
    Ok(claim?.data["status"]["phase"].as_str().map(str::to_owned))
}
