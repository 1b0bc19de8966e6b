//! Slots whose nodes leave: what they are told, which jobs they get, and what work is lost.

use kondor_protocol::v1::{from_slot::Message as Said, to_slot::Message as Told, *};

use crate::rig::*;

fn closing(vacate_unix_millis: i64) -> Option<Closing> {
    Some(Closing { vacate_unix_millis, close_unix_millis: vacate_unix_millis + 1000 })
}

fn borrowed(slot: u64, vacate: i64) -> Grant {
    Grant { closing: closing(vacate), tier: Tier::Borrowed.into(), ..grant(slot) }
}

fn gap(slot: u64, finish_by: i64) -> Grant {
    Grant { finish_by_unix_millis: Some(finish_by), ..grant(slot) }
}

fn reschedule(closing: Option<Closing>) -> Told {
    Told::Reschedule(Reschedule { closing })
}

fn shortest_runtime(rig: &mut Rig) -> u64 {
    rig.queue.all_needs().demands[0].shortest_runtime_millis
}

fn lost_core_millis(rig: &mut Rig) -> Vec<(String, u64)> {
    rig.queue.changed_needs().losses.into_iter().map(|it| (it.group, it.core_millis)).collect()
}

#[test]
fn a_closing_goes_with_the_run_and_follows_each_change() {
    let mut rig = Rig::new(batch(1));
    rig.open_slot(borrowed(1, 500));
    assert_eq!(rig.run_for(1).closing, closing(500));
    for grant in [borrowed(1, 500), borrowed(1, 900), grant(1)] {
        rig.grant(grant);
    }
    assert_eq!(rig.all_told(1), [reschedule(closing(900)), reschedule(None)]);
    rig.grant(Grant { ending: Some(Ending::default()), ..borrowed(1, 0) });
    let told = rig.all_told(1);
    assert!(matches!(&told[..], [first, Told::Stop(_)] if *first == reschedule(closing(0))));
}

#[test]
fn a_slot_that_was_out_of_reach_is_told_when_it_attaches() {
    let mut rig = Rig::new(batch(1));
    let attempt = rig.start(1);
    rig.queue.slot_detached(route(1));
    rig.grant(borrowed(1, 500));
    rig.attach(1, Some(attempt));
    assert_eq!(rig.all_told(1), [reschedule(closing(500)), Told::Settled(AttemptId::default())]);
}

#[test]
fn a_restarted_schedd_says_nothing_of_closings_until_it_has_the_grants() {
    let mut rig = Rig::new(batch(2));
    let [running, never_arrived] = [1, 2].map(|slot| rig.start(slot));
    let mut rig = rig.crash();
    for (slot, holding) in [(1, Some(running)), (2, None)] {
        rig.attach(slot, holding);
        assert_eq!(rig.all_told(slot), [Told::Settled(AttemptId::default())]);
        rig.grant(borrowed(slot, 500));
    }
    assert_eq!(rig.all_told(1), [reschedule(closing(500))]);
    let run = rig.run_for(2);
    assert_eq!((run.attempt, run.closing), (Some(never_arrived), closing(500)));
}

#[test]
fn a_lost_run_is_not_sent_again_once_it_can_not_finish() {
    let mut rig = Rig::new(expecting(400, UID, 1));
    rig.open_slot(borrowed(1, 500));
    rig.job_for(1);
    rig.set_time(200);
    rig.attach(1, None);
    assert_eq!(rig.told(1), Some(Told::Settled(AttemptId::default())));
    assert_eq!(rig.counts(), [1, 0, 0, 0]);
}

#[test]
fn a_job_vacated_before_its_time_is_held_only_while_the_negotiator_can_explain() {
    for (now, counts) in [(500, [1, 0, 0, 0]), (499, [0, 1, 0, 0])] {
        let mut rig = Rig::new(batch(1));
        rig.reach_negotiator();
        rig.open_slot(borrowed(1, 500));
        let attempt = rig.job_for(1);
        rig.set_time(now);
        rig.say(1, Said::Leaving(Leaving {}));
        rig.say(1, ran(attempt, Outcome::Vacated, 1));
        assert_eq!(rig.counts(), counts);
        rig.queue.negotiator_lost();
        assert_eq!((rig.counts(), rig.use_of(1)), ([1, 0, 0, 0], Some(Use::Released)));
    }
}

#[test]
fn a_job_of_unknown_length_starts_until_vacate_time() {
    let mut rig = Rig::new(batch(2));
    rig.set_time(500);
    rig.open_slot(borrowed(1, 500));
    assert_eq!((rig.counts(), shortest_runtime(&mut rig)), ([2, 0, 0, 0], 1));
    rig.open_slot(borrowed(2, 501));
    assert_eq!(rig.counts(), [1, 1, 0, 0]);
}

#[test]
fn a_job_that_checkpoints_starts_however_soon_its_node_closes_but_not_in_a_gap() {
    let files = Files { checkpoint_paths: vec!["state".into()], ..Files::default() };
    let long = expecting(60_000, UID, 2);
    let mut rig = Rig::new(edited(long, |it| it.process.as_mut().unwrap().files = Some(files)));
    rig.open_slot(gap(1, 500));
    assert_eq!(rig.counts(), [2, 0, 0, 0]);
    rig.open_slot(borrowed(2, 500));
    assert_eq!(rig.counts(), [1, 1, 0, 0]);
}

