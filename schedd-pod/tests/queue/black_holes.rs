//! Nodes that fail what others finish, and jobs that only make a node look like one.

use kondor_protocol::v1::*;

use crate::{farm::*, rig::*};

/// The first slot of node b.
const B: u64 = SLOTS_PER_NODE;

fn hole_at_b(node: &str, _: AttemptId) -> Fate {
    if node == "b" { BAD } else { GOOD }
}

/// Fails this many attempts in a slot, and gives the one that follows.
fn fail(rig: &mut Rig, slot: u64, mut attempt: AttemptId, count: u32) -> AttemptId {
    for _ in 0..count {
        rig.exit(slot, attempt, 1);
        attempt = rig.job_for(slot);
    }
    attempt
}

#[test]
fn a_small_batch_loses_no_job_to_a_hole() {
    let mut farm = Farm::new(20, 0, &[7, 7]).run(hole_at_b);
    let evidence =
        "failed 13 jobs of lab/sweep in a row that other nodes finish; the last exited with code 1";
    let verdict = Verdict { node: "b".into(), is_sound: false, evidence: evidence.into() };
    assert_eq!(farm.verdicts, [verdict]);
    let uses = farm.rig.queue.all_needs().uses;
    assert_eq!(uses.iter().filter(|it| it.r#use() == Use::Released).count(), 7);
    let rig = farm.rig.crash();
    assert_eq!((rig.counts(), rig.summary().first_failure), ([0, 0, 20, 0], "".into()));
}

#[test]
fn a_hole_uses_up_no_retry() {
    // Each job also fails by its own fault, as often as it may.
    let own_failures = std::cell::RefCell::new([0; 60]);
    let farm = Farm::new(60, 2, &[4, 4]).run(|node, attempt| {
        let failures = &mut own_failures.borrow_mut()[attempt.index as usize];
        *failures += u32::from(node == "a");
        if node == "b" || (attempt.index >= 30 && *failures <= 2) { BAD } else { GOOD }
    });
    assert_eq!((farm.set_aside(), farm.rig.counts()), (vec!["b"], [0, 0, 60, 0]));
}

#[test]
fn two_holes_do_not_cover_for_each_other() {
    for (jobs, retries) in [(21, 0), (100, 0), (100, 3)] {
        let farm = Farm::new(jobs, retries, &[7, 7, 7])
            .run(|node, _| if node == "a" { GOOD } else { BAD });
        assert_eq!((farm.set_aside(), farm.rig.counts()), (vec!["b", "c"], [0, 0, jobs, 0]));
    }
}

#[test]
fn a_node_that_breaks_midway_is_found_and_earlier_failures_stand() {
    let farm = Farm::new(200, 0, &[4, 4]).run(|node, attempt| match attempt.index {
        5 | 199 => (10, 7),
        40.. if node == "b" => BAD,
        _ => GOOD,
    });
    assert_eq!((farm.set_aside(), farm.rig.counts()), (vec!["b"], [0, 0, 198, 2]));
    assert_eq!(farm.rig.summary().first_failure, "job 5: exited with code 7");
}

#[test]
fn the_first_failure_passes_to_a_job_that_failed_by_its_own_fault() {
    let farm = Farm::new(40, 0, &[4, 4]).run(|node, attempt| match attempt.index {
        2 => (500, 7),
        _ => hole_at_b(node, attempt),
    });
    assert_eq!(farm.rig.counts(), [0, 0, 39, 1]);
    assert_eq!(farm.rig.summary().first_failure, "job 2: exited with code 7");
}

#[test]
fn a_batch_that_fails_everywhere_just_fails() {
    for (slots, retries) in [(&[4][..], 0), (&[4, 4, 4], 0), (&[4, 4, 4], 2)] {
        let farm = Farm::new(100, retries, slots).run(|_, _| BAD);
        assert_eq!((farm.set_aside(), farm.rig.counts()), (vec![], [0, 0, 0, 100]));
        assert_eq!(farm.starts(), 100 * (retries + 1));
    }
}

#[test]
fn a_job_that_fails_everywhere_sets_no_node_aside_however_often_it_is_tried() {
    let farm = Farm::new(100, 50, &[2, 2]).run(|_, it| if it.index == 60 { BAD } else { GOOD });
    assert_eq!((farm.set_aside(), farm.rig.counts()), (vec![], [0, 0, 99, 1]));
    assert_eq!(farm.rig.job(60).starts, 51);
}

#[test]
fn random_failures_set_no_node_aside() {
    for (seed, percent, retries) in [(1, 5, 0), (2, 30, 2), (3, 50, 0), (4, 90, 0), (5, 90, 1)] {
        let farm = Farm::new(300, retries, &[4, 4, 4])
            .run(|_, attempt| if dice(seed, attempt) < percent { BAD } else { GOOD });
        assert_eq!((farm.set_aside(), &farm.rig.counts()[..2]), (vec![], &[0, 0][..]));
    }
}

#[test]
fn a_large_slow_node_is_not_blamed_for_failures_that_come_before_its_first_success() {
    for seed in 0..3 {
        let farm = Farm::new(600, 0, &[90, 90]).run(|node, attempt| match node {
            _ if dice(seed, attempt) < 10 => BAD,
            "b" => (1500, 0),
            _ => GOOD,
        });
        assert_eq!(farm.set_aside(), [""; 0]);
    }
}

#[test]
fn a_block_of_bad_jobs_that_one_node_takes_costs_one_trial() {
    // Job 51 frees a slot of b, which runs through the block while the others are busy.
    let farm = Farm::new(82, 0, &[1, 1]).run(|_, attempt| match attempt.index {
        51 => (500, 0),
        52..82 => BAD,
        _ => GOOD,
    });
    assert_eq!((farm.set_aside(), farm.rig.counts()), (vec![], [0, 0, 52, 30]));
    assert_eq!(farm.starts(), 83);
}

#[test]
fn a_block_of_bad_jobs_in_the_middle_sets_no_node_aside() {
    for retries in [0, 2] {
        let farm = Farm::new(200, retries, &[3, 3, 3]).run(|_, attempt| match attempt.index {
            80..130 => BAD,
            _ => (500 + 10 * dice(0, attempt), 0),
        });
        assert_eq!((farm.set_aside(), farm.rig.counts()), (vec![], [0, 0, 150, 50]));
    }
}

#[test]
fn a_node_that_fails_five_waits_for_another_to_try_the_batch() {
    let mut rig = Rig::new(batch(20));
    rig.grant(grant(1));
    let first = rig.start(B);
    let fifth = fail(&mut rig, B, first, 4);
    rig.exit(B, fifth, 1);
    assert_eq!(rig.counts(), [15, 0, 0, 5]);
    rig.attach(1, None);
    assert_eq!(rig.counts(), [13, 2, 0, 5]);
}

#[test]
fn a_trial_waits_for_a_node_without_a_streak_and_what_still_runs_is_given_back() {
    let mut rig = Rig::new(batch(30));
    let [witness, busy, first] = [1, B + 1, B].map(|slot| rig.start(slot));
    let next = fail(&mut rig, B, first, 13);
    rig.say_uncommitted(1, finished(witness, Outcome::Exited, 0));
    rig.queue.slot_detached(route(1));
    let last = fail(&mut rig, B, next, 1);
    assert_eq!((last.number, rig.job(first.index).state()), (1, JobState::Idle));

    rig.all_told(1);
    rig.attach(1, None);
    let trial = rig.job_for(1);
    assert_eq!(trial, AttemptId { number: 2, ..first });
    rig.exit(1, trial, 0);
    rig.exit(B, last, 1);
    rig.exit(B + 1, busy, 1);
    assert_eq!((rig.counts(), rig.use_of(B)), ([27, 1, 2, 0], Some(Use::Released)));
    assert_eq!(rig.job(next.index).detail, "failed on node b, which was set aside");
    assert_eq!(rig.crash().counts(), [27, 1, 2, 0]);
}

#[test]
fn failures_from_before_an_edit_are_no_evidence() {
    let mut rig = Rig::new(batch(30));
    let first = rig.start(B);
    fail(&mut rig, B, first, 20);
    rig.put(edited(batch(30), |it| it.process.as_mut().unwrap().command = vec!["mended".into()]));
    let mended = rig.start(1);
    rig.exit(1, mended, 0);
    assert_eq!((rig.job_for(1).number, rig.counts()[3]), (1, 20));
}

#[test]
fn a_streak_outlasts_a_regrouping_and_a_new_priority_and_its_trial_keeps_to_the_cap() {
    let mut rig = Rig::new(batch(30));
    let [witness, first] = [1, B].map(|slot| rig.start(slot));
    let last = fail(&mut rig, B, first, 13);
    rig.put(edited(batch(30), |it| (it.priority, it.max_jobs_running) = (5, Some(1))));
    rig.group_by(&["clusterid"]);
    rig.open_slot(Grant { shape: rig.summary().shape, ..grant(2) });
    rig.all_told(2);
    rig.say(1, ran(witness, Outcome::Exited, 700));
    assert_eq!((rig.job(first.index).state(), rig.told(2)), (JobState::Idle, None));
    rig.exit(B, last, 1);
    assert_eq!(rig.job_for(2), AttemptId { number: 2, ..first });
}

#[test]
fn a_probe_gives_a_verdict_and_costs_its_job_nothing() {
    for (code, evidence, counts, usage) in [
        (0, "", [0, 0, 1, 0], Use::Idle),
        (3, "its probe, job 0 of lab/sweep, exited with code 3", [1, 0, 0, 0], Use::Released),
    ] {
        let mut rig = Rig::new(batch(1));
        rig.reach_negotiator();
        rig.open_slot(Grant { probe: true, ..grant(1) });
        let attempt = rig.job_for(1);
        rig.exit(1, attempt, code);
        let needs = rig.queue.changed_needs();
        let verdict = Verdict { node: "a".into(), is_sound: code == 0, evidence: evidence.into() };
        assert_eq!((needs.verdicts, needs.uses[0].r#use()), (vec![verdict], usage));
        assert_eq!(rig.counts(), counts);
    }
}

#[test]
fn a_node_stops_before_it_fails_more_than_can_be_given_back() {
    let mut rig = Rig::new(batch(200_000));
    let [witness, first] = [1, B].map(|slot| rig.start(slot));
    for index in first.index..first.index + 100_000 {
        rig.say_uncommitted(B, finished(AttemptId { index, ..first }, Outcome::Exited, 1));
        // The store has no part in this.
        rig.queue.flush();
    }
    assert_eq!(rig.counts(), [99_999, 1, 0, 100_000]);
    for attempt in [witness, AttemptId { number: 2, ..first }] {
        rig.say_uncommitted(1, finished(attempt, Outcome::Exited, 0));
        rig.queue.flush();
    }
    assert_eq!(rig.counts()[2..], [2, 0]);
}

#[test]
fn jobs_that_a_hole_held_are_released_unless_a_user_has_stepped_in() {
    let mut rig = Rig::new(batch(30));
    rig.reach_negotiator();
    let [witness, mut attempt] = [1, B].map(|slot| rig.start(slot));
    for _ in 0..14 {
        rig.say(B, finished(attempt, Outcome::InputFailed, 0));
        attempt = rig.job_for(B);
    }
    rig.act(action(Action::Remove, &[(3, 3)]));
    rig.exit(1, witness, 0);
    let trial = rig.job_for(1);
    assert_eq!((trial.index, trial.number, rig.held_and_removed()), (1, 2, [12, 1]));
    rig.exit(1, trial, 0);
    assert_eq!(rig.queue.changed_needs().verdicts[0].node, "b");
    assert_eq!(rig.held_and_removed(), [0, 1]);
    assert_eq!(rig.event_kinds(2), ["Submitted", "Held", "Released"]);
}

#[test]
fn a_job_that_succeeds_after_a_user_has_retried_it_proves_nothing() {
    let mut rig = Rig::new(batch(15));
    rig.reach_negotiator();
    let [witness, first] = [1, B].map(|slot| rig.start(slot));
    let last = fail(&mut rig, B, first, 13);
    rig.act(action(Action::Retry, &[]));
    rig.exit(1, witness, 0);
    let retried = rig.job_for(1);
    rig.exit(1, retried, 0);
    assert_eq!((rig.queue.changed_needs().verdicts, last.index), (vec![], 14));
    assert_eq!((rig.counts(), rig.summary().first_failure), ([11, 2, 2, 0], "".into()));
}

#[test]
fn a_success_code_is_a_success_for_the_node_too() {
    let mut rig = Rig::new(with_policy(batch(1), |it| it.success_exit_codes = vec![3]));
    rig.reach_negotiator();
    rig.open_slot(Grant { probe: true, ..grant(1) });
    let attempt = rig.job_for(1);
    rig.exit(1, attempt, 3);
    assert!(rig.queue.changed_needs().verdicts[0].is_sound);
}
