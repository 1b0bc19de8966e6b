//! A JobBatch is submitted to its schedd once, and its counts are copied back.

mod after;
mod items;
mod plan;
mod request;
mod status;
mod sweep;
#[cfg(test)]
mod tests;
mod throttle;
mod ttl;
mod variants;

use std::{
    ops::ControlFlow::{self, Break, Continue},
    sync::Arc,
    time::Duration,
};

use jiff::Timestamp;
use kondor_crds::JobBatch;
use kondor_daemon::link::Link;
use kondor_protocol::{
    BatchUid,
    limits::MAX_MESSAGE_BYTES,
    v1::{BatchSummary, ListJobsRequest, PutBatchRequest, queue_client::QueueClient},
};
use kube::{Resource, ResourceExt, core::DeserializeGuard, runtime::controller::Action};
use prost::Message;
use serde_json::json;
use tokio::time::Instant;
use tonic::Code;

use crate::control::{self, Context, Error, conditions::ACCEPTED, events::Notice, lock};
pub use after::Pipelines;
pub use items::Readers;
use items::Reading;
use plan::{Observed, Step};
use request::Terms;
use status::{Rejection, Standing};
pub use sweep::sweep;
pub use throttle::Throttle;

const SHORTEST_RECHECK: Duration = Duration::from_secs(1);
const LONGEST_RECHECK: Duration = Duration::from_secs(30);

/// How the batch stands, or else when to look again.
type Settled = ControlFlow<Action, Standing>;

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
    let gate = lock(&context.pipelines).obstacle(batch);
    let standing = match settle(&context, batch, &uid, gate.is_some()).await? {
        Continue(standing) => standing,
        Break(action) => return Ok(action),
    };
    let (ended, recheck) = (ended(&standing), recheck(batch, &standing, Timestamp::now()));
    let before = batch.status.clone().unwrap_or_default();
    let after = status::status(batch, standing, gate, Timestamp::now());
    if after == before {
        return match recheck {
            Some(pause) => Ok(Action::requeue(pause)),
            None => ttl::enforce(&context, batch, ended).await,
        };
    }
    if let Some(wait) = lock(&context.batch_writes).admit(&uid, Instant::now()) {
        return Ok(Action::requeue(wait));
    }
    if control::status::write(&context, &*guard, &before.conditions, json!(after)).await? {
        Notice::record_all(status::notices(&before, &after), &context, &batch.object_ref(&()))
            .await;
    }
    Ok(Action::await_change())
}

fn ended(standing: &Standing) -> Option<Timestamp> {
    let summary = match standing {
        Ok(summary) => summary,
        Err(Rejection::InvalidEdit(_, summary)) => summary,
        Err(_) => return None,
    };
    Timestamp::from_millisecond(summary.ended_unix_millis?).ok()
}

/// No watch tells when items arrive, a ConfigMap is mended or there is room, so it is looked at again: the sooner,
/// the newer the batch.
fn recheck(batch: &JobBatch, standing: &Standing, now: Timestamp) -> Option<Duration> {
    let may_be_mended = match standing {
        Err(Rejection::ItemsNotFound(_) | Rejection::QueueFull(_)) => true,
        Err(Rejection::InvalidSpec(_)) => batch.spec.items_from.as_ref()?.upload.is_none(),
        _ => false,
    };
    let age = now.duration_since(batch.creation_timestamp()?.0).unsigned_abs();
    may_be_mended.then(|| (age / 4).clamp(SHORTEST_RECHECK, LONGEST_RECHECK))
}

/// Takes the planned step.
async fn settle(
    context: &Context,
    batch: &JobBatch,
    uid: &BatchUid,
    must_wait: bool,
) -> Result<Settled, Error> {
    let access_point = context.access_points.get(None, &batch.spec.access_point);
    let namespace = context.namespaces.get(None, &batch.namespace().unwrap_or_default());
    let observed = Observed {
        access_point: access_point.as_deref(),
        namespace_labels: namespace.as_deref().map(ResourceExt::labels),
        schedd: context.schedds.look(&batch.spec.access_point, |queue| {
            (queue.client.clone(), queue.batches.get(uid).cloned())
        }),
        must_wait,
    };
    Ok(match plan::next_step(batch, observed) {
        Step::Wait => Break(Action::await_change()),
        Step::Report(standing) => Continue(standing),
        Step::Outlive(ended) => Break(ttl::enforce(context, batch, Some(ended)).await?),
        Step::Submit(schedd, terms) => {
            let spec = access_point.as_ref().and_then(|it| Some(&it.0.as_ref().ok()?.spec));
            submit(context, batch, schedd, &terms, spec.map(|it| it.max_jobs_per_namespace.into()))
                .await?
        }
        Step::Edit(schedd, terms, summary) => {
            let answer = put(schedd, request::edit(batch, &terms)?).await?;
            Continue(answer.map_err(|why| Rejection::InvalidEdit(why, Box::new(summary))))
        }
        Step::Suspend(schedd, why, summary) => {
            let answer = put(schedd, request::suspension(batch, summary.is_gated)?).await?;
            Continue(Err(Rejection::InvalidEdit(why, Box::new(answer.unwrap_or(summary)))))
        }
        Step::ConfirmLoss(mut schedd) => {
            let probe = ListJobsRequest { uid: uid.to_string(), limit: 1, ..Default::default() };
            match schedd.list_jobs(probe).await {
                Ok(_) => Break(Action::await_change()),
                Err(it) if it.code() == Code::NotFound => Continue(Err(Rejection::QueueLost)),
                Err(status) => return Err(status.into()),
            }
        }
    })
}

async fn submit(
    context: &Context,
    batch: &JobBatch,
    schedd: QueueClient<Link>,
    terms: &Terms,
    max_namespace_jobs: Option<u64>,
) -> Result<Settled, Error> {
    let (table, _permit) = match &batch.spec.items_from {
        None => (None, None),
        Some(from) => match items::read(context, batch, from).await? {
            Reading::Read(table, permit) => (Some(table), permit),
            Reading::Refused(why) => return Ok(Continue(Err(why))),
            Reading::Busy => return Ok(Break(Action::requeue(SHORTEST_RECHECK))),
        },
    };
    let request =
        PutBatchRequest { max_namespace_jobs, ..request::submission(batch, terms, table)? };
    Ok(Continue(match put(schedd, request).await {
        Err(Error::Schedd(status)) if status.code() == Code::ResourceExhausted => {
            Err(Rejection::QueueFull(status.message().to_owned()))
        }
        answer => answer?.map_err(Rejection::InvalidSpec),
    }))
}

/// The inner error is why the schedd refuses the request for good.
async fn put(
    mut schedd: QueueClient<Link>,
    request: PutBatchRequest,
) -> Result<Result<BatchSummary, String>, Error> {
    if request.encoded_len() > MAX_MESSAGE_BYTES {
        let most = MAX_MESSAGE_BYTES >> 20;
        return Ok(Err(format!(
            "the items and variants come to more than {most} MiB: split the batch"
        )));
    }
    match schedd.put_batch(request).await {
        Ok(summary) => Ok(Ok(summary.into_inner())),
        Err(status) if status.code() == Code::InvalidArgument => {
            Ok(Err(status.message().to_owned()))
        }
        Err(status) => Err(status.into()),
    }
}
