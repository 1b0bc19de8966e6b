//! Who gets a full pool.

use kondor_protocol::v1::Use;
use serde_json::json;

use super::world::*;
use crate::ledger::facts::*;

#[test]
fn idle_slots_give_way_at_once_and_only_as_many_as_are_needed() {
    let mut world = World::new([("a", node(4))]);
    let claims = world.run("first", job(1), 4);
    world.report(&claims, Use::Idle);
    world.want("second", job(2), 1);
    world.wait(2);
    assert_eq!((world.recalled().len(), world.orders.len()), (2, 0));
    world.release_recalled();
    assert_eq!(world.ordered(), ["second@a"]);
}

#[test]
fn a_newcomer_gets_half_at_job_boundaries_and_then_all_is_calm() {
    let mut world = World::new([("a", node(4)), ("b", node(4))]);
    world.run("first", job(1), 1000);
    world.want("second", job(1), 1000);
    world.wait(60);
    assert_eq!((world.recalled().len(), world.deleted.len()), (4, 0));
    world.release_recalled();
    assert!(world.ordered().iter().all(|order| order.starts_with("second")));
    assert_eq!(world.run("second", job(1), 1000).len(), 4);
    world.wait(60);
    assert_eq!(world.recalled(), []);
}

#[test]
fn room_that_is_being_cleared_for_a_large_job_is_not_given_to_small_ones() {
    let mut world = World::new([("a", node(8))]);
    world.run("small", job(1), 1000);
    world.want("large", job(4), 1);
    for claim in world.recalled() {
        assert!(world.orders.is_empty());
        world.report(std::slice::from_ref(&claim), Use::Released);
        world.remove(&[claim]);
    }
    assert_eq!(world.ordered(), ["large@a"]);
}

#[test]
fn only_slots_that_hold_what_is_lacking_are_recalled() {
    let allocatable = node(8).allocatable.with("example.com/gpu", 1);
    let mut world = World::new([("a", NodeFacts { allocatable, ..node(8) })]);
    let gpu_job = json!({"resources": {"limits": {"example.com/gpu": "1"}}});
    let plain = world.run("plain", job(1), 3);
    let gpu = world.run("first", gpu_job.clone(), 1);
    world.report(&[plain, gpu.clone()].concat(), Use::Idle);
    world.want("second", gpu_job, 1);
    assert_eq!(world.recalled(), gpu);
}

#[test]
fn a_slot_that_falls_idle_is_taken_although_a_busy_one_is_promised() {
    let mut world = World::new([("a", node(2))]);
    let mut claims = world.run("first", job(1), 2);
    world.want("second", job(1), 1);
    claims.retain(|claim| !world.recalled().contains(claim));
    assert_eq!(claims.len(), 1);
    world.report(&claims, Use::Idle);
    assert_eq!(world.recalled().len(), 2);
}
