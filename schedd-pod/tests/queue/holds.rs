//! What holds a job, and what its user is then told.

use kondor_protocol::v1::*;

use crate::rig::*;

fn fail_shape(rig: &mut Rig, shape: &str) {
    let (detail, code) = ("no such image".into(), HoldCode::Image.into());
    let failures = vec![ShapeFailure { shape: shape.into(), detail, code }];
    rig.hear(Grants { failures, ..Grants::default() });
}

#[test]
fn each_trouble_has_its_code_and_a_reason_that_says_what_to_do() {
    for (outcome, hold, advice) in [
        (Outcome::OutOfMemory, (HoldCode::Resources, 102), "SubCode == 102' --memory SIZE"),
        (Outcome::OutOfDisk, (HoldCode::Resources, 104), "ephemeral-storage"),
        (Outcome::CannotStart, (HoldCode::CannotStart, 0), "job.command"),
        (Outcome::InputFailed, (HoldCode::Input, 0), "job.inputs"),
        (Outcome::OutputFailed, (HoldCode::Output, 0), "exited with code 0"),
    ] {
        let mut rig = Rig::new(edited(batch(1), |it| it.max_retries = 5));
        let attempt = rig.start(1);
        rig.write(1, attempt, Stream::Stdout, 0, "last words");
        rig.say(1, finished(attempt, outcome, 0));
        let mut rig = rig.crash();
        let reason = rig.job(0).hold.unwrap().reason;
        assert!(reason.contains(advice), "{reason}");
        let codes = match hold {
            (code, 0) => i32::from(code).to_string(),
            (_, subcode) => format!("34 && HoldReasonSubCode == {subcode}"),
        };
        let jobs = format!("-n lab sweep --constraint 'HoldReasonCode == {codes}'");
        assert!(reason.ends_with(&format!("then run `kubectl kondor release {jobs}`")), "{reason}");
        assert_eq!((rig.hold_of(0), rig.summary().hold_reason), (Some(hold), reason));
        assert_eq!((rig.demand().idle_jobs, rig.summary().ended_unix_millis), (0, None));
        assert_eq!(rig.output(Stream::Stdout, 0, 0), "last words");
    }
}

#[test]
fn a_slot_killed_for_memory_holds_its_job_and_a_plain_137_does_not() {
    let mut rig = Rig::new(batch(2));
    let [_, second] = [1, 2].map(|slot| rig.start(slot));
    rig.end(1, Cause::OutOfMemory);
    rig.exit(2, second, 137);
    assert_eq!(rig.hold_of(0), Some((HoldCode::Resources, 102)));
    assert_eq!(rig.states(), [JobState::Held, JobState::Failed]);
    assert_eq!(rig.job(0).usage, None);
}

#[test]
fn a_job_that_fails_and_leaves_no_output_uses_its_retries_before_it_is_held() {
    let mut rig = Rig::new(edited(batch(1), |it| it.max_retries = 1));
    let first = rig.start(1);
    rig.say(1, finished(first, Outcome::OutputFailed, 3));
    let second = rig.job_for(1);
    rig.say(1, saved(second, Outcome::OutputFailed, 3, Saved::Outputs));
    let job = rig.job(0);
    assert!(job.hold.unwrap().reason.starts_with("exited with code 3"));
    assert_eq!((job.exit_code, job.outputs_attempt), (Some(3), 2));
}

#[test]
fn a_shape_that_can_not_run_holds_any_number_of_jobs_in_a_few_writes() {
    let mut rig = Rig::new(batch(100_000_000));
    rig.start(1);
    rig.act(amending(&[(7, 7)], memory(2)));
    let before = rig.writes;
    fail_shape(&mut rig, "shape");
    assert_eq!(rig.writes - before, 5, "two spans, their events and the counts");
    let rig = rig.crash();
    assert_eq!((rig.counts(), rig.held_and_removed()), ([1, 1, 0, 0], [99_999_998, 0]));
    let hold = Hold { code: HoldCode::Image.into(), subcode: 0, reason: "no such image".into() };
    assert_eq!(rig.job(77_777_777).hold, Some(hold));
}

#[test]
fn demand_is_seen_to_go_and_come_back_however_soon_the_jobs_are_released() {
    let mut rig = Rig::new(batch(5));
    rig.queue.all_needs();
    fail_shape(&mut rig, "shape");
    rig.act(action(Action::Release, &[]));
    let demands = rig.queue.changed_needs().demands;
    let told: Vec<_> =
        demands.into_iter().map(|it| (it.idle_jobs, it.shape.unwrap().spec)).collect();
    assert_eq!(told, [(0, "".into()), (5, "spec".into())]);
}

