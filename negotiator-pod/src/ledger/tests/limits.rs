//! Concurrency limits.

use kondor_protocol::v1::Use;
use serde_json::{Value, json};

use super::world::*;
use crate::ledger::facts::*;

fn limit(capacity: u32) -> Fact {
    let groups = json!([{"name": "all", "selector": {}}]);
    pool_with(
        json!({"spec": {"nodeGroups": groups, "limits": {"Network": {"capacity": capacity}}}}),
    )
}

fn taking(units: u32) -> Value {
    json!({"concurrencyLimits": {"NETWORK": units}})
}

fn limited(capacity: u32) -> World {
    let mut world = World::new([("a", node(16))]);
    world.observe(limit(capacity));
    world
}

fn usage(world: &World) -> Vec<(&str, u64, Option<u64>)> {
    world.summary.limits.iter().map(|it| (it.name.as_str(), it.used, it.capacity)).collect()
}

#[test]
fn all_that_fit_start_together_and_never_one_more_even_after_a_restart() {
    let mut world = limited(100);
    let claims = world.run("x", taking(25), 100);
    assert_eq!((claims.len(), usage(&world)), (4, vec![("network", 100, Some(100))]));
    assert_eq!(world.obstacle("x"), "none");

    let mut restarted = limited(100);
    for (claim, pod) in world.pods {
        restarted.ledger.observe(Fact::Pod(object(claim.as_str()), Some(pod)));
    }
    restarted.want("other", taking(1), 100);
    assert!(restarted.orders.is_empty());
}

#[test]
fn units_are_free_when_the_job_has_ended_although_its_pod_lingers() {
    let mut world = limited(25);
    let claims = world.run("x", taking(25), 100);
    world.report(&claims, Use::Released);
    assert_eq!(world.orders.len(), 1);
}

#[test]
fn a_lost_node_keeps_no_units() {
    let mut world = limited(50);
    world.run("x", taking(25), 100);
    world.observe(Fact::Node("b".into(), Some(node(16))));
    world.reporting.push("b".into());
    world.cut_power("a");
    world.wait(24);
    assert_eq!(world.ordered(), ["x@b", "x@b"]);
}

#[test]
fn a_second_batch_gets_idle_units_at_once_and_its_share_of_busy_ones() {
    for (usage, recalled) in [(Use::Idle, 4), (Use::Busy, 2)] {
        let mut world = limited(4);
        let claims = world.run("first", taking(1), 4);
        world.report(&claims, usage);
        world.want("second", taking(1), 100);
        assert_eq!(world.recalled().len(), recalled);
        world.release_recalled();
        assert_eq!(world.orders.len(), recalled);
    }
}

#[test]
fn a_limited_batch_recalls_no_more_slots_than_it_can_use() {
    let mut world = limited(2);
    world.run("plain", job(1), 100);
    world.want("limited", taking(1), 100);
    assert_eq!(world.recalled().len(), 2);
}

#[test]
fn a_new_capacity_applies_as_jobs_end() {
    let mut world = limited(4);
    world.run("x", taking(1), 100);
    world.observe(limit(1));
    assert_eq!((world.recalled().len(), world.deleted.len()), (3, 0));
    world.release_recalled();
    assert!(world.orders.is_empty());
    world.observe(limit(3));
    assert_eq!(world.orders.len(), 2);
}

#[test]
fn an_impossible_limit_is_named_and_an_undeclared_one_is_uncapped() {
    let mut world = limited(4);
    world.want("x", taking(5), 1);
    assert_eq!(
        world.obstacle("x"),
        "LimitTooSmall: a job needs 5 of the limit network, whose capacity is 4"
    );
    world.run("y", json!({"concurrencyLimits": {"cpu": 1000}}), 3);
    assert_eq!(usage(&world), [("cpu", 3000, None), ("network", 0, Some(4))]);
}

#[test]
fn no_units_are_recalled_for_a_job_that_has_no_node() {
    let mut world = World::new([("a", node_of("open", 16)), ("b", node_of("full", 1))]);
    world.observe(limit(4));
    world.run("occupant", json!({"nodeSelector": {"kind": "full"}}), 1);
    world.run("first", taking(1), 100);
    let mut second = taking(1);
    second["nodeSelector"] = json!({"kind": "full"});
    world.want("second", second, 1);
    assert_eq!(world.recalled(), []);
}

#[test]
fn a_restart_that_finds_a_slot_too_many_gives_no_job_to_the_one_that_has_none() {
    let mut world = limited(2);
    let claims = world.run("x", taking(1), 100);
    for (busy, stray) in [(0, 1), (1, 0)] {
        let mut restarted = World::new([("a", node(16))]);
        restarted.ledger.schedd_lost(&QUEUE.into());
        restarted.ledger.observe(limit(1));
        for (claim, pod) in &world.pods {
            restarted.ledger.observe(Fact::Pod(object(claim.as_str()), Some(pod.clone())));
        }
        restarted.settle();
        restarted.ledger.schedd_connected(&QUEUE.into());
        restarted.say(vec![demand("x", taking(1), 99)], &claims[busy..=busy], Use::Busy);
        assert!(restarted.grants[&claims[stray]].recalled);
    }
}
