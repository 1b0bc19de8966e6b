//! The periodic and on-exit expressions.

use kondor_protocol::v1::{JobState::*, *};
use kondor_schedd::queue::Refusal;

use crate::rig::*;

const HOUR: i64 = 3_600_000;

fn periodic(jobs: u32, [hold, release, remove]: [&str; 3]) -> PutBatchRequest {
    with_policy(batch(jobs), |it| {
        it.periodic_hold = hold.into();
        it.periodic_release = release.into();
        it.periodic_remove = remove.into();
    })
}

#[test]
fn no_job_starts_that_an_expression_would_hold_or_remove() {
    let mut rig = Rig::new(named("earlier", 1, |it| it.suspended = true));
    rig.open_slot(grant(1));
    rig.all_told(1);
    rig.put(periodic(4, ["ProcId == 0", "", "ProcId < 2"]));
    assert_eq!(rig.job_for(1).index, 2);
    assert_eq!(rig.states(), [Removed, Removed, Running, Idle]);
    assert_eq!(rig.event_kinds(0), ["Submitted", "Held", "Removed"]);
    assert_eq!(rig.job(1).detail, "job.policy.periodicRemove is true: ProcId < 2");
}

#[test]
fn an_expression_that_time_can_not_change_sets_no_alarm() {
    for hold in ["NumJobStarts > 3", "RemoteWallClockTime > 5", "Undefined", "1 / 0"] {
        let mut rig = Rig::new(periodic(100_000_000, [hold, "", ""]));
        assert_eq!((rig.queue.next_alarm(), rig.demand().idle_jobs), (None, 100_000_000));
    }
}

#[test]
fn jobs_that_wait_too_long_are_removed_together_and_nothing_is_written_until_then() {
    let batch = periodic(100_000_000, ["", "", "JobStatus == 1 && Waited > 3600"]);
    let waited = Attribute::new("Waited", "time() - EnteredCurrentStatus");
    let mut rig = Rig::new(edited(batch, |it| it.attributes = vec![waited])).crash();
    let before = rig.writes;
    assert!(rig.wait_until(HOUR) < 150);
    assert_eq!((rig.writes, rig.held_and_removed()), (before, [0, 0]));
    rig.wait_until(HOUR + 61_000);
    assert_eq!(rig.held_and_removed(), [0, 100_000_000]);
}

#[test]
fn a_running_job_is_stopped_once_its_wall_time_is_over() {
    let mut rig = Rig::new(periodic(1, ["RemoteWallClockTime > 5", "", ""]));
    rig.start(1);
    rig.wait_until(5000);
    assert_eq!(rig.states(), [Running]);
    rig.wait_until(6000);
    assert!(rig.was_told_to_stop(1));
    assert_eq!(rig.hold_of(0), Some((HoldCode::Policy, 0)));
}

#[test]
fn a_release_spares_a_users_hold_and_can_count_the_holds() {
    let mut rig = Rig::new(periodic(2, ["", "NumHolds < 3", ""]));
    rig.act(action(Action::Hold, &[(1, 1)]));
    rig.open_slot(grant(1));
    for _ in 0..3 {
        let attempt = rig.job_for(1);
        rig.say(1, finished(attempt, Outcome::InputFailed, 0));
        rig.all_told(1);
        rig.wait_until(rig.now + HOUR);
    }
    assert_eq!((rig.job(0).starts, rig.job(1).starts, rig.states()), (3, 0, vec![Held; 2]));
    assert_eq!(rig.queue.next_alarm(), None);
}

#[test]
fn expressions_that_undo_each_other_do_so_once_a_minute() {
    let mut rig = Rig::new(periodic(1000, ["true", "true", ""]));
    rig.open_slot(grant(1));
    let alarms = rig.wait_until(HOUR);
    assert!((60..70).contains(&alarms), "{alarms}");
    assert_eq!((rig.held_and_removed(), rig.job(0).starts), ([1000, 0], 0));
}

