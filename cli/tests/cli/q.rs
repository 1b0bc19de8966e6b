use serde_json::{Value, json};

use crate::script::*;

fn job(index: u32) -> Value {
    json!({
        "apiVersion": "queue.kondor.dev/v1alpha1", "kind": "BatchJob",
        "metadata": {"namespace": "lab", "name": format!("sweep-{index}")},
        "index": index, "state": "Failed", "node": "node1", "starts": 1, "exitCode": 3,
        "holdCode": null, "holdReason": null, "reason": "bad\r\x1b[1m",
        "startedAt": "2026-01-01T00:00:00Z", "endedAt": "2026-01-01T00:00:07Z",
        "variables": {"a": "1"},
    })
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn json_has_the_jobs_of_every_page() {
    let script = Script::new([page(&[job(0), job(1)], "a&b"), page(&[], "c"), page(&[job(2)], "")]);
    let outcome = script.run("q sweep -o json");
    assert_eq!(json(outcome.text()), json!({"items": [job(0), job(1), job(2)]}));
    let urls = script.urls();
    assert!(urls.iter().all(|url| url.contains("labelSelector=kondor.dev%2Fbatch%3Dsweep")));
    assert!(urls[1].contains("continue=a%26b"), "{urls:?}");
}

#[test]
fn an_empty_list_is_still_json_and_is_no_table() {
    let script = Script::new([page(&[], ""), page(&[], "")]);
    assert_eq!(json(script.run("q sweep -o json").text()), json!({"items": []}));
    let table = script.run("q sweep");
    assert_eq!((table.text(), &*table.stderr), ("", "No jobs found in the namespace lab.\n"));
}

#[test]
fn a_list_that_breaks_off_is_not_json() {
    let script = Script::new([page(&[job(0)], "a"), status(503, "ServiceUnavailable", "down")]);
    let outcome = script.run("q sweep -o json");
    outcome.assert_error(1, "down");
    assert!(serde_json::from_slice::<Value>(&outcome.stdout).is_err());
}

#[test]
fn a_table_stops_at_the_limit_and_holds_no_control_character() {
    let script = Script::new([page(&[job(0)], "a"), page(&[job(1)], "b")]);
    assert_eq!(
        script.run("q sweep --limit 2 --state failed").text(),
        "NAME      STATE    NODE    STARTS   EXIT   RUNTIME   REASON\n\
         sweep-0   Failed   node1   1        3      7s        bad\\r\\u{1b}[1m\n\
         sweep-1   Failed   node1   1        3      7s        bad\\r\\u{1b}[1m\n"
    );
    let urls = script.urls();
    assert!(urls[1].contains("limit=1&") && urls[1].contains("state%3DFailed"), "{urls:?}");
}

#[test]
fn all_namespaces_and_wide_add_columns() {
    let outcome = Script::new([page(&[job(0)], "")]).run("q sweep -A -o wide");
    let row: Vec<_> = outcome.text().lines().last().unwrap().split_whitespace().collect();
    assert_eq!(row[..9].join(" "), "lab sweep-0 Failed node1 1 3 7s 2026-01-01T00:00:00Z a=1");
}

#[test]
fn batches_show_their_counts_and_why_they_wait() {
    let blocked = json!({
        "type": "Blocked", "status": "True", "reason": "NoMatchingNode",
        "message": "2 insufficient cpu", "lastTransitionTime": "2026-01-01T00:00:00Z",
    });
    let batches = [
        json!({
            "metadata": {"name": "big"}, "spec": {"accessPoint": "default"},
            "status": {"cluster": 1, "total": 10, "idle": 7, "succeeded": 2, "failed": 1, "conditions": [blocked]},
        }),
        json!({"metadata": {"name": "new"}, "spec": {"accessPoint": "default", "job": "unreadable"}}),
    ];
    let script = Script::new([page(&batches, ""), page(&batches, "")]);
    assert_eq!(
        script.run("q").text(),
        "NAME   STATE     TOTAL   IDLE   RUNNING   SUCCEEDED   FAILED   AGE   REASON\n\
         big    Blocked   10      7      0         2           1        -     NoMatchingNode: 2 insufficient cpu\n\
         new    Pending   0       0      0         0           0        -     -\n"
    );
    assert_eq!(json(script.run("q -o json").text())["items"][0]["idle"], 7);
}

#[test]
fn a_closed_pipe_ends_the_list_quietly() {
    for arguments in ["q sweep", "q sweep -o json"] {
        let script = Script::new([page(&vec![job(0); 500], "more")]);
        let (_, closed) = std::io::pipe().unwrap();
        let outcome = Outcome::of(script.command(arguments).stdout(closed));
        assert_eq!((outcome.code, &*outcome.stderr), (Some(0), ""));
    }
}
