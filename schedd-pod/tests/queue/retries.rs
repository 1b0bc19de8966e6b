//! When and where a job that has failed runs again.

use kondor_protocol::v1::*;

use crate::rig::*;

/// The first slot of node b.
const B: u64 = SLOTS_PER_NODE;

fn retried(jobs: u32, backoff_millis: u64) -> PutBatchRequest {
    let batch = edited(batch(jobs), |it| it.max_retries = 20);
    with_policy(batch, |it| it.retry_backoff_millis = backoff_millis)
}

#[test]
fn the_back_off_doubles_up_to_ten_minutes_or_its_own_length_and_outlasts_a_restart() {
    for (first, pauses) in [(200_000, [200_000, 400_000, 600_000]), (700_000, [700_000; 3])] {
        let mut rig = Rig::new(retried(1, first));
        for pause in pauses {
            let attempt = rig.start(1);
            rig.exit(1, attempt, 1);
            rig = rig.crash();
            let due = rig.now + pause;
            rig.wait_until(due - 1);
            assert_eq!((rig.demand().idle_jobs, rig.counts()), (0, [1, 0, 0, 0]));
            assert_eq!(rig.reasons(), ["RetryBackoff"]);
            rig.wait_until(due);
            assert_eq!(rig.demand().idle_jobs, 1);
        }
    }
}

#[test]
fn exit_codes_and_the_time_limit_decide_between_success_retry_and_failure() {
    for (outcome, code, state) in [
        (Outcome::Exited, 3, JobState::Succeeded),
        (Outcome::Exited, 0, JobState::Idle),
        (Outcome::Exited, 4, JobState::Failed),
        (Outcome::TimedOut, 3, JobState::Idle),
        (Outcome::TimedOut, 4, JobState::Idle),
        (Outcome::OutputFailed, 4, JobState::Held),
    ] {
        let mut rig = Rig::new(with_policy(retried(1, 1000), |it| {
            (it.success_exit_codes, it.no_retry_exit_codes) = (vec![3], vec![4]);
        }));
        let attempt = rig.start(1);
        rig.say(1, finished(attempt, outcome, code));
        assert_eq!(rig.states(), [state], "{outcome:?} {code}");
    }
}

#[test]
fn a_retry_takes_a_free_slot_on_another_node() {
    let mut rig = Rig::new(retried(1, 0));
    let attempt = rig.start(1);
    rig.open_slot(grant(B));
    rig.all_told(B);
    rig.exit(1, attempt, 1);
    assert_eq!(rig.job_for(B).number, 2);
}

#[test]
fn a_retry_waits_for_a_busy_node_while_others_use_its_slot_but_not_for_ever() {
    let mut rig = Rig::new(retried(9, 0));
    let [first, _] = [1, B].map(|slot| rig.start(slot));
    rig.exit(1, first, 1);
    let other = rig.job_for(1);
    assert_eq!(other.index, 2);
    rig.wait_until(60_000);
    rig.exit(1, other, 0);
    assert_eq!(rig.job_for(1), AttemptId { number: 2, ..first });
}

#[test]
fn a_slot_that_only_a_retry_could_use_makes_way_for_a_new_one_wherever_that_is() {
    let mut rig = Rig::new(retried(1, 1000));
    rig.reach_negotiator();
    let first = rig.start(1);
    rig.exit(1, first, 1);
    rig.wait_until(1000);
    assert_eq!(rig.use_of(1), Some(Use::Released));
    assert_eq!(rig.demand().shunned_nodes, ["a"]);

    // There is no other node, and that is not asked twice.
    let second = rig.start(2);
    rig.exit(2, second, 1);
    rig.all_told(2);
    rig.wait_until(3000);
    assert_eq!(rig.job_for(2).number, 3);
}

#[test]
fn no_slot_is_given_up_while_the_negotiator_is_out_of_reach() {
    let mut rig = Rig::new(retried(1, 1000));
    let first = rig.start(1);
    rig.exit(1, first, 1);
    rig.all_told(1);
    rig.wait_until(1000);
    assert_eq!(rig.job_for(1).number, 2);
}

#[test]
fn a_node_is_shunned_only_if_every_waiting_job_shuns_it() {
    let mut rig = Rig::new(retried(2, 1000));
    let first = rig.start(1);
    rig.grant(Grant { recalled: true, ..grant(1) });
    rig.exit(1, first, 1);
    rig.wait_until(1000);
    let demand = rig.demand();
    assert_eq!((demand.idle_jobs, demand.shunned_nodes.len()), (2, 0));
}

fn stepping() -> PutBatchRequest {
    let batch = edited(batch(1), |it| it.attributes = vec![Attribute::new("RequestMemory", 1024)]);
    with_policy(batch, |it| it.memory_steps_bytes = vec![GI, 2 * GI, 4 * GI])
}

#[test]
fn a_job_steps_up_in_memory_without_a_retry_and_is_held_past_the_last_step() {
    let mut rig = Rig::new(stepping());
    rig.start(1);
    for (slot, gibibytes) in [(1, 2), (2, 4)] {
        rig.end(slot, Cause::OutOfMemory);
        rig = rig.crash();
        assert_eq!(rig.demand().shape.unwrap().requests, memory(gibibytes).requests);
        let run = rig.start_as_asked(slot + 1);
        assert_eq!(run.attributes[..1], memory(gibibytes).attributes);
    }
    rig.end(3, Cause::OutOfMemory);
    assert!(rig.summary().hold_reason.starts_with("ran out of memory at 4Gi"));
    assert_eq!(rig.job(0).amendment, Some(Amendment { attributes: vec![], ..memory(4) }));
    assert_eq!(rig.event_kinds(0), ["Submitted", "Edited", "Edited", "Held"]);
}

#[test]
fn a_step_gives_way_to_a_template_that_asks_for_more_and_to_any_edit_of_memory() {
    let mut rig = Rig::new(stepping());
    rig.start(1);
    rig.end(1, Cause::OutOfMemory);
    rig.put(edited(stepping(), |it| it.memory_bytes = 3 * GI));
    assert_eq!((rig.demand().shape.unwrap().key, rig.job(0).amendment), ("shape".into(), None));
    rig.act(amending(&[], memory(1)));
    assert_eq!(rig.demand().shape.unwrap().requests, memory(1).requests);
}

#[test]
fn a_job_that_was_given_more_memory_while_it_ran_is_not_held_for_the_old_amount() {
    let mut rig = Rig::new(batch(1));
    rig.start(1);
    rig.act(amending(&[], memory(2)));
    let mut rig = rig.crash();
    rig.end(1, Cause::OutOfMemory);
    assert_eq!(rig.states(), [JobState::Idle]);
}
