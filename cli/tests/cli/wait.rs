use axum::{Router, routing::get};
use http::Uri;
use serde_json::json;

use crate::{batches::*, script::*};

const RUNNING: [u32; 5] = [1, 2, 0, 0, 0];
const HELD: [u32; 5] = [0, 0, 2, 1, 0];
const COMPLETE: [u32; 5] = [0, 0, 0, 3, 0];
const FAILED: [u32; 5] = [0, 0, 0, 2, 1];

fn sweep(jobs: [u32; 5]) -> serde_json::Value {
    batch("sweep", jobs)
}

/// An API server at which the status never changes, and a schedd with these reports in turn.
fn unchanging(status: [u32; 5], reports: &[[u32; 5]]) -> Script {
    let reports = Vec::from_iter(reports.iter().rev().map(|jobs| report(*jobs)));
    let reports = std::sync::Arc::new(std::sync::Mutex::new(reports));
    let batches = async move |uri: Uri| {
        if uri.to_string().contains("watch=true") {
            std::future::pending::<()>().await;
        }
        list(&[sweep(status)])
    };
    let report = move || std::future::ready(object(&reports.lock().unwrap().pop().unwrap()));
    Script::serving(
        Router::new()
            .route("/apis/kondor.dev/v1alpha1/namespaces/lab/jobbatches", get(batches))
            .route(
                "/apis/queue.kondor.dev/v1alpha1/namespaces/lab/batchreports/sweep",
                get(report),
            ),
    )
}

#[test]
fn it_outlasts_a_watch_that_ends_one_that_is_forgotten_and_an_outage() {
    let script = Script::new([
        list(&[sweep(RUNNING)]),
        events(&[("MODIFIED", sweep([0, 2, 0, 1, 0]))]),
        events(&[("ERROR", json!({"kind": "Status", "code": 410, "reason": "Expired"}))]),
        list(&[sweep(RUNNING)]),
        status(503, "ServiceUnavailable", "down"),
        list(&[sweep(RUNNING)]),
        events(&[("MODIFIED", sweep(COMPLETE))]),
    ]);
    let outcome = script.run("wait jobbatch.kondor.dev/sweep");
    assert_eq!(
        (outcome.text(), &*outcome.stderr),
        ("", "Waiting: down\nsweep is Complete: 3 succeeded\n")
    );
    assert!(script.urls().iter().all(|url| url.contains("metadata.name%3Dsweep")));
}

#[test]
fn one_failed_batch_fails_the_wait_once_all_have_ended() {
    let script = Script::new([
        list(&[sweep(FAILED), batch("other", RUNNING), batch("unnamed", RUNNING)]),
        object(&report(FAILED)),
        events(&[("MODIFIED", batch("other", COMPLETE))]),
    ]);
    let outcome = script.run("wait sweep other");
    outcome.assert_error(1, "sweep has Failed: 2 succeeded, 1 failed (JobsFailed: exit code 3)");
    assert!(outcome.stderr.starts_with("other is Complete"), "{}", outcome.stderr);
}

#[test]
fn a_status_from_before_a_retry_or_a_release_is_not_believed() {
    for stale in [FAILED, HELD] {
        let script = Script::new([
            list(&[sweep(stale)]),
            object(&report(RUNNING)),
            events(&[("MODIFIED", sweep(COMPLETE))]),
        ]);
        assert_eq!(script.run("wait sweep").stderr, "sweep is Complete: 3 succeeded\n");
    }
}

#[test]
fn a_retry_that_fails_before_the_status_changes_is_noticed() {
    unchanging(FAILED, &[RUNNING, FAILED]).run("wait sweep").assert_error(1, "has Failed");
}

