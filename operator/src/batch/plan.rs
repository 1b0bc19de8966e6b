//! What to do about a JobBatch, given what the caches say.

use std::collections::BTreeMap;

use jiff::Timestamp;
use kondor_crds::{AccessPoint, JobBatch, check::check};
use kondor_protocol::v1::BatchSummary;
use kube::core::{DeserializeGuard, Selector, SelectorExt};

use super::{
    request::Terms,
    status::{Rejection, Standing},
    variants,
};
use crate::control::{
    Sight,
    conditions::{COMPLETE, FAILED},
};

/// `S` is a way to call the schedd.
pub struct Observed<'a, S> {
    pub access_point: Option<&'a DeserializeGuard<AccessPoint>>,
    pub namespace_labels: Option<&'a BTreeMap<String, String>>,
    pub schedd: Sight<(S, Option<BatchSummary>)>,
    /// Some batch in its `after` is not Complete.
    pub must_wait: bool,
}

#[derive(Debug, PartialEq)]
pub enum Step<S> {
    Wait,
    Report(Standing),
    /// It ended at this time, and its queue is gone.
    Outlive(Timestamp),
    Submit(S, Terms),
    /// Sends a new spec or opens the gate. With the summary to report if the schedd refuses.
    Edit(S, Terms, BatchSummary),
    /// The spec has this error, and asks for the jobs to stop all the same.
    Suspend(S, String, BatchSummary),
    /// The batch was queued, but is not among the summaries. They may just be behind.
    ConfirmLoss(S),
}

pub fn next_step<S>(batch: &JobBatch, observed: Observed<S>) -> Step<S> {
    let was_queued = batch.status.as_ref().is_some_and(|status| status.cluster.is_some());
    let mut conditions = batch.status.iter().flat_map(|status| &status.conditions);
    let ended = conditions
        .find(|it| [COMPLETE, FAILED].contains(&it.type_.as_str()) && it.status == "True")
        .map(|it| it.last_transition_time.0);
    // A batch that has ended keeps its result, whatever becomes of its queue.
    let reject = |why| if ended.is_some() { Step::Wait } else { Step::Report(Err(why)) };

    let access_point = match observed.access_point.map(|guard| &guard.0) {
        None => return ended.map_or_else(|| reject(Rejection::AccessPointNotFound), Step::Outlive),
        Some(Err(unreadable)) => {
            return reject(Rejection::AccessPointUnavailable(unreadable.error.clone()));
        }
        Some(Ok(access_point)) => access_point,
    };
    let selected = observed.namespace_labels.map(|labels| {
        Selector::try_from(access_point.spec.namespace_selector.clone())
            .is_ok_and(|selector| selector.matches(labels))
    });
    match observed.schedd {
        // It has ended since the backup that was restored, and is not to run again.
        Sight::Up((_, Some(summary)))
            if summary.is_gated
                && summary.ended_unix_millis.is_none()
                && let Some(ended) = ended =>
        {
            Step::Outlive(ended)
        }
        Sight::Up((schedd, Some(summary))) => follow(batch, schedd, summary, observed.must_wait),
        Sight::Up(_) if let Some(ended) = ended => Step::Outlive(ended),
        _ if ended.is_some() => Step::Wait,
        _ if !was_queued && selected == Some(false) => reject(Rejection::NamespaceNotSelected),
        Sight::Down(why) => reject(Rejection::AccessPointUnavailable(why)),
        Sight::Up((schedd, None)) if was_queued => Step::ConfirmLoss(schedd),
        Sight::Up((schedd, None)) if selected == Some(true) => {
            match terms(batch, observed.must_wait) {
                Ok(terms) => Step::Submit(schedd, terms),
                Err(why) => reject(Rejection::InvalidSpec(why)),
            }
        }
        Sight::Up(_) | Sight::Unknown => Step::Wait,
    }
}

/// For a batch that is in the queue. A spec with an error opens no gate.
fn follow<S>(batch: &JobBatch, schedd: S, summary: BatchSummary, must_wait: bool) -> Step<S> {
    let is_edited = Some(summary.generation) < batch.metadata.generation;
    // A restore shuts every gate, and those that it waited for may be gone by now.
    let had_opened = batch.status.as_ref().is_some_and(|it| it.cluster.is_some() && !it.gated);
    let is_gated = summary.is_gated && must_wait && !had_opened;
    let is_due = is_edited || is_gated != summary.is_gated;
    // Only a suspension takes a bad spec to the schedd. So the variants, which can be thousands, are
    // not made anew for each change of the counts.
    let checked = if is_due || batch.spec.suspend {
        terms(batch, is_gated).map(Some)
    } else {
        check(batch).map(|_| None).map_err(|fault| fault.to_string())
    };
    match checked {
        Ok(Some(terms)) if is_due => Step::Edit(schedd, terms, summary),
        Ok(_) => Step::Report(Ok(summary)),
        Err(why) if is_edited && batch.spec.suspend => Step::Suspend(schedd, why, summary),
        Err(why) => Step::Report(Err(Rejection::InvalidEdit(why, Box::new(summary)))),
    }
}

fn terms(batch: &JobBatch, is_gated: bool) -> Result<Terms, String> {
    let ad = check(batch).map_err(|fault| fault.to_string())?;
    let variants = variants::expand(batch).map_err(|fault| fault.to_string())?;
    Ok(Terms { ad, variants, is_gated })
}
