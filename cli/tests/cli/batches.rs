//! JobBatches and jobs, as the API gives them.

use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::script::object;

pub fn job(index: u32) -> Value {
    json!({
        "apiVersion": "queue.kondor.dev/v1alpha1", "kind": "BatchJob",
        "metadata": {"namespace": "lab", "name": format!("sweep-{index}")},
        "index": index, "state": "Failed", "node": "node1", "starts": 1, "exitCode": 3,
        "holdCode": null, "holdSubcode": null, "holdReason": null, "reason": "bad\r\x1b[1m",
        "startedAt": "2026-01-01T00:00:00Z", "endedAt": "2026-01-01T00:00:07Z",
        "usage": {"wallMillis": 7_000, "cpuMillis": 250, "peakMemoryBytes": 3 << 20},
        "edits": null, "variables": {"a": "1"},
    })
}

/// Takes the numbers of idle, running, held, succeeded and failed jobs.
fn counts(jobs: [u32; 5]) -> Value {
    let [idle, running, held, succeeded, failed] = jobs;
    json!({
        "total": jobs.iter().sum::<u32>(), "idle": idle, "running": running, "held": held,
        "succeeded": succeeded, "failed": failed, "removed": 0,
    })
}

pub fn condition(type_: &str, status: &str, reason: &str, message: &str) -> Value {
    json!({
        "type": type_, "status": status, "reason": reason, "message": message,
        "observedGeneration": 1, "lastTransitionTime": "2026-01-01T00:03:20Z",
    })
}

/// A queued batch, with the condition that its counts call for.
pub fn batch(name: &str, jobs: [u32; 5]) -> Value {
    let mut status = counts(jobs);
    status["cluster"] = json!(1);
    status["conditions"] = match jobs {
        [0, 0, 0, _, 0] => json!([condition("Complete", "True", "Completed", "all")]),
        [0, 0, 0, ..] => json!([condition("Failed", "True", "JobsFailed", "exit code 3")]),
        [_, _, (1..), ..] => json!([condition("Held", "True", "JobsHeld", "no \x1b[2Jimage")]),
        _ => json!([]),
    };
    let metadata = json!({
        "namespace": "lab", "name": name, "resourceVersion": "7", "generation": 1,
        "creationTimestamp": "2026-01-01T00:00:00Z",
    });
    json!({"metadata": metadata, "spec": {"accessPoint": "default"}, "status": status})
}

pub fn refused(name: &str, why: &str) -> Value {
    let mut batch = batch(name, [0; 5]);
    batch["status"] = json!({"conditions": [condition("Accepted", "False", "InvalidSpec", why)]});
    batch
}

pub fn report(jobs: [u32; 5]) -> Value {
    json!({"batch": "sweep", "counts": counts(jobs), "expired": false, "troubles": [], "requests": {}})
}

pub fn list(batches: &[Value]) -> Response {
    object(&json!({"metadata": {"resourceVersion": "1"}, "items": batches}))
}

/// A watch that ends after these events, as at the API server's time limit.
pub fn events(events: &[(&str, Value)]) -> Response {
    let line = |(type_, object): &(&str, Value)| json!({"type": type_, "object": object});
    events.iter().map(|it| format!("{}\n", line(it))).collect::<String>().into_response()
}