#[test]
fn short_jobs_fill_a_slot_that_an_older_batch_can_not_use() {
    let mut rig = Rig::new(expecting(600, UID, 2));
    rig.put(expecting(100, "short", 2));
    assert_eq!(shortest_runtime(&mut rig), 100);
    rig.open_slot(borrowed(1, 599));
    rig.open_slot(borrowed(2, 600));
    assert_eq!([1, 2].map(|slot| rig.job_for(slot).batch), [2, 1]);
}

#[test]
fn slots_are_taken_by_tier_and_then_by_the_latest_closing() {
    let suspended = edited(expecting(100, UID, 9), |it| it.suspended = true);
    let mut rig = Rig::new(suspended.clone());
    let burst = Grant { tier: Tier::Burst.into(), ..grant(1) };
    let reclaimed = Grant { closing: closing(50), ..grant(6) };
    for grant in [burst, borrowed(2, 50), borrowed(3, 500), borrowed(4, 200), grant(5), reclaimed] {
        rig.open_slot(grant.clone());
        rig.all_told(grant.claim.parse().unwrap());
    }
    rig.grant(borrowed(4, 900));
    rig.put(edited(suspended, |it| it.suspended = false));
    assert_eq!([5, 4, 3, 1].map(|slot| rig.job_for(slot).index), [0, 1, 2, 3]);
    assert_eq!(rig.counts(), [5, 4, 0, 0]);
}

#[test]
fn a_slot_in_a_gap_takes_only_jobs_that_are_known_to_end_in_time() {
    let mut rig = Rig::new(batch(2));
    assert_eq!(rig.demand().shortest_known_runtime_millis, None);
    rig.put(expecting(501, "long", 1));
    rig.open_slot(gap(1, 500));
    assert_eq!(rig.use_of(1), Some(Use::Idle));
    rig.all_told(1);
    rig.put(expecting(500, "short", 2));
    let demand = rig.demand();
    assert_eq!(
        (demand.shortest_runtime_millis, demand.shortest_known_runtime_millis),
        (1, Some(500))
    );

    let overrunning = rig.job_for(1);
    assert_eq!(overrunning.batch, 3);
    rig.set_time(9000);
    rig.exit(1, overrunning, 0);
    assert_eq!(rig.all_told(1), [Told::Settled(overrunning)]);
    rig.grant(grant(1));
    assert_eq!(rig.job_for(1).batch, 1);
}

#[test]
fn a_gap_hides_no_other_slot_and_takes_a_batch_once_it_is_measured() {
    let suspended = edited(batch(9), |it| it.suspended = true);
    let mut rig = Rig::new(suspended.clone());
    for (slot, grant) in (1..).zip([gap(1, 900), borrowed(2, 500), borrowed(3, 0)]) {
        rig.open_slot(grant);
        rig.all_told(slot);
    }
    rig.put(edited(suspended, |it| it.suspended = false));
    let first = rig.job_for(2);
    assert_eq!(rig.counts(), [8, 1, 0, 0]);
    rig.say(2, ran(first, Outcome::Exited, 700));
    assert_eq!((rig.job_for(1).index, rig.counts()), (1, [7, 1, 1, 0]));
}

#[test]
fn the_runtime_is_learnt_from_successes_and_outlasts_a_restart() {
    let mut rig = Rig::new(batch(9));
    let [good, bad] = [1, 2].map(|slot| rig.start(slot));
    rig.say_uncommitted(1, ran(good, Outcome::Exited, 60_500));
    rig.say_uncommitted(2, ran(bad, Outcome::TimedOut, 900_000));
    rig.queue.relay_closed(route(1).relay);
    rig.commit();
    let mut rig = rig.crash();
    assert_eq!(shortest_runtime(&mut rig), 60_500);
    rig.open_slot(borrowed(1, 60_499));
    assert_eq!(rig.counts(), [7, 0, 1, 1]);
    rig.put(expecting(60_000, UID, 9));
    assert_eq!(rig.counts(), [6, 1, 1, 1]);
}

#[test]
fn vacated_and_lost_work_is_reported_once_in_core_time() {
    let mut rig = Rig::new(batch(2));
    rig.set_time(1000);
    let [vacated, _] = [1, 2].map(|slot| rig.start(slot));
    let mut rig = rig.crash();
    rig.set_time(9000);
    rig.grant(Grant { recalled: true, ..grant(1) });
    rig.attach(1, Some(vacated));
    rig.say(1, ran(vacated, Outcome::Vacated, 300));
    rig.end(2, Cause::Lost);
    assert_eq!(lost_core_millis(&mut rig), []);
    rig.reach_negotiator();
    assert_eq!(lost_core_millis(&mut rig), [("lab".into(), 2 * (300 + 8000))]);
    assert_eq!(lost_core_millis(&mut rig), []);
}

#[test]
fn suspending_is_no_loss_even_if_it_is_taken_back_at_once() {
    let mut rig = Rig::new(batch(1));
    rig.reach_negotiator();
    let attempt = rig.start(1);
    let suspended = edited(batch(1), |it| it.suspended = true);
    rig.put(suspended.clone());
    rig.put(edited(suspended, |it| it.suspended = false));
    rig.say(1, ran(attempt, Outcome::Vacated, 300));
    assert_eq!((rig.job(0).starts, lost_core_millis(&mut rig)), (2, vec![]));
}