#[test]
fn held_jobs_and_a_refusal_end_the_wait_unless_it_is_to_go_on() {
    let held = || vec![list(&[sweep(HELD)]), object(&report(HELD))];
    let invalid = || vec![list(&[refused("sweep", "bad rank")])];
    for (answers, again, cause) in [
        (held(), held(), "JobsHeld: no \\u{1b}[2Jimage"),
        (invalid(), invalid(), "InvalidSpec: bad rank"),
    ] {
        Script::new(answers).run("wait sweep").assert_error(1, cause);
        let mended = again.into_iter().chain([events(&[("MODIFIED", sweep(COMPLETE))])]);
        Script::new(mended).run("wait sweep --keep-waiting").assert_error(0, cause);
    }
}

#[test]
fn a_pipeline_whose_first_stage_is_held_ends_the_wait() {
    let mut next = batch("next", [1, 0, 0, 0, 0]);
    next["status"]["gated"] = json!(true);
    next["status"]["conditions"] = json!([condition("Waiting", "True", "After", "sweep")]);
    let outcome =
        Script::new([list(&[sweep(HELD), next]), object(&report(HELD))]).run("wait sweep next");
    outcome.assert_error(1, "Waiting: next is Idle: After: sweep");
    outcome.assert_error(1, "all that is left of sweep is 2 held jobs");
}

#[test]
fn a_timeout_says_how_the_batch_stood() {
    let outcome = unchanging(RUNNING, &[]).run("wait sweep --timeout 1s");
    outcome.assert_error(1, "timed out after 1s; sweep is Running: 1 idle, 2 running");
}

#[test]
fn a_deleted_batch_is_judged_by_its_last_status() {
    for (last, code, words) in
        [(COMPLETE, 0, "is Complete"), (FAILED, 1, "has Failed"), (RUNNING, 1, "was deleted")]
    {
        let script = Script::new([list(&[sweep(RUNNING)]), events(&[("DELETED", sweep(last))])]);
        script.run("wait sweep").assert_error(code, words);
    }
    let expired = [list(&[sweep(FAILED)]), status(404, "NotFound", "there is no JobBatch")];
    Script::new(expired).run("wait sweep").assert_error(1, "has Failed");
}

#[test]
fn an_unknown_batch_fails_at_once() {
    for command in ["wait", "watch"] {
        let outcome = Script::new([list(&[sweep(RUNNING)])]).run(&format!("{command} sweep swep"));
        outcome.assert_error(1, "there is no JobBatch swep in the namespace lab");
    }
}

#[test]
fn watch_in_a_pipe_prints_a_line_for_each_change_of_an_unfinished_batch() {
    let script = Script::new([
        list(&[batch("older", COMPLETE), sweep(RUNNING)]),
        events(&[("MODIFIED", sweep(RUNNING)), ("MODIFIED", sweep(HELD))]),
        object(&report(HELD)),
        events(&[("ADDED", batch("later", [1, 0, 0, 0, 0])), ("DELETED", sweep(HELD))]),
        events(&[("MODIFIED", batch("later", [0, 0, 0, 1, 0]))]),
    ]);
    assert_eq!(
        script.run("watch").text(),
        "sweep  0/3  Running: 1 idle, 2 running\n\
         sweep  1/3  Held: 2 held, 1 succeeded; JobsHeld: no \\u{1b}[2Jimage\n\
         later  0/1  Idle: 1 idle\n\
         sweep  1/3  Deleted: 2 held, 1 succeeded; JobsHeld: no \\u{1b}[2Jimage\n\
         later  1/1  Complete: 1 succeeded\n"
    );
}

#[test]
fn watch_ends_with_nothing_to_watch_or_nobody_to_read() {
    let outcome = Script::new([list(&[sweep(COMPLETE)])]).run("watch -A");
    outcome.assert_error(0, "No unfinished batches found in any namespace.");

    let (script, (_, closed)) = (unchanging(RUNNING, &[]), std::io::pipe().unwrap());
    let outcome = Outcome::of(script.command("watch sweep").stdout(closed));
    assert_eq!((outcome.code, &*outcome.stderr), (Some(0), ""));
}
