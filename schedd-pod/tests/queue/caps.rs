//! A batch's maxJobsRunning.

use kondor_protocol::v1::*;

use crate::rig::*;

fn capped(batch: PutBatchRequest, cap: u32) -> PutBatchRequest {
    edited(batch, |it| it.max_jobs_running = Some(cap))
}

#[test]
fn only_the_jobs_that_the_cap_lets_start_are_asked_for() {
    let mut rig = Rig::new(capped(batch(9), 2));
    rig.reach_negotiator();
    for (slot, idle_jobs) in [(1, 2), (2, 1)] {
        assert_eq!((rig.demand().idle_jobs, rig.summary().obstacle), (idle_jobs, None));
        rig.start(slot);
    }
    assert_eq!(rig.queue.changed_needs().demands[0].idle_jobs, 0);
    let message = "it has reached its maxJobsRunning of 2".into();
    let obstacle = Obstacle { reason: "BatchCap".into(), message, is_turn: true };
    assert_eq!(rig.summary().obstacle, Some(obstacle));
}

#[test]
fn a_batch_at_its_cap_leaves_slots_to_the_next() {
    let mut rig = Rig::new(capped(batch(9), 1));
    rig.reach_negotiator();
    rig.put(named("next", 9, |_| {}));
    assert_eq!([1, 2].map(|slot| rig.start(slot).batch), [1, 2]);
    assert_eq!(rig.reasons(), ["BatchCap", ""]);
}

#[test]
fn lowering_the_cap_stops_no_job_and_holds_back_retries_until_it_is_raised() {
    let unlimited = edited(batch(9), |it| it.max_retries = 1);
    let mut rig = Rig::new(unlimited.clone());
    let [first, second, _] = [1, 2, 3].map(|slot| rig.start(slot));
    let lowered = capped(unlimited, 1);
    rig.put(lowered.clone());
    rig.exit(1, first, 1);
    rig.exit(2, second, 0);
    assert_eq!((rig.told(3), rig.counts()), (None, [7, 1, 1, 0]));
    rig.put(capped(lowered, 2));
    assert_eq!((rig.counts(), rig.job(0).starts), ([6, 2, 1, 0], 2));
}

#[test]
fn a_cap_of_0_starts_nothing() {
    let mut rig = Rig::new(capped(batch(2), 0));
    rig.open_slot(grant(1));
    assert_eq!((rig.counts(), rig.demand()), ([2, 0, 0, 0], Demand::default()));
    assert_eq!(rig.reasons(), ["BatchCap"]);
    assert!(!rig.summary().obstacle.unwrap().is_turn);
}

#[test]
fn after_a_restart_a_job_counts_although_its_slot_has_not_been_heard_from() {
    let mut rig = Rig::new(capped(batch(2), 1));
    rig.start(1);
    let mut rig = rig.crash();
    rig.open_slot(grant(2));
    assert_eq!(rig.use_of(2), Some(Use::Idle));
    rig.end(1, Cause::Lost);
    assert_eq!((rig.counts(), rig.use_of(2)), ([1, 1, 0, 0], Some(Use::Busy)));
}

#[test]
fn a_run_that_was_lost_is_not_sent_again_past_a_lowered_cap() {
    let mut rig = Rig::new(batch(1));
    rig.start(1);
    rig.put(capped(batch(1), 0));
    rig.attach(1, None);
    assert_eq!(rig.counts(), [1, 0, 0, 0]);
}
