//! What to do about a JobBatch, given what the caches say.

use std::collections::BTreeMap;

use kondor_classad::Ad;
use kondor_crds::{AccessPoint, JobBatch, ads::job_ad};
use kondor_protocol::v1::BatchSummary;
use kube::core::{DeserializeGuard, Selector, SelectorExt};

use super::status::{Rejection, Standing};
use crate::control::{
    Sight,
    conditions::{self, COMPLETE, FAILED},
};

/// `S` is a way to call the schedd.
pub struct Observed<'a, S> {
    pub access_point: Option<&'a DeserializeGuard<AccessPoint>>,
    pub namespace_labels: Option<&'a BTreeMap<String, String>>,
    pub schedd: Sight<(S, Option<BatchSummary>)>,
}

#[derive(Debug, PartialEq)]
pub enum Step<S> {
    Wait,
    Report(Standing),
    Submit(S, Ad),
    /// With the summary to report if the schedd refuses.
    Edit(S, Ad, BatchSummary),
    /// The spec has this error, and asks for the jobs to stop all the same.
    Suspend(S, String, BatchSummary),
    /// The batch was queued, but is not among the summaries. They may just be behind.
    ConfirmLoss(S),
}

pub fn next_step<S>(batch: &JobBatch, observed: Observed<S>) -> Step<S> {
    let was_queued = batch.status.as_ref().is_some_and(|status| status.cluster.is_some());
    let finished = batch.status.as_ref().is_some_and(|status| {
        [COMPLETE, FAILED].iter().any(|kind| conditions::holds(&status.conditions, kind))
    });
    // A batch that has ended keeps its result, whatever becomes of its queue.
    let reject = |why| if finished { Step::Wait } else { Step::Report(Err(why)) };

    let access_point = match observed.access_point.map(|guard| &guard.0) {
        None => return reject(Rejection::AccessPointNotFound),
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
        Sight::Up((schedd, Some(summary))) => follow(batch, schedd, summary),
        _ if finished => Step::Wait,
        _ if !was_queued && selected == Some(false) => reject(Rejection::NamespaceNotSelected),
        Sight::Down(why) => reject(Rejection::AccessPointUnavailable(why)),
        Sight::Up((schedd, None)) if was_queued => Step::ConfirmLoss(schedd),
        Sight::Up((schedd, None)) if selected == Some(true) => match job_ad(batch) {
            Ok(ad) => Step::Submit(schedd, ad),
            Err(fault) => reject(Rejection::InvalidSpec(fault.to_string())),
        },
        Sight::Up(_) | Sight::Unknown => Step::Wait,
    }
}

/// For a batch that is in the queue.
fn follow<S>(batch: &JobBatch, schedd: S, summary: BatchSummary) -> Step<S> {
    let is_edited = Some(summary.generation) < batch.metadata.generation;
    match job_ad(batch).map_err(|fault| fault.to_string()) {
        Ok(ad) if is_edited => Step::Edit(schedd, ad, summary),
        Ok(_) => Step::Report(Ok(summary)),
        Err(why) if is_edited && batch.spec.suspend => Step::Suspend(schedd, why, summary),
        Err(why) => Step::Report(Err(Rejection::InvalidEdit(why, Box::new(summary)))),
    }
}
