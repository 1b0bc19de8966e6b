//! Users hold, release, remove and retry jobs.

use kondor_protocol::v1::{JobState::*, to_slot::Message as Told, *};
use kondor_schedd::{
    queue::{acts::STEP_SIZE, records::UnixMillis},
    store::Error,
};

use crate::rig::*;

/// Jobs 0 to 5, in the order of these states.
const ONE_OF_EACH: [JobState; 6] = [Succeeded, Failed, Running, Held, Removed, Idle];

fn one_of_each() -> Rig {
    let mut rig = Rig::new(batch(6));
    for code in [0, 1] {
        let attempt = if code == 0 { rig.start(1) } else { rig.job_for(1) };
        rig.exit(1, attempt, code);
    }
    rig.job_for(1);
    rig.act(action(Action::Hold, &[(3, 3)]));
    rig.act(action(Action::Remove, &[(4, 4)]));
    assert_eq!(rig.states(), ONE_OF_EACH);
    rig
}

#[test]
fn an_act_passes_over_the_jobs_that_it_does_not_apply_to() {
    for (request, changed, states) in [
        (action(Action::Hold, &[]), 2, [Succeeded, Failed, Held, Held, Removed, Held]),
        (action(Action::Release, &[]), 1, [Succeeded, Failed, Running, Idle, Removed, Idle]),
        (action(Action::Remove, &[]), 3, [Succeeded, Failed, Removed, Removed, Removed, Removed]),
        (action(Action::Retry, &[]), 1, [Succeeded, Idle, Running, Held, Removed, Idle]),
        (amending(&[], memory(2)), 4, ONE_OF_EACH),
    ] {
        let mut rig = one_of_each().crash();
        assert_eq!(rig.act(request), (changed, 6 - changed));
        let summary = rig.summary();
        let rig = rig.crash();
        assert_eq!((rig.states(), rig.summary()), (states.into(), summary));
    }
}

#[test]
fn ranges_may_overlap_and_states_narrow_the_choice() {
    let mut rig = one_of_each();
    let states = vec![Succeeded.into(), Idle.into()];
    let request = ActRequest { states, ..action(Action::Remove, &[(2, 5), (0, 3), (1, 1)]) };
    assert_eq!(rig.act(request), (1, 1));
    assert_eq!(rig.states(), [Succeeded, Failed, Running, Held, Removed, Removed]);

    let choose = |range| rig.store.reader().choose(action(Action::Hold, &[range]), UnixMillis(0));
    assert!(matches!(choose((0, u32::MAX)), Err(Error::NoSuchJob { total: 6, .. })));
    assert!(matches!(choose((3, 2)), Err(Error::BackwardRange { .. })));
}

#[test]
fn a_hundred_million_jobs_cost_what_one_does() {
    let mut rig = Rig::new(batch(100_000_000));
    let before = rig.writes;
    let all_but_one = [(1, 99_999_999)];
    for request in [
        action(Action::Hold, &all_but_one),
        amending(&all_but_one, memory(2)),
        action(Action::Release, &all_but_one),
        action(Action::Remove, &all_but_one),
    ] {
        assert_eq!(rig.act(request), (99_999_999, 0));
    }
    assert!(rig.writes - before < 20);
    assert_eq!(rig.event_kinds(0), ["Submitted"]);
    assert_eq!(rig.event_kinds(50_000_000), ["Submitted", "Held", "Edited", "Released", "Removed"]);
}

#[test]
fn a_held_job_is_stopped_and_takes_its_slot_and_its_share_of_the_cap_until_it_has() {
    let mut rig = Rig::new(edited(batch(2), |it| it.max_jobs_running = Some(1)));
    let attempt = rig.start(1);
    rig.set_time(500);
    rig.act(ActRequest { reason: "wrong input".into(), ..action(Action::Hold, &[(0, 0)]) });
    assert!(rig.was_told_to_stop(1));
    let mut rig = rig.crash();
    rig.grant(grant(1));
    rig.attach(1, Some(attempt));
    assert!(rig.was_told_to_stop(1));
    assert_eq!((rig.use_of(1), rig.demand().idle_jobs), (Some(Use::Busy), 0));

    rig.write(1, attempt, Stream::Stdout, 0, "bye");
    rig.say(1, finished(attempt, Outcome::Vacated, 143));
    assert_eq!((rig.job_for(1).index, rig.output(Stream::Stdout, 0, 0)), (1, "bye".into()));
    let (detail, user) = ("wrong input (by user ada)".to_owned(), "ada".into());
    assert_eq!(rig.job(0).hold.unwrap(), Hold { code: 1, subcode: 0, reason: detail.clone() });
    let event = JobEvent { unix_millis: 500, kind: "Held".into(), detail, user };
    assert_eq!(rig.history(0).events[1], event);
}

