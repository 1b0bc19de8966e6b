//! Nodes that are withdrawn, deleted or lost.

use std::time::Duration;

use serde_json::json;

use super::world::*;
use crate::ledger::facts::*;

fn tainted(key: &str) -> NodeFacts {
    NodeFacts {
        taints: vec![from(json!({"key": key, "effect": "NoSchedule"}))],
        ..node_of("own", 1)
    }
}

#[test]
fn each_way_to_withdraw_a_node_vacates_its_jobs_or_lets_them_finish() {
    let cordoned = NodeFacts { cordoned: true, ..node_of("own", 1) };
    for (on_cordon, node, vacates) in [
        ("Vacate", cordoned.clone(), true),
        ("Finish", cordoned, false),
        ("Vacate", tainted("mine"), true),
        ("Finish", tainted("mine"), false),
        ("Vacate", tainted("node.kubernetes.io/disk-pressure"), false),
        ("Finish", tainted("karpenter.sh/disrupted"), true),
        ("Finish", tainted("ToBeDeletedByClusterAutoscaler"), true),
        ("Finish", node_of("another", 1), true),
    ] {
        let mut world = World::new([("a", node_of("own", 1))]);
        world.observe(pool(json!([group("own", json!({"onCordon": on_cordon}))])));
        let claims = world.run("x", job(1), 5);
        world.observe(Fact::Node("a".into(), Some(node.clone())));
        assert_eq!((world.recalled(), world.deleted.len()), (claims, vacates.into()), "{node:?}");
        assert_eq!(world.summary.occupied_nodes, ["a"]);
        world.release_recalled();
        assert!(world.orders.is_empty());
    }
}

#[test]
fn a_node_that_is_deleted_or_made_again_takes_its_claims_with_it() {
    for successor in [None, Some(NodeFacts { uid: "new".into(), ..node(1) })] {
        let mut world = World::new([("a", node(1))]);
        let claims = world.run("x", job(1), 1);
        world.observe(Fact::Node("a".into(), successor));
        assert_eq!(world.ending(&claims[0]), Some("its node was deleted"));
        assert_eq!(world.graces[&claims[0]], Some(Duration::ZERO));
    }
}

fn three_nodes() -> (World, Vec<kondor_protocol::ClaimId>) {
    let mut world = World::new([("a", node(1)), ("b", node(1)), ("c", node(1))]);
    let claims = world.run("x", job(1), 3);
    world.wait(10);
    (world, claims)
}

fn lost(world: &World) -> usize {
    world.grants.keys().filter(|claim| world.ending(claim) == Some("its node was lost")).count()
}

#[test]
fn nodes_are_lost_however_many_go_dark_together() {
    let (mut world, claims) = three_nodes();
    // Its pod is already on its way out, and no kubelet will ever confirm that.
    world.change(&claims[0], |slot| slot.grace = Some(Duration::from_secs(30)));
    ["a", "b", "c"].into_iter().for_each(|node| world.cut_power(node));
    world.wait(19);
    assert_eq!((lost(&world), world.summary.nodes), (0, 0));
    world.wait(1);
    assert_eq!((lost(&world), world.summary.troubled[0].state.as_str()), (3, "Lost"));
    assert!(claims.iter().all(|claim| world.graces[claim] == Some(Duration::ZERO)));
}

#[test]
fn one_witness_is_not_enough() {
    let (mut world, _) = three_nodes();
    world.reporting.retain(|node| node.as_str() != "a");
    world.renewing.retain(|node| *node != "b");
    world.wait(3600);
    assert_eq!(world.recalled(), []);
}

#[test]
fn while_no_lease_is_renewed_nothing_is_lost_and_the_time_does_not_count() {
    let (mut world, _) = three_nodes();
    world.reporting.clear();
    world.renewing.clear();
    world.wait(3600);
    world.renewing.push("control-plane");
    world.wait(15);
    world.renewing.extend(["a", "b"]);
    assert_eq!(lost(&world), 0);
    world.wait(10);
    assert_eq!(lost(&world), 1);
}

#[test]
fn an_idle_slot_on_a_silent_node_gets_no_job() {
    let (mut world, claims) = three_nodes();
    world.report(&claims, kondor_protocol::v1::Use::Idle);
    world.cut_power("a");
    world.wait(5);
    assert_eq!(
        world.recalled().iter().map(|it| world.grants[it].node.as_str()).collect::<Vec<_>>(),
        ["a"]
    );
}

#[test]
fn a_node_that_has_left_the_pool_can_still_be_lost() {
    let (mut world, _) = three_nodes();
    world.cut_power("a");
    world.observe(pool(json!([])));
    world.wait(20);
    assert_eq!(lost(&world), 1);
}

#[test]
fn slots_tolerate_a_dead_node_for_as_long_as_the_pool_does() {
    let mut world = World::new([("a", node(1))]);
    let groups = json!([{"name": "all", "selector": {}}]);
    world.observe(pool_with(json!({"spec": {"nodeGroups": groups, "nodeLostAfter": "45m"}})));
    world.want("x", job(1), 1);
    let seconds = world.orders[0].tolerations.iter().map(|it| it.toleration_seconds);
    assert_eq!(seconds.collect::<Vec<_>>(), [Some(2700); 2]);
}
