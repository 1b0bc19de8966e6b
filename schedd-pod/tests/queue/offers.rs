//! Slots that are offered to the negotiator between two jobs.

use kondor_protocol::v1::{to_slot::Message as Told, *};

use crate::rig::*;

fn ask(shape: &str, is_asked: bool) -> Grants {
    Grants { asks: vec![Ask { shape: shape.into(), is_asked }], ..Grants::default() }
}

fn decline() -> Grants {
    Grants { declined: vec!["1".into()], ..Grants::default() }
}

fn asked(batch: PutBatchRequest) -> Rig {
    let mut rig = Rig::new(batch);
    rig.reach_negotiator();
    rig.hear(ask("shape", true));
    rig
}

/// Ends a job in slot 1, and says whether the slot was then offered.
fn is_offered_after(rig: &mut Rig, attempt: AttemptId) -> bool {
    rig.exit(1, attempt, 0);
    rig.queue.new_offers().uses.iter().any(|it| it.claim == "1" && it.r#use() == Use::Offered)
}

fn with_an_offer() -> Rig {
    let mut rig = asked(batch(9));
    let attempt = rig.start(1);
    assert!(is_offered_after(&mut rig, attempt));
    assert_eq!(rig.all_told(1), [Told::Settled(attempt)]);
    rig
}

#[test]
fn an_offer_is_made_once_and_stands_until_it_is_answered() {
    let mut rig = with_an_offer();
    assert_eq!((rig.queue.new_offers(), rig.use_of(1)), (Needs::default(), None));
    rig.hear(ask("shape", false));
    rig.attach(1, None);
    assert_eq!((rig.counts(), rig.use_of(1)), ([8, 0, 1, 0], Some(Use::Offered)));
    rig.grant(Grant { recalled: true, ..grant(1) });
    assert_eq!((rig.counts(), rig.use_of(1)), ([8, 0, 1, 0], Some(Use::Released)));
}

#[test]
fn a_declined_slot_goes_on_and_is_not_offered_again_for_a_second() {
    let mut rig = with_an_offer();
    rig.hear(decline());
    assert_eq!(rig.use_of(1), Some(Use::Busy));
    for (now, is_offered) in [(999, false), (1000, true)] {
        rig.set_time(now);
        let attempt = rig.job_for(1);
        assert_eq!(is_offered_after(&mut rig, attempt), is_offered);
    }
}

#[test]
fn an_offered_slot_goes_on_when_the_negotiator_is_lost() {
    let mut rig = with_an_offer();
    rig.queue.negotiator_lost();
    rig.commit();
    rig.set_time(5000);
    let attempt = rig.job_for(1);
    assert!(!is_offered_after(&mut rig, attempt));
}

#[test]
fn a_slot_is_not_offered_once_the_ask_is_gone() {
    let complete = Grants { complete: true, grants: vec![grant(1)], ..ask("another", true) };
    for grants in [ask("shape", false), complete] {
        let mut rig = asked(batch(9));
        let attempt = rig.start(1);
        rig.hear(grants);
        assert!(!is_offered_after(&mut rig, attempt));
        assert_eq!(rig.counts(), [7, 1, 1, 0]);
    }
}

#[test]
fn a_slot_that_would_get_no_job_is_idle_and_is_not_offered_later() {
    for (count, cap) in [(1, None), (9, Some(0))] {
        let mut rig = asked(batch(count));
        let attempt = rig.start(1);
        rig.put(edited(batch(count), |it| it.max_jobs_running = cap));
        assert!(!is_offered_after(&mut rig, attempt));
        assert_eq!(rig.use_of(1), Some(Use::Idle));
        rig.put(named("later", 1, |_| {}));
        assert_eq!(rig.use_of(1), Some(Use::Busy));
    }
}
