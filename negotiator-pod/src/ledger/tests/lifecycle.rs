//! How slots end.

use std::time::Duration;

use kondor_protocol::v1::{Cause, Ending, Use};

use super::world::*;
use crate::ledger::facts::*;

#[test]
fn an_idle_slot_is_recalled_after_the_timeout_and_deleted_only_once_released() {
    let mut world = World::new([("a", node(2))]);
    let claims = world.run("x", job(1), 1);
    world.report(&claims, Use::Idle);
    world.wait(9);
    assert_eq!(world.recalled(), []);
    world.wait(1);
    assert_eq!(world.recalled(), claims);
    // A job was given to it before the schedd heard of the recall.
    world.report(&claims, Use::Busy);
    world.wait(600);
    assert_eq!(world.deleted, []);
    world.report(&claims, Use::Released);
    assert_eq!(world.deleted, claims);
}

#[test]
fn each_job_restarts_the_timeout() {
    let mut world = World::new([("a", node(2))]);
    let claims = world.run("x", job(1), 1);
    for _ in 0..3 {
        world.report(&claims, Use::Idle);
        world.wait(6);
    }
    assert_eq!(world.recalled(), []);
}

#[test]
fn a_deletion_is_repeated_until_it_shows() {
    let mut world = World::new([("a", node(2))]);
    let claims = world.run("x", job(1), 1);
    world.report(&claims, Use::Released);
    world.wait(5);
    assert_eq!(world.deleted.len(), 2);
    world.change(&claims[0], |slot| slot.grace = Some(Duration::from_secs(30)));
    world.wait(60);
    assert_eq!(world.deleted.len(), 2);
}

#[test]
fn the_slots_of_a_deleted_access_point_go() {
    let mut world = World::new([("a", node(1))]);
    let claims = world.run("x", job(1), 5);
    world.observe(Fact::AccessPoint(QUEUE.into(), None));
    assert_eq!(world.deleted, claims);
    world.remove(&claims);
    assert!(world.orders.is_empty());
}

#[test]
fn a_deleted_pod_keeps_its_job_and_its_room_until_it_must_be_dead() {
    let mut world = World::new([("a", node(1))]);
    let claims = world.run("x", job(1), 2);
    world.change(&claims[0], |slot| slot.grace = Some(Duration::from_secs(30)));
    world.wait(39);
    assert_eq!((&world.grants[&claims[0]].ending, world.orders.len()), (&None, 0));
    world.wait(1);
    assert_eq!((world.grants[&claims[0]].ending.is_some(), world.orders.len()), (true, 1));
}

#[test]
fn the_cause_of_an_end_waits_for_a_schedd_that_is_away() {
    let mut world = World::new([("a", node(2))]);
    let claims = world.run("x", job(1), 2);
    world.report(&claims[1..], Use::Idle);
    world.ledger.schedd_lost(&QUEUE.into());
    let ending = Ending { cause: Cause::OutOfMemory.into(), detail: "killed".into() };
    world.change(&claims[0], |slot| slot.phase = Phase::Ended(ending.clone()));
    world.wait(3600);
    world.ledger.schedd_connected(&QUEUE.into());
    world.settle();
    assert_eq!(world.grants[&claims[0]].ending, Some(ending));
    assert_eq!((world.recalled(), world.deleted.len()), (claims[..1].to_vec(), 0));
}

#[test]
fn a_restarted_negotiator_finds_its_slots() {
    let mut before = World::new([("a", node(4))]);
    let claims = before.run("x", job(1), 3);
    let mut after = World::new([("a", node(4))]);
    for (claim, pod) in before.pods {
        after.ledger.observe(Fact::Pod(object(claim.as_str()), Some(pod)));
    }
    after.say(vec![demand("x", job(1), 100)], &claims, Use::Busy);
    assert_eq!((after.grants, after.orders.len()), (before.grants, 1));
}

#[test]
fn an_order_that_never_shows_is_not_granted_and_is_placed_again() {
    let mut world = World::new([("a", node(1))]);
    world.want("x", job(1), 1);
    world.orders.clear();
    world.wait(60);
    assert_eq!((world.grants.len(), world.orders.len()), (0, 1));
}

#[test]
fn a_pod_of_the_same_name_in_another_namespace_is_not_the_slot() {
    let mut world = World::new([("a", node(2))]);
    let claims = world.run("x", job(1), 1);
    let namesake = ObjectName { namespace: "other".into(), name: claims[0].to_string() };
    world.observe(Fact::Pod(namesake.clone(), Some(world.pods[&claims[0]].clone())));
    world.observe(Fact::Pod(namesake, None));
    assert_eq!(world.grants[&claims[0]].ending, None);
}
