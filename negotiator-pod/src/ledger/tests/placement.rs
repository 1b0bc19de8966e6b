//! Which nodes get slots, and how many.

use serde_json::json;

use super::world::*;
use crate::{
    ledger::facts::*,
    resources::{DISK, PODS},
};

#[test]
fn slots_are_spread_and_never_more_than_the_jobs() {
    let mut world = World::new([("a", node(8)), ("b", node(8))]);
    world.want("x", job(1), 4);
    assert_eq!(world.ordered(), ["x@a", "x@a", "x@b", "x@b"]);
    world.admit(&Phase::Starting);
    world.wait(300);
    assert_eq!((world.orders.len(), world.recalled().len()), (0, 0));
}

#[test]
fn a_deep_queue_fills_the_pool_at_the_pace_of_the_api_server() {
    let mut world = World::new([("a", node(40))]);
    world.want("x", job(1), 1_000_000);
    assert_eq!(world.orders.len(), 16);
    assert_eq!(world.admit(&Phase::Running).len(), 40);
    let summary = &world.summary;
    assert_eq!((summary.nodes, summary.slots), (1, 40));
    assert_eq!((summary.millicpus, summary.claimed_millicpus), (40_000, 40_000));
    assert_eq!(world.obstacle("x"), "none");
}

#[test]
fn other_workloads_count_until_they_go() {
    let mut world = World::new([("a", node(4))]);
    let other = PodFacts { node: "a".into(), requests: cores(3), slot: None };
    world.observe(Fact::Pod(object("web"), Some(other)));
    assert_eq!(world.run("x", job(1), 10).len(), 1);
    world.observe(Fact::Pod(object("web"), None));
    assert_eq!(world.orders.len(), 3);
}

#[test]
fn every_kind_of_resource_is_a_bound() {
    for (resource, has, asks, slots) in [
        ("example.com/gpu", 2, "1", 2),
        ("memory", 3 << 30, "1Gi", 3),
        (DISK, 5_000_000_000, "1G", 5),
        (PODS, 4, "1", 4),
    ] {
        let allocatable = node(8).allocatable.with(resource, has);
        let mut world = World::new([("a", NodeFacts { allocatable, ..node(8) })]);
        world.want("x", json!({"resources": {"limits": {resource: asks}}}), 100);
        assert_eq!(world.orders.len(), slots, "{resource}");
    }
}

#[test]
fn slots_count_as_they_were_admitted() {
    let mut world = World::new([("a", node(4))]);
    world.added_by_admission = cores(1);
    world.run("x", job(1), 1);
    world.want("x", job(1), 9);
    assert_eq!(world.orders.len(), 1);
}

fn tainted(key: &str) -> NodeFacts {
    let taint = from(json!({"key": key, "value": "yes", "effect": "NoSchedule"}));
    NodeFacts { taints: vec![taint], ..node(8) }
}

#[test]
fn a_job_that_fits_nowhere_is_told_why_and_blocks_no_other() {
    let cordoned = NodeFacts { cordoned: true, ..node(8) };
    let nodes = [("a", node(2)), ("b", node(2)), ("c", tainted("gpu")), ("d", cordoned)];
    let mut world = World::new(nodes);
    world.want("large", job(4), 1);
    world.want("small", job(1), 1);
    assert_eq!(
        world.obstacle("large"),
        "NoMatchingNode: 0 of 4 nodes can take the job: 2 insufficient cpu, 1 cordoned, \
         1 untolerated taint gpu"
    );
    world.observe(Fact::Node("d".into(), Some(node(8))));
    assert_eq!(world.ordered(), ["large@d", "small@a"]);
    assert_eq!(world.obstacle("large"), "none");
}

#[test]
fn a_taint_needs_a_toleration_of_the_job_or_of_the_group() {
    for (toleration, is_enough) in [
        (json!({"key": "gpu", "value": "yes"}), true),
        (json!({"key": "gpu", "operator": "Exists", "effect": "NoSchedule"}), true),
        (json!({"operator": "Exists"}), true),
        (json!({"key": "gpu", "value": "no"}), false),
        (json!({"key": "other", "operator": "Exists"}), false),
        (json!({"key": "gpu", "operator": "Exists", "effect": "NoExecute"}), false),
    ] {
        let mut world = World::new([("a", tainted("gpu"))]);
        world.want("own", json!({"tolerations": [toleration]}), 1);
        assert_eq!(world.admit(&Phase::Running).len(), usize::from(is_enough), "{toleration}");
        world.want("own", job(1), 0);
        world.observe(pool(json!([{"name": "g", "selector": {}, "tolerations": [toleration]}])));
        world.want("plain", job(1), 1);
        let given: Vec<_> = world.orders.iter().map(|order| order.tolerations.len()).collect();
        assert_eq!(given, [1][..usize::from(is_enough)], "{toleration}");
    }
}