#[test]
fn a_job_that_is_released_before_it_has_stopped_does_not_run_twice_at_once() {
    let mut rig = Rig::new(batch(1));
    let attempt = rig.start(1);
    rig.open_slot(grant(2));
    rig.act(action(Action::Hold, &[]));
    rig.act(action(Action::Release, &[]));
    assert_eq!((rig.job(0).starts, rig.demand().idle_jobs), (1, 0));
    rig.say(1, finished(attempt, Outcome::Vacated, 143));
    assert_eq!(rig.job(0).starts, 2);
}

#[test]
fn a_removal_stands_whatever_the_attempt_comes_to_and_its_output_is_kept() {
    let mut rig = Rig::new(batch(1));
    let attempt = rig.start(1);
    rig.set_time(700);
    rig.act(action(Action::Remove, &[]));
    let mut rig = rig.crash();
    rig.attach(1, Some(attempt));
    let request = ReadOutputRequest { uid: UID.into(), ..Default::default() };
    assert!(!rig.store.reader().read_output(&request).unwrap().complete);
    rig.write(1, attempt, Stream::Stdout, 0, "done");
    rig.say(1, saved(attempt, Outcome::Exited, 0, Saved::Outputs));
    let page = rig.store.reader().read_output(&request).unwrap();
    let job = page.job.unwrap();
    assert_eq!((page.complete, page.data), (true, "done".into()));
    assert_eq!((job.state(), &*job.detail, job.outputs_attempt), (Removed, "removed by ada", 1));
    assert_eq!((rig.held_and_removed(), rig.summary().ended_unix_millis), ([0, 1], Some(700)));
}

#[test]
fn a_run_that_was_lost_is_not_sent_again_for_a_job_that_is_held() {
    let mut rig = Rig::new(batch(1));
    rig.start(1);
    rig.act(action(Action::Hold, &[]));
    let mut rig = rig.crash();
    rig.open_slot(grant(1));
    assert_eq!(rig.told(1), Some(Told::Settled(AttemptId::default())));
    assert_eq!((rig.use_of(1), rig.states()), (Some(Use::Idle), vec![Held]));
}

#[test]
fn a_retry_gives_the_retries_anew_and_passes_on_the_first_failure() {
    let mut rig = Rig::new(edited(batch(2), |it| it.max_retries = 1));
    rig.open_slot(grant(1));
    let fail_twice = |rig: &mut Rig| {
        for _ in 0..2 {
            let attempt = rig.job_for(1);
            rig.exit(1, attempt, 7);
        }
    };
    fail_twice(&mut rig);
    fail_twice(&mut rig);
    rig.all_told(1);
    assert!(rig.summary().ended_unix_millis.is_some());
    rig.act(action(Action::Retry, &[(0, 0)]));
    let summary = rig.summary();
    assert_eq!(
        (&*summary.first_failure, summary.ended_unix_millis),
        ("job 1: exited with code 7", None)
    );
    fail_twice(&mut rig);
    assert_eq!((rig.job(0).starts, rig.counts()), (4, [0, 0, 0, 2]));
    rig.act(action(Action::Retry, &[]));
    assert_eq!(rig.summary().first_failure, "");
}

#[test]
fn an_act_on_more_records_than_one_step_takes_reaches_each_once() {
    let jobs = 2 * STEP_SIZE as u32 + 500;
    let mut rig = Rig::new(batch(jobs));
    let first = rig.start(1);
    let mut writes = Vec::new();
    for index in 0..jobs {
        let outcome = if index % 2 == 0 { Outcome::Exited } else { Outcome::CannotStart };
        rig.say_uncommitted(1, finished(AttemptId { index, ..first }, outcome, 1));
        writes.extend(rig.queue.flush().writes);
    }
    rig.store.commit(&writes).unwrap();
    let mut rig = rig.crash();
    let singly: Vec<_> = (0..jobs).step_by(2).map(|it| (it, it)).collect();
    assert_eq!(rig.act(amending(&[], memory(2))), (jobs, 0));
    assert_eq!(rig.act(action(Action::Retry, &singly)), (jobs / 2, 0));
    assert_eq!(rig.act(action(Action::Release, &[])), (jobs / 2, jobs / 2));
    let demands = rig.crash().queue.all_needs().demands;
    assert_eq!((demands.len(), demands[0].idle_jobs), (1, jobs.into()));
}
