//! A JobBatch's status, from where it stands with its schedd.

use jiff::Timestamp;
use kondor_crds::{
    INVALID_SPEC, JobBatch, JobBatchStatus,
    reasons::{AFTER, ITEMS_NOT_FOUND},
};
use kondor_protocol::v1::{BatchSummary, Counts, Obstacle};
use kube::ResourceExt;

use crate::control::{
    conditions::{
        self, ACCEPTED, BLOCKED, COMPLETE, EXPIRED, FAILED, Finding, HELD, SUSPENDED, WAITING,
    },
    events::Notice,
};

const NOTHING_IN_THE_WAY: &str = "NothingInTheWay";

pub type Standing = Result<BatchSummary, Rejection>;

#[derive(Debug, PartialEq)]
pub enum Rejection {
    AccessPointNotFound,
    AccessPointUnavailable(String),
    NamespaceNotSelected,
    ItemsNotFound(String),
    InvalidSpec(String),
    /// The batch is in the queue as it was before the edit.
    InvalidEdit(String, Box<BatchSummary>),
    QueueFull(String),
    QueueLost,
}

/// `gate` is what the batch waits for, if it is still gated.
pub fn status(
    batch: &JobBatch,
    standing: Standing,
    gate: Option<Obstacle>,
    now: Timestamp,
) -> JobBatchStatus {
    let before = batch.status.clone().unwrap_or_default();
    let stamp = |it: Finding| it.stamp(&before.conditions, batch.metadata.generation, now);
    let acceptance = acceptance(batch, standing.as_ref().err());
    let mut summary = match standing {
        Ok(summary) => summary,
        Err(Rejection::InvalidEdit(_, summary)) => *summary,
        Err(_) => {
            let waiting = Finding::yes(WAITING, &acceptance.reason, &acceptance.message);
            let conditions = [acceptance, waiting].map(stamp).into();
            return JobBatchStatus { conditions, ..before };
        }
    };
    if summary.is_gated && summary.ended_unix_millis.is_none() {
        summary.obstacle = gate;
    }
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
        gated: summary.is_gated,
        conditions: findings(batch, summary, acceptance).into_iter().map(stamp).collect(),
    }
}

/// The one that says most comes first, for `kubectl get` to show.
fn findings(batch: &JobBatch, summary: BatchSummary, acceptance: Finding) -> Vec<Finding> {
    let (ending, held) = (ending(&summary), held(batch, &summary));
    let expired = summary.is_expired.then(|| {
        let message =
            "its files and logs are no longer kept, as the spool's expireAfter has passed";
        Finding::yes(EXPIRED, "FilesExpired", message)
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
        [ending, expired, suspended, Some(blocked), held, Some(acceptance), Some(waiting)]
            .into_iter()
            .flatten()
            .collect();
    findings.sort_by_key(|finding| match (finding.kind, finding.holds) {
        (COMPLETE | FAILED, _) => 0,
        (ACCEPTED, false) => 1,
        (WAITING, true) if finding.reason != AFTER => 4,
        (ACCEPTED, true) => 3,
        (_, true) => 2,
        (_, false) => 5,
    });
    findings
}

fn ending(summary: &BatchSummary) -> Option<Finding> {
    let Counts { total, idle, running, held, succeeded, failed, removed } =
        summary.counts.unwrap_or_default();
    ([idle, running, held] == [0; 3]).then(|| match (failed, removed) {
        (0, 0) => {
            Finding::yes(COMPLETE, "Completed", format!("{succeeded} of {total} jobs succeeded"))
        }
        (0, _) => {
            Finding::yes(FAILED, "JobsRemoved", format!("{removed} of {total} jobs were removed"))
        }
        _ => {
            let message =
                format!("{failed} of {total} jobs failed; first {}", summary.first_failure);
            Finding::yes(FAILED, "JobsFailed", message)
        }
    })
}

/// A batch that has never had a held job lacks the condition.
fn held(batch: &JobBatch, summary: &BatchSummary) -> Option<Finding> {
    let Counts { total, held, .. } = summary.counts.unwrap_or_default();
    if held > 0 {
        let message = format!("{held} of {total} jobs are held: {}", summary.hold_reason);
        return Some(Finding::yes(HELD, "JobsHeld", message));
    }
    let has_been = batch.status.as_ref()?.conditions.iter().any(|it| it.type_ == HELD);
    has_been.then(|| Finding::no(HELD, "NoJobHeld", "no job is held"))
}

/// The changes that no condition tells of.
pub fn notices(before: &JobBatchStatus, after: &JobBatchStatus) -> Vec<Notice> {
    let has_failed = |status: &JobBatchStatus| conditions::holds(&status.conditions, FAILED);
    let mut notices = Vec::new();
    if before.gated && !after.gated {
        notices
            .push(Notice::normal("AfterComplete", "it waits for no other batch any more".into()));
    }
    if has_failed(before) && !has_failed(after) {
        notices.push(Notice::normal("Retried", "jobs that had failed are run again".into()));
    }
    notices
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
        Rejection::ItemsNotFound(why) => (ITEMS_NOT_FOUND, format!("itemsFrom: {why}")),
        Rejection::InvalidSpec(why) => (INVALID_SPEC, why.clone()),
        Rejection::InvalidEdit(why, _) => (
            INVALID_SPEC,
            format!(
                "{why}; until that is mended the batch goes on with its last good spec, or stays \
                 suspended"
            ),
        ),
        Rejection::QueueFull(why) => ("QueueFull", format!("{why}; the batch waits for room")),
        Rejection::QueueLost => (
            "QueueLost",
            format!(
                "the queue of AccessPoint {name} no longer has this batch, and the counts are the \
                 last known; restore a backup that has it, or delete the batch and apply it to run every \
                 job again"
            ),
        ),
    };
    Finding::no(ACCEPTED, reason, message)
}