#[test]
fn an_edit_of_the_policy_reaches_the_jobs_that_are_there() {
    let mut rig = Rig::new(batch(3));
    let holding = periodic(3, ["true", "", ""]);
    rig.put(holding.clone());
    assert_eq!(rig.states(), [Held; 3]);
    rig.put(edited(holding, |it| it.policy = None));
    rig.act(action(Action::Release, &[]));
    assert_eq!(rig.demand().idle_jobs, 3);
}

#[test]
fn many_jobs_that_must_be_told_apart_are_reviewed_a_few_at_a_time() {
    let mut rig = Rig::new(periodic(10_000, ["ProcId % 1000 == 999", "", ""]));
    assert!(rig.wait_until(0) > 1);
    assert_eq!((rig.held_and_removed(), rig.demand().idle_jobs), ([10, 0], 9990));
}

#[test]
fn an_exit_is_judged_as_in_htcondor() {
    for (hold, remove, max_retries, code, state) in [
        ("ExitCode == 3", "", 5, 3, Held),
        ("ExitCode == 3", "", 0, 4, Failed),
        ("true", "false", 0, 0, Held),
        ("", "ExitCode == 0", 0, 1, Idle),
        ("", "NumJobStarts > 1", 0, 0, Idle),
        ("", "NoSuchAttribute", 0, 1, Failed),
        ("", "!ExitBySignal && ExitCode == 0", 0, 0, Succeeded),
        ("", "ExitCode == 1", 5, 1, Failed),
        ("", "ExitCode == 1", 5, 2, Idle),
        ("", "false", 5, 0, Succeeded),
    ] {
        let mut rig =
            Rig::new(with_policy(edited(batch(1), |it| it.max_retries = max_retries), |it| {
                (it.on_exit_hold, it.on_exit_remove) = (hold.into(), remove.into());
                it.retry_backoff_millis = 1000;
            }));
        let attempt = rig.start(1);
        rig.exit(1, attempt, code);
        assert_eq!(rig.states(), [state], "{hold}, {remove}, {code}");
    }
}

#[test]
fn periodic_expressions_get_a_last_look_at_a_job_that_exits() {
    let mut rig = Rig::new(periodic(1, ["MemoryUsage > 100", "", ""]));
    let (attempt, outcome) = (Some(rig.start(1)), Outcome::Exited.into());
    let result = Finished {
        attempt,
        outcome,
        exit_code: Some(0),
        peak_memory_bytes: GI,
        ..Finished::default()
    };
    rig.say(1, from_slot::Message::Finished(result));
    assert_eq!(rig.states(), [Held]);
}

#[test]
fn a_policy_that_does_not_parse_or_would_cost_too_much_is_refused_in_an_edit_too() {
    let mut rig = Rig::new(batch(100_001));
    for uid in [UID, "new"] {
        let mut put = |policy| {
            let request = PutBatchRequest { uid: uid.into(), ..periodic(100_001, policy) };
            rig.queue.put_batch(request, None)
        };
        assert!(matches!(put(["", "(", ""]), Err(Refusal::BadPolicy("periodicRelease", _))));
        assert_eq!(put(["", "", "ProcId > 5"]), Err(Refusal::PolicyReadsIndex("periodicRemove")));
    }
    assert_eq!(rig.queue.flush().writes, []);
}

#[test]
fn a_release_can_count_runs_and_the_holds_that_no_user_asked_for() {
    for release in ["JobRunCount < 3", "NumShadowStarts < 3", "NumSystemHolds < 3"] {
        let mut rig = Rig::new(periodic(1, ["", release, ""]));
        rig.act(action(Action::Hold, &[(0, 0)]));
        rig.act(action(Action::Release, &[(0, 0)]));
        rig.open_slot(grant(1));
        for _ in 0..3 {
            let attempt = rig.job_for(1);
            rig.say(1, finished(attempt, Outcome::InputFailed, 0));
            rig.all_told(1);
            rig.wait_until(rig.now + HOUR);
        }
        let rig = rig.crash();
        assert_eq!((rig.job(0).starts, rig.states()), (3, vec![Held]), "{release}");
        let ad = rig.ad(0, &[]);
        for expected in ["LastHoldReasonCode=13", "NumHolds=4", "NumSystemHolds=3"] {
            assert!(ad.iter().any(|it| it == expected), "{expected} is not in {ad:?}");
        }
    }
}
