use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::{batches::batch, script::*};

const LOG: &str = "/apis/queue.kondor.dev/v1alpha1/namespaces/lab/batchjobs/sweep-7/log";

fn output(data: &'static [u8], attempt: u32, state: &str) -> Response {
    let complete = matches!(state, "Succeeded" | "Failed");
    let progress = json!({
        "attempt": attempt, "complete": complete, "nextOffset": 900, "starts": attempt,
        "state": state,
    });
    ([("kondor-log-progress", progress.to_string())], data).into_response()
}

#[test]
fn the_bytes_are_unchanged() {
    let script = Script::new([output(b"\xff\0\x1b[1m\r", 2, "Running")]);
    let outcome = script.run("logs sweep 7 --stderr --attempt 2");
    assert_eq!((outcome.code, &*outcome.stdout), (Some(0), &b"\xff\0\x1b[1m\r"[..]));
    assert_eq!(script.urls(), [format!("{LOG}?stream=stderr&attempt=2&offset=0&wait=false")]);
}

#[test]
fn a_job_that_has_not_started_is_told_from_a_silent_one() {
    let outcome = Script::new([output(b"", 0, "Idle")]).run("logs sweep 7");
    assert_eq!(
        (outcome.text(), &*outcome.stderr),
        ("", "Job sweep-7 is Idle and has not started.\n")
    );
}

#[test]
fn following_waits_for_the_start_and_goes_on_after_an_outage() {
    let script = Script::new([
        status(409, "NotQueued", "not yet"),
        output(b"", 0, "Idle"),
        output(b"one ", 1, "Running"),
        status(503, "ServiceUnavailable", "down"),
        status(503, "ServiceUnavailable", "down"),
        output(b"two", 1, "Failed"),
    ]);
    let outcome = script.run("logs sweep 7 -f");
    assert_eq!(
        (outcome.text(), &*outcome.stderr),
        ("one two", "Waiting: not yet\nWaiting: down\n")
    );
    assert_eq!(script.urls()[5], format!("{LOG}?stream=stdout&attempt=1&offset=900&wait=true"));
}

#[test]
fn following_fails_when_the_batch_is_deleted() {
    let script = Script::new([output(b"a", 1, "Running"), status(404, "NotFound", "no JobBatch")]);
    script.run("logs sweep 7 -f").assert_error(1, "no JobBatch");
}

#[test]
fn following_fails_when_the_batch_cannot_run() {
    let script = Script::new([status(409, "CannotRun", "InvalidSpec")]);
    script.run("logs sweep 7 -f").assert_error(1, "InvalidSpec");
}

#[test]
fn following_a_held_job_ends_and_says_so() {
    Script::new([output(b"", 0, "Held")]).run("logs sweep 7 -f").assert_error(0, "is Held");
}

#[test]
fn expired_output_is_an_error_and_not_empty_output() {
    for arguments in ["logs sweep 7", "logs sweep 7 -f"] {
        Script::new([status(410, "Gone", "have expired")])
            .run(arguments)
            .assert_error(1, "expired");
    }
}

#[test]
fn a_jobs_name_will_do_unless_a_batch_has_it() {
    let sweep = || object(&batch("sweep", [1; 5]));
    let script = Script::new([status(404, "NotFound", "no"), sweep(), output(b"a", 1, "Failed")]);
    assert_eq!(script.run("logs sweep-7").text(), "a");
    assert!(script.urls()[2].starts_with(LOG));
    Script::new([sweep()]).run("logs sweep-7").assert_error(1, "give its INDEX");
    Script::new([]).run("logs batchjob/sweep-7 1").assert_error(1, "has its index already");
}
