//! Deletes a batch `ttlSecondsAfterFinished` after its end.

use jiff::{SignedDuration, Timestamp};
use kondor_crds::JobBatch;
use kube::{Resource, ResourceExt, runtime::controller::Action};

use crate::control::{Context, Error, Objects, again_at, events::Notice, lock};

/// The status must already show the end, so that those who wait for it have been told.
pub async fn enforce(
    context: &Context,
    batch: &JobBatch,
    ended: Option<Timestamp>,
) -> Result<Action, Error> {
    let due = due(batch, ended);
    if due.is_none_or(|due| due > Timestamp::now()) {
        return Ok(again_at(due));
    }
    // The last gate to open wakes it.
    if lock(&context.pipelines).is_awaited(batch) {
        return Ok(Action::await_change());
    }
    let siblings = Objects::within::<JobBatch>(&context.client, batch.namespace().as_deref());
    if siblings.delete_if_unchanged(&batch.metadata).await? {
        let note = "deleted the batch, as ttlSecondsAfterFinished has passed".to_owned();
        Notice::normal("TTLExpired", note).record(&context.recorder, &batch.object_ref(&())).await;
    }
    Ok(Action::await_change())
}

pub(super) fn due(batch: &JobBatch, ended: Option<Timestamp>) -> Option<Timestamp> {
    let ttl = SignedDuration::from_secs(batch.spec.ttl_seconds_after_finished?.into());
    ended?.checked_add(ttl).ok()
}
