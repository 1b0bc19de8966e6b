//! What `kubectl get` prints.

use serde::Serialize;

pub const POOL: &[Column] = &[
    READY,
    REASON,
    number("Nodes", ".status.nodes"),
    number("CPUs", ".status.cpus"),
    number("Claimed", ".status.claimedCpus"),
    number("Slots", ".status.slots"),
    AGE,
    text("Groups", ".status.groupSummary"),
];

pub const ACCESS_POINT: &[Column] = &[READY, REASON, text("Pool", ".spec.pool"), AGE];

pub const JOB_BATCH: &[Column] = &[
    text("State", ".status.conditions[0].reason"),
    number("Total", ".status.total"),
    number("Idle", ".status.idle"),
    number("Running", ".status.running"),
    number("Held", ".status.held"),
    number("Succeeded", ".status.succeeded"),
    number("Failed", ".status.failed"),
    AGE,
    text("Why", r#".status.conditions[?(@.type=="Waiting")].message"#),
    wide(text("Message", ".status.conditions[0].message")),
];

const READY: Column = text("Ready", r#".status.conditions[?(@.type=="Ready")].status"#);
const REASON: Column = wide(text("Reason", r#".status.conditions[?(@.type=="Ready")].reason"#));
const AGE: Column = Column { r#type: "date", ..text("Age", ".metadata.creationTimestamp") };

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Column {
    name: &'static str,
    r#type: &'static str,
    json_path: &'static str,
    priority: Option<u8>,
}

const fn text(name: &'static str, json_path: &'static str) -> Column {
    Column { name, r#type: "string", json_path, priority: None }
}

const fn number(name: &'static str, json_path: &'static str) -> Column {
    Column { r#type: "integer", ..text(name, json_path) }
}

/// Shown only with `-o wide`.
const fn wide(column: Column) -> Column {
    Column { priority: Some(1), ..column }
}