#[test]
fn only_members_that_the_job_selects_are_used() {
    let labelled = |labels| NodeFacts { labels: from(labels), ..node(1) };
    let mut world = World::new([
        ("member", labelled(json!({"kondor.dev/pool": "pool", "disk": "ssd"}))),
        ("other-pool", labelled(json!({"kondor.dev/pool": "other", "disk": "ssd"}))),
        ("slow", node(1)),
    ]);
    world.want("x", json!({"nodeSelector": {"disk": "ssd"}}), 3);
    assert_eq!(world.ordered(), ["x@member"]);
}

#[test]
fn a_bound_volume_decides_the_node() {
    let zoned = |zone: &str| {
        let labels = from(json!({"kondor.dev/pool": "pool", "zone": zone}));
        NodeFacts { labels, ..node(1) }
    };
    let by = |key: &str, operator: &str, value: &str| json!([{"key": key, "operator": operator, "values": [value]}]);
    for (term, nodes) in [
        (json!({"matchExpressions": by("zone", "In", "2")}), &["x@b"][..]),
        (json!({"matchExpressions": by("zone", "NotIn", "2")}), &["x@a"]),
        (json!({"matchExpressions": by("zone", "Gt", "1")}), &["x@b"]),
        (json!({"matchExpressions": by("zone", "Lt", "2")}), &["x@a"]),
        (json!({"matchFields": by("metadata.name", "In", "a")}), &["x@a"]),
        (json!({}), &[]),
    ] {
        let mut world = World::new([("a", zoned("1")), ("b", zoned("2"))]);
        let volume = json!({"name": "v", "persistentVolumeClaim": {"claimName": "data"}});
        world.want("x", json!({"volumes": [volume]}), 2);
        assert_eq!(world.obstacle("x"), "VolumeNotFound: there is no PersistentVolumeClaim data");
        world.observe(Fact::Volume("pv".into(), Some(from(json!({"nodeSelectorTerms": [term]})))));
        let claim = VolumeClaimFacts { bound_to: Some("pv".into()) };
        world.observe(Fact::VolumeClaim(object("data"), Some(claim)));
        assert_eq!(world.ordered(), nodes, "{term}");
    }
}

#[test]
fn a_silent_startd_gets_no_slots_and_keeps_its_jobs() {
    let mut world = World::new([("a", node(2))]);
    world.run("x", job(1), 1);
    world.reporting.clear();
    world.wait(5);
    world.want("x", job(1), 1);
    assert!(world.obstacle("x").starts_with("StartdUnreachable: no startd is reporting"));
    assert_eq!((world.orders.len(), world.recalled().len()), (0, 0));
    assert_eq!(world.summary.nodes, 0);
    world.reporting.push("a".into());
    world.wait(1);
    assert_eq!((world.orders.len(), world.obstacle("x")), (1, "none".into()));
}

#[test]
fn a_new_node_is_not_blamed_before_its_startd_has_had_time() {
    let mut world = World::new([]);
    world.want("x", job(1), 1);
    assert_eq!(world.obstacle("x"), "NoMatchingNode: the Pool has no nodes; check its nodeGroups");
    world.observe(Fact::Node("a".into(), Some(node(1))));
    assert_eq!((world.orders.len(), world.obstacle("x")), (0, "none".into()));
}

#[test]
fn the_room_of_a_startd_that_restarts_is_not_given_away() {
    let mut world = World::new([("a", node(2))]);
    let startd = PodFacts { node: "a".into(), requests: cores(1), slot: None };
    world.observe(Fact::Pod(object("startd"), Some(startd)));
    world.run("x", job(1), 10);
    world.ledger.startd_hung_up(&"a".into());
    world.observe(Fact::Pod(object("startd"), None));
    assert_eq!((world.orders.len(), world.obstacle("x")), (0, "none".into()));
}
