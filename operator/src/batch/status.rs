//! A JobBatch's status, from where it stands with its schedd.

use jiff::Timestamp;
use kondor_crds::{INVALID_SPEC, JobBatch, JobBatchStatus};
use kondor_protocol::v1::{BatchSummary, Counts};
use kube::ResourceExt;

use crate::control::conditions::{
    self, ACCEPTED, BLOCKED, COMPLETE, FAILED, Finding, SUSPENDED, WAITING,
};

const NOTHING_IN_THE_WAY: &str = "NothingInTheWay";

pub type Standing = Result<BatchSummary, Rejection>;

#[derive(Debug, PartialEq)]
pub enum Rejection {
    AccessPointNotFound,
    AccessPointUnavailable(String),
    NamespaceNotSelected,
    InvalidSpec(String),
    /// The batch is in the queue as it was before the edit.
    InvalidEdit(String, Box<BatchSummary>),
    QueueLost,
}

pub fn status(batch: &JobBatch, standing: Standing, now: Timestamp) -> JobBatchStatus {
    let before = batch.status.clone().unwrap_or_default();
    let stamp = |it: Finding| it.stamp(&before.conditions, batch.metadata.generation, now);
    let acceptance = acceptance(batch, standing.as_ref().err());
    let summary = match standing {
        Ok(summary) => summary,
        Err(Rejection::InvalidEdit(_, summary)) => *summary,
        Err(_) => {
            let waiting = Finding::yes(WAITING, &acceptance.reason, &acceptance.message);
            let conditions = [acceptance, waiting].map(stamp).into();
            return JobBatchStatus { conditions, ..before };
        }
    };
    let Counts { total, idle, running, held, succeeded, failed, removed } =
        summary.counts.unwrap_or_default();
    JobBatchStatus {
        cluster: Some(summary.cluster),
        total,
        idle,
        running,
        held,
        succeeded,
        failed,
        removed,
        conditions: findings(batch, summary, acceptance).into_iter().map(stamp).collect(),
    }
}

/// The one that says most comes first, for `kubectl get` to show.
fn findings(batch: &JobBatch, summary: BatchSummary, acceptance: Finding) -> Vec<Finding> {
    let Counts { total, idle, running, held, succeeded, failed, .. } =
        summary.counts.unwrap_or_default();
    let ending = ([idle, running, held] == [0; 3]).then(|| match failed {
        0 => Finding::yes(COMPLETE, "Completed", format!("{succeeded} of {total} jobs succeeded")),
        _ => {
            let message =
                format!("{failed} of {total} jobs failed; first {}", summary.first_failure);
            Finding::yes(FAILED, "JobsFailed", message)
        }
    });
    let suspended = suspension(batch, summary.generation, acceptance.holds);
    let blocked = match summary.obstacle.as_ref().filter(|obstacle| !obstacle.is_turn) {
        Some(obstacle) => Finding::yes(BLOCKED, &obstacle.reason, &obstacle.message),
        None => Finding::no(BLOCKED, NOTHING_IN_THE_WAY, "no job waits for anything but its turn"),
    };
    let waiting = match summary.obstacle {
        Some(obstacle) => Finding::yes(WAITING, &obstacle.reason, obstacle.message),
        // The message is the column `Why`.
        None => Finding::no(WAITING, NOTHING_IN_THE_WAY, ""),
    };
    let mut findings: Vec<_> =
        ending.into_iter().chain(suspended).chain([blocked, acceptance, waiting]).collect();
    findings.sort_by_key(|finding| match (finding.kind, finding.holds) {
        (COMPLETE | FAILED, _) => 0,
        (ACCEPTED, false) => 1,
        (_, true) => 2,
        (_, false) => 3,
    });
    findings
}

/// A refused edit resumes nothing, so the spec then doesn't say whether the batch is suspended.
fn suspension(batch: &JobBatch, generation_in_queue: i64, is_accepted: bool) -> Option<Finding> {
    let suspended = |message| Finding::yes(SUSPENDED, "Suspended", message);
    if !is_accepted && Some(generation_in_queue) < batch.metadata.generation {
        let was_suspended = conditions::holds(&batch.status.as_ref()?.conditions, SUSPENDED);
        was_suspended.then(|| suspended("no job starts until the spec is mended"))
    } else if batch.spec.suspend {
        Some(suspended("no job starts while spec.suspend is true"))
    } else {
        Some(Finding::no(SUSPENDED, "NotSuspended", "jobs may start"))
    }
}

fn acceptance(batch: &JobBatch, rejection: Option<&Rejection>) -> Finding {
    let name = &batch.spec.access_point;
    let Some(rejection) = rejection else {
        return Finding::yes(ACCEPTED, "Queued", format!("in the queue of AccessPoint {name}"));
    };
    let (reason, message) = match rejection {
        Rejection::AccessPointNotFound => {
            ("AccessPointNotFound", format!("there is no AccessPoint named {name}"))
        }
        Rejection::AccessPointUnavailable(why) => {
            ("AccessPointUnavailable", format!("AccessPoint {name} does not serve: {why}"))
        }
        Rejection::NamespaceNotSelected => (
            "NamespaceNotSelected",
            format!(
                "the namespaceSelector of AccessPoint {name} does not select the namespace {}",
                batch.namespace().unwrap_or_default()
            ),
        ),
        Rejection::InvalidSpec(why) => (INVALID_SPEC, why.clone()),
        Rejection::InvalidEdit(why, _) => (
            INVALID_SPEC,
            format!(
                "{why}; until that is mended the batch goes on with its last good spec, or stays \
                 suspended"
            ),
        ),
        Rejection::QueueLost => (
            "QueueLost",
            format!(
                "the queue of AccessPoint {name} no longer has this batch, and the counts are the \
                 last known; restore its volume, or delete the batch and apply it to run every \
                 job again"
            ),
        ),
    };
    Finding::no(ACCEPTED, reason, message)
}
