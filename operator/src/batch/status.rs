//! A JobBatch's status, from where it stands with its schedd.

use jiff::Timestamp;
use kondor_crds::{INVALID_SPEC, JobBatch, JobBatchStatus};
use kondor_protocol::v1::{BatchSummary, Counts};
use kube::ResourceExt;

use crate::control::conditions::{ACCEPTED, BLOCKED, COMPLETE, FAILED, Finding, SUSPENDED};

pub type Standing = Result<BatchSummary, Rejection>;

#[derive(Debug, PartialEq)]
pub enum Rejection {
    AccessPointNotFound,
    AccessPointUnavailable(String),
    NamespaceNotSelected,
    InvalidSpec(String),
    QueueLost,
}

pub fn status(batch: &JobBatch, standing: Standing, now: Timestamp) -> JobBatchStatus {
    let before = batch.status.clone().unwrap_or_default();
    let stamp = |it: Finding| it.stamp(&before.conditions, batch.metadata.generation, now);
    let summary = match standing {
        Ok(summary) => summary,
        Err(rejection) => {
            return JobBatchStatus { conditions: vec![stamp(explain(batch, rejection))], ..before };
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
        conditions: findings(batch, summary).into_iter().map(stamp).collect(),
    }
}

/// The one that says most comes first, for `kubectl get` to show.
fn findings(batch: &JobBatch, summary: BatchSummary) -> Vec<Finding> {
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
    let suspended = if batch.spec.suspend {
        Finding::yes(SUSPENDED, "Suspended", "no job starts while spec.suspend is true")
    } else {
        Finding::no(SUSPENDED, "NotSuspended", "jobs may start")
    };
    let blocked = match summary.obstacle {
        Some(obstacle) => Finding::yes(BLOCKED, &obstacle.reason, obstacle.message),
        None => Finding::no(BLOCKED, "NothingInTheWay", "no job waits for anything but its turn"),
    };
    let queued = format!("in the queue of AccessPoint {}", batch.spec.access_point);
    let accepted = Finding::yes(ACCEPTED, "Queued", queued);
    let mut findings: Vec<_> = ending.into_iter().chain([suspended, blocked, accepted]).collect();
    findings.sort_by_key(|finding| !finding.holds);
    findings
}

fn explain(batch: &JobBatch, rejection: Rejection) -> Finding {
    let name = &batch.spec.access_point;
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
        Rejection::InvalidSpec(why) => (INVALID_SPEC, why),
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