#[test]
fn a_batch_whose_first_jobs_fail_is_paused_once() {
    let mut rig = Rig::new(with_policy(batch(10), |it| it.pause_after_failures = 2));
    let first = rig.start(1);
    rig.exit(1, first, 1);
    let mut rig = rig.crash();
    let second = rig.start(1);
    rig.say(1, finished(second, Outcome::CannotStart, 0));
    assert_eq!((rig.counts(), rig.held_and_removed()), ([0, 0, 0, 1], [9, 0]));
    assert_eq!(rig.hold_of(9), Some((HoldCode::Policy, 0)));

    let mut rig = rig.crash();
    rig.act(action(Action::Release, &[]));
    let third = rig.start(1);
    rig.exit(1, third, 1);
    assert_eq!(rig.counts(), [7, 1, 0, 2]);
}

#[test]
fn one_success_rules_out_a_pause() {
    let mut rig = Rig::new(with_policy(batch(5), |it| it.pause_after_failures = 1));
    let [good, bad] = [1, 2].map(|slot| rig.start(slot));
    rig.exit(1, good, 0);
    rig.exit(2, bad, 1);
    assert_eq!(rig.counts(), [1, 2, 1, 1]);
}

#[test]
fn a_gate_starts_nothing_until_it_is_opened_and_then_stays_open() {
    let gated = PutBatchRequest { is_gated: true, ..batch(2) };
    let mut rig = Rig::new(gated.clone()).crash();
    rig.open_slot(grant(1));
    assert_eq!((rig.summary().is_gated, rig.counts()), (true, [2, 0, 0, 0]));
    assert_eq!(rig.demand(), Demand::default());
    rig.put(PutBatchRequest { items: None, ..batch(2) });
    rig.put(edited(gated, |_| {}));
    let rig = rig.crash();
    assert_eq!((rig.summary().is_gated, rig.counts()), (false, [1, 1, 0, 0]));
}

#[test]
fn a_volume_that_overflows_is_not_mended_by_a_request() {
    let mut rig = Rig::new(batch(1));
    rig.start(1);
    let detail = "Usage of EmptyDir volume \"v\" exceeds the limit \"1Mi\". ".into();
    rig.grant(Grant {
        ending: Some(Ending { cause: Cause::OutOfDisk.into(), detail }),
        ..grant(1)
    });
    let reason = rig.job(0).hold.unwrap().reason;
    assert!(reason.contains("\"1Mi\". Raise its sizeLimit in job.volumes, then run"), "{reason}");
}

#[test]
fn an_attempt_that_saves_no_outputs_has_not_those_of_the_one_before() {
    let mut rig = Rig::new(edited(batch(1), |it| it.max_retries = 1));
    let first = rig.start(1);
    rig.say(1, saved(first, Outcome::Exited, 3, Saved::Outputs));
    let second = rig.job_for(1);
    rig.say(1, finished(second, Outcome::OutputFailed, 0));
    assert_eq!(rig.job(0).outputs_attempt, 0);
}

#[test]
fn a_command_that_never_starts_holds_the_rest_of_its_batch_unless_one_job_runs_on() {
    for (has_long_job, held) in [(false, 1000), (true, 50)] {
        let mut rig = Rig::new(batch(1000));
        if has_long_job {
            rig.start(2);
        }
        rig.set_time(1000);
        rig.open_slot(grant(1));
        for _ in 0..50 {
            let attempt = rig.job_for(1);
            rig.say(1, finished(attempt, Outcome::CannotStart, 0));
        }
        assert_eq!(rig.held_and_removed(), [held, 0]);
        assert_eq!(rig.job(999).hold, rig.job(0).hold);
    }
}

#[test]
fn a_time_limit_is_named_once() {
    let mut rig = Rig::new(batch(1));
    let (attempt, outcome) = (Some(rig.start(1)), Outcome::TimedOut.into());
    let detail = "it was stopped at its time limit".into();
    let result = Finished { attempt, outcome, detail, ..Finished::default() };
    rig.say(1, from_slot::Message::Finished(result));
    assert_eq!(rig.summary().first_failure, "job 0: was stopped at its time limit");
}
