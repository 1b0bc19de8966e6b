//! A batch in one line: its counts, how it stands, and why.

use jiff::Timestamp;
use kondor_crds::queue::{BatchOutline, Column, elapsed};
use serde::Serialize;

use super::Row;

/// A state; the type and status of the condition that gives it; and whether to quote that condition.
/// The first that holds wins.
const STATES: [(&str, &str, bool, bool); 5] = [
    ("Complete", "Complete", true, false),
    ("Failed", "Failed", true, true),
    ("Pending", "Accepted", false, true),
    ("Suspended", "Suspended", true, false),
    ("Blocked", "Blocked", true, true),
];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BatchSummary {
    namespace: Option<String>,
    name: Option<String>,
    state: &'static str,
    reason: Option<String>,
    total: u32,
    idle: u32,
    running: u32,
    held: u32,
    succeeded: u32,
    failed: u32,
    removed: u32,
    access_point: String,
    cluster: Option<u64>,
    created_at: Option<Timestamp>,
}

impl From<BatchOutline> for BatchSummary {
    fn from(batch: BatchOutline) -> Self {
        let (state, reason) = standing(&batch);
        let BatchOutline { metadata, spec, status } = batch;
        Self {
            namespace: metadata.namespace,
            name: metadata.name,
            state,
            reason,
            total: status.total,
            idle: status.idle,
            running: status.running,
            held: status.held,
            succeeded: status.succeeded,
            failed: status.failed,
            removed: status.removed,
            access_point: spec.access_point,
            cluster: status.cluster,
            created_at: metadata.creation_timestamp.map(|time| time.0),
        }
    }
}

fn standing(batch: &BatchOutline) -> (&'static str, Option<String>) {
    let quote = |type_, status| {
        batch.condition(type_, status).map(|it| format!("{}: {}", it.reason, it.message))
    };
    let by_condition = STATES.into_iter().find_map(|(state, type_, status, explains)| {
        Some((state, explains.then_some(quote(type_, status)?)))
    });
    by_condition.unwrap_or(match batch.status.cluster {
        None => ("Pending", None),
        Some(_) if batch.status.running > 0 => ("Running", quote("Waiting", true)),
        Some(_) => ("Idle", quote("Waiting", true)),
    })
}

impl Row for BatchSummary {
    const PLURAL: &str = "batches";
    const NAMESPACE: Column<Self> = Column::new("Namespace", |it, _| it.namespace.clone());
    const COLUMNS: &[Column<Self>] = &[
        Column::new("Name", |it, _| it.name.clone()),
        Column::new("State", |it, _| Some(it.state.into())),
        Column::new("Total", |it, _| Some(it.total.to_string())),
        Column::new("Idle", |it, _| Some(it.idle.to_string())),
        Column::new("Running", |it, _| Some(it.running.to_string())),
        Column::wide("Held", |it, _| Some(it.held.to_string())),
        Column::new("Succeeded", |it, _| Some(it.succeeded.to_string())),
        Column::new("Failed", |it, _| Some(it.failed.to_string())),
        Column::wide("Removed", |it, _| Some(it.removed.to_string())),
        Column::new("Age", |it, now| Some(elapsed(it.created_at?, now))),
        Column::wide("Access-Point", |it, _| Some(it.access_point.clone())),
        Column::wide("Cluster", |it, _| Some(it.cluster?.to_string())),
        Column::new("Reason", |it, _| it.reason.clone()),
    ];
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn stands(running: u32, conditions: &[(&str, &str)]) -> (&'static str, Option<String>) {
        let conditions = conditions.iter().map(|(type_, status)| {
            json!({
                "type": type_, "status": status, "reason": type_, "message": "why",
                "lastTransitionTime": "2026-01-01T00:00:00Z",
            })
        });
        let status =
            json!({"cluster": 1, "running": running, "conditions": Vec::from_iter(conditions)});
        let batch = json!({"metadata": {}, "spec": {"accessPoint": "a"}, "status": status});
        standing(&serde_json::from_value(batch).unwrap())
    }

    #[test]
    fn the_weightiest_condition_gives_the_state() {
        let blocked = ("Blocked", "True");
        assert_eq!(stands(0, &[("Accepted", "True"), ("Blocked", "False")]), ("Idle", None));
        assert_eq!(stands(2, &[]), ("Running", None));
        assert_eq!(stands(2, &[("Waiting", "True")]), ("Running", Some("Waiting: why".into())));
        assert_eq!(stands(2, &[blocked]), ("Blocked", Some("Blocked: why".into())));
        assert_eq!(stands(0, &[blocked, ("Suspended", "True")]), ("Suspended", None));
        assert_eq!(
            stands(0, &[blocked, ("Accepted", "False")]),
            ("Pending", Some("Accepted: why".into()))
        );
        assert_eq!(stands(0, &[("Accepted", "False"), ("Complete", "True")]), ("Complete", None));
    }
}
