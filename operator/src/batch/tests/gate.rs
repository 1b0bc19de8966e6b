//! How `after` reaches the schedd and the status.

use super::*;

fn second() -> JobBatch {
    batch_of(json!({"after": [{"name": "first"}], "job": {"image": "a:1"}}))
}

fn gated() -> BatchSummary {
    BatchSummary { is_gated: true, ..summary(1, 0, 0) }
}

#[test]
fn a_batch_that_must_wait_is_submitted_and_edited_with_its_gate_closed() {
    let mut batch = second();
    assert_eq!(step(&batch, Some("ours"), Sight::Up(None)), Step::Submit((), terms(&batch, true)));
    assert!(request::submission(&batch, &terms(&batch, true), None).unwrap().is_gated);
    assert_eq!(step_in_queue(&batch, gated()), Step::Report(Ok(gated())));
    batch.metadata.generation = Some(2);
    assert_eq!(step_in_queue(&batch, gated()), Step::Edit((), terms(&batch, true), gated()));
}

#[test]
fn a_gate_opens_with_no_edit_and_never_closes_again() {
    assert_eq!(step_in_queue(&fresh(), gated()), Step::Edit((), terms(&fresh(), false), gated()));
    let (mut batch, open) = (second(), || summary(1, 0, 0));
    assert_eq!(step_in_queue(&batch, open()), Step::Report(Ok(open())));
    batch.metadata.generation = Some(2);
    assert_eq!(step_in_queue(&batch, open()), Step::Edit((), terms(&batch, false), open()));
}

#[test]
fn a_spec_with_an_error_opens_no_gate() {
    assert!(mirror(&mut badly_edited(), gated()).gated);
    assert!(request::suspension(&badly_edited(), true).unwrap().is_gated);
}

#[test]
fn the_status_says_what_a_gate_waits_for_only_while_it_is_closed() {
    let seen = |summary, reason: &str| {
        let gate =
            Obstacle { reason: reason.into(), message: "m".into(), is_turn: reason == "After" };
        status::status(&second(), Ok(summary), Some(gate), Timestamp::now())
    };
    let headline = |it: &JobBatchStatus| json!([it.conditions[0].type_, it.conditions[0].reason]);
    let (waiting, open) = (seen(gated(), "After"), seen(summary(1, 0, 0), "AfterMissing"));
    assert_eq!(headline(&waiting), json!(["Waiting", "After"]));
    assert_eq!(headline(&seen(gated(), "AfterCycle")), json!(["Blocked", "AfterCycle"]));
    assert_eq!(headline(&open), json!(["Accepted", "Queued"]));
    assert_eq!(status::notices(&waiting, &open)[0].reason, "AfterComplete");
}

#[test]
fn a_gate_that_had_opened_opens_again_after_a_restore() {
    let mut batch = second();
    batch.status = queued(summary(1, 0, 0)).status;
    assert_eq!(step_in_queue(&batch, gated()), Step::Edit((), terms(&batch, false), gated()));
}
