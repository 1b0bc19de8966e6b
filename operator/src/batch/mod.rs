//! A JobBatch is submitted to its schedd once, and its counts are copied back.

mod plan;
mod request;
mod status;
mod sweep;
#[cfg(test)]
mod tests;
mod throttle;

use std::sync::Arc;

use jiff::Timestamp;
use kondor_classad::Ad;
use kondor_crds::JobBatch;
use kondor_daemon::link::Link;
use kondor_protocol::{
    BatchUid,
    v1::{BatchSummary, ListJobsRequest, PutBatchRequest, queue_client::QueueClient},
};
use kube::{ResourceExt, core::DeserializeGuard, runtime::controller::Action};
use serde_json::json;
use tokio::time::Instant;
use tonic::Code;

use crate::control::{self, Context, Error, conditions::ACCEPTED, lock};
use plan::{Observed, Step};
use status::{Rejection, Standing};
pub use sweep::sweep;
pub use throttle::Throttle;

pub async fn reconcile(
    guard: Arc<DeserializeGuard<JobBatch>>,
    context: Arc<Context>,
) -> Result<Action, Error> {
    let batch = match &guard.0 {
        Ok(batch) => batch,
        Err(it) => {
            return control::status::report_unreadable(&context, &*guard, ACCEPTED, &it.error)
                .await;
        }
    };
    let uid = BatchUid::from(batch.uid().unwrap_or_default());
    let Some(standing) = settle(&context, batch, &uid).await? else {
        return Ok(Action::await_change());
    };
    let before = batch.status.clone().unwrap_or_default();
    let after = status::status(batch, standing, Timestamp::now());
    if after != before {
        if let Some(wait) = lock(&context.batch_writes).admit(&uid, Instant::now()) {
            return Ok(Action::requeue(wait));
        }
        control::status::write(&context, &*guard, &before.conditions, json!(after)).await?;
    }
    Ok(Action::await_change())
}

/// Takes the planned step. None if there is nothing to report until a cache has caught up.
async fn settle(
    context: &Context,
    batch: &JobBatch,
    uid: &BatchUid,
) -> Result<Option<Standing>, Error> {
    let access_point = context.access_points.get(None, &batch.spec.access_point);
    let namespace = context.namespaces.get(None, &batch.namespace().unwrap_or_default());
    let observed = Observed {
        access_point: access_point.as_deref(),
        namespace_labels: namespace.as_deref().map(ResourceExt::labels),
        schedd: context.schedds.look(&batch.spec.access_point, |queue| {
            (queue.client.clone(), queue.batches.get(uid).cloned())
        }),
    };
    match plan::next_step(batch, observed) {
        Step::Wait => Ok(None),
        Step::Report(standing) => Ok(Some(standing)),
        Step::Submit(schedd, ad) => {
            let answer = put(schedd, request::submission(batch, &ad)?).await?;
            Ok(Some(answer.map_err(Rejection::InvalidSpec)))
        }
        Step::Edit(schedd, ad, summary) => {
            let answer = put(schedd, request::edit(batch, &ad)?).await?;
            Ok(Some(answer.map_err(|why| Rejection::InvalidEdit(why, Box::new(summary)))))
        }
        Step::Suspend(schedd, why, summary) => {
            // No job starts from this template, and only a good spec replaces it, so it needs no ad.
            let answer = put(schedd, request::edit(batch, &Ad::default())?).await?;
            Ok(Some(Err(Rejection::InvalidEdit(why, Box::new(answer.unwrap_or(summary))))))
        }
        Step::ConfirmLoss(mut schedd) => {
            let probe = ListJobsRequest { uid: uid.to_string(), limit: 1, ..Default::default() };
            match schedd.list_jobs(probe).await {
                Ok(_) => Ok(None),
                Err(it) if it.code() == Code::NotFound => Ok(Some(Err(Rejection::QueueLost))),
                Err(status) => Err(status.into()),
            }
        }
    }
}

/// The inner error is why the schedd refuses the request for good.
async fn put(
    mut schedd: QueueClient<Link>,
    request: PutBatchRequest,
) -> Result<Result<BatchSummary, String>, Error> {
    match schedd.put_batch(request).await {
        Ok(summary) => Ok(Ok(summary.into_inner())),
        // The second is gRPC's own answer to a message that is too large.
        Err(status) if matches!(status.code(), Code::InvalidArgument | Code::OutOfRange) => {
            Ok(Err(status.message().to_owned()))
        }
        Err(status) => Err(status.into()),
    }
}
