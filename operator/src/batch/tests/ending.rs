//! Holds, the end of a batch, and what follows it.

use super::*;

fn counted(counts: Counts) -> BatchSummary {
    BatchSummary { counts: Some(Counts { total: 3, ..counts }), ..summary(0, 0, 0) }
}

fn headline(status: &JobBatchStatus) -> String {
    let first = &status.conditions[0];
    format!("{} {}: {}", first.type_, first.reason, first.message)
}

#[test]
fn held_jobs_are_reported_and_keep_a_batch_from_ending() {
    let held = |status: &JobBatchStatus| {
        status.conditions.iter().find(|it| it.type_ == "Held").map(|it| it.status.clone())
    };
    let mut batch = fresh();
    assert_eq!(held(&mirror(&mut batch, summary(3, 0, 0))), None);
    let counts = Counts { held: 2, succeeded: 1, ..Default::default() };
    let status = mirror(&mut batch, BatchSummary { hold_reason: "why".into(), ..counted(counts) });
    assert_eq!(headline(&status), "Held JobsHeld: 2 of 3 jobs are held: why");
    assert_eq!(held(&mirror(&mut batch, summary(2, 1, 0))).unwrap(), "False");
}

#[test]
fn a_batch_with_removed_jobs_is_not_complete() {
    let ended = |counts| headline(&reported(&fresh(), Ok(counted(counts))));
    let removed = Counts { succeeded: 1, removed: 2, ..Default::default() };
    assert_eq!(ended(removed), "Failed JobsRemoved: 2 of 3 jobs were removed");
    assert!(ended(Counts { succeeded: 0, failed: 1, ..removed }).starts_with("Failed JobsFailed"));
}

#[test]
fn a_retry_clears_failed() {
    let mut batch = fresh();
    let failed = mirror(&mut batch, summary(0, 2, 1));
    let retried = mirror(&mut batch, summary(1, 2, 0));
    assert!(retried.conditions.iter().all(|it| it.type_ != "Failed"));
    assert_eq!(status::notices(&failed, &retried)[0].reason, "Retried");
    assert!(headline(&mirror(&mut batch, summary(0, 3, 0))).starts_with("Complete"));
}

#[test]
fn expiry_comes_second_to_the_result() {
    let status = reported(&fresh(), Ok(BatchSummary { is_expired: true, ..summary(0, 1, 0) }));
    assert_eq!([&status.conditions[0].type_, &status.conditions[1].type_], ["Complete", "Expired"]);
}

#[test]
fn the_time_to_live_runs_from_the_end_that_the_schedd_reports() {
    let due = |ttl, standing| {
        let mut batch = fresh();
        batch.spec.ttl_seconds_after_finished = ttl;
        ttl::due(&batch, ended(&standing)).map(Timestamp::as_millisecond)
    };
    let done = || BatchSummary { ended_unix_millis: Some(500), ..summary(0, 0, 1) };
    assert_eq!(due(Some(2), Ok(done())), Some(2500));
    assert_eq!(due(Some(0), Err(Rejection::InvalidEdit("why".into(), done().into()))), Some(500));
    assert_eq!(due(None, Ok(done())), None);
    assert_eq!(due(Some(0), Ok(summary(1, 0, 0))), None);
}
