//! Which image jobs run, and what its ENTRYPOINT is.

use std::collections::BTreeSet;

use kondor_protocol::{image_lookup::LookupFailure, v1::HoldCode};

use super::*;
use crate::ledger::Task;

fn on(architecture: &str, cpus: i64) -> NodeFacts {
    labelled(node(cpus), "kubernetes.io/arch", architecture)
}

pub fn pool_of(nodes: &[(&'static str, &str, i64)]) -> Sim {
    let nodes = nodes.iter().map(|(name, architecture, cpus)| (*name, on(architecture, *cpus)));
    let mut sim = Sim::new(nodes, json!({}));
    sim.registry.push("app:1", 1);
    sim
}

pub fn two_nodes() -> Sim {
    pool_of(&[("a", "amd64", 4), ("b", "amd64", 4)])
}

pub fn app() -> Value {
    json!({"image": "app:1"})
}

pub fn app_by_entrypoint() -> Value {
    json!({"image": "app:1", "command": []})
}

impl Sim {
    /// The IDs of the images that its running jobs are in.
    fn images(&self, batch: &str) -> Vec<&str> {
        let pods = self.batch(batch).running().map(|run| &self.pods[&run.claim]);
        let images: BTreeSet<_> = pods.filter_map(|pod| pod.image_id.as_deref()).collect();
        images.into_iter().collect()
    }

    pub(super) fn side_load(&mut self, node: &str, image: &str, id: &str) {
        self.nodes.get_mut(node).unwrap().images.insert(image.into(), id.into());
    }
}

#[test]
fn a_tag_that_moves_does_not_reach_a_batch_that_has_begun() {
    for job in [app(), app_by_entrypoint()] {
        let mut sim = two_nodes();
        sim.submit("x", 16, &[FOR_EVER], job);
        sim.wait_until(6, |sim| sim.running("x") == 8);
        sim.registry.push("app:1", 2);
        sim.set_node("c", on("amd64", 4));
        sim.wait(3);
        sim.restart_negotiator();
        sim.set_node("d", on("amd64", 4));
        sim.wait(3);
        assert_eq!((sim.running("x"), sim.images("x")), (16, vec!["app@v1-amd64"]));
        assert_eq!((sim.stopped(), sim.registry.lookups <= 1), (0, true));
    }
}

#[test]
fn each_architecture_has_its_own_digest_and_entrypoint() {
    let mut sim = pool_of(&[("a", "amd64", 4), ("b", "arm64", 4)]);
    sim.occupy("x", 8, app_by_entrypoint());
    sim.wait_until(10, |sim| sim.running("x") == 8);
    assert_eq!((sim.images("x"), sim.registry.lookups), (vec!["app@v1-amd64", "app@v1-arm64"], 2));
    for pod in sim.pods.values() {
        let Task::Work(work) = &pod.order.task else { unreachable!("a scout is left\n{sim}") };
        let architecture = sim.nodes[pod.order.node.as_str()].facts.architecture();
        assert_eq!(work.launch.entrypoint, [format!("run-v1-{architecture}")]);
        assert_eq!(work.launch.cmd, ["all"]);
    }
}

#[test]
fn a_node_with_an_older_copy_of_the_tag_runs_no_job_in_it() {
    let mut sim = two_nodes();
    sim.registry.push("image:1", 2);
    sim.side_load("b", "image:1", "image@v1-amd64");
    sim.submit("x", 8, &[FOR_EVER], json!({}));
    sim.wait_until(5, |sim| sim.running("x") == 8);
    assert_eq!((sim.images("x").len(), sim.slots_made, sim.stopped()), (1, 12, 0));
}

#[test]
fn the_first_job_does_not_wait_for_its_kubelet_and_the_others_do() {
    let mut sim = two_nodes();
    sim.status_delay = 3;
    sim.submit("x", 8, &[FOR_EVER], json!({}));
    let running = [(); 4].map(|()| {
        sim.wait(1);
        sim.running("x")
    });
    assert_eq!((running, sim.slots_made), ([1, 1, 1, 8], 8));
}

#[test]
fn a_first_slot_whose_kubelet_says_nothing_holds_the_others_up_only_briefly() {
    let mut sim = pool_of(&[("a", "amd64", 1)]);
    sim.status_delay = FOR_EVER;
    sim.occupy("x", 5, json!({}));
    sim.status_delay = 0;
    sim.set_node("b", on("amd64", 4));
    sim.wait_until(15, |sim| sim.running("x") == 5);
}

#[test]
fn a_pin_that_the_schedd_missed_is_said_again() {
    let mut sim = two_nodes();
    sim.submit("x", 8, &[FOR_EVER], json!({}));
    sim.status_delay = 2;
    sim.wait(1);
    sim.disconnect("queue");
    sim.wait(3);
    sim.connect("queue");
    sim.wait_until(5, |sim| sim.running("x") == 8);
    assert_eq!(sim.schedds["queue"].pins.len(), 1);
}

#[test]
fn warm_slots_give_the_next_batch_its_pin() {
    let mut sim = two_nodes();
    sim.submit("first", 2, &[1], app());
    sim.wait(3);
    sim.schedds.get_mut("queue").unwrap().pins.clear();
    sim.registry.push("app:1", 2);
    sim.occupy("second", 8, app());
    assert_eq!((sim.running("second"), sim.images("second")), (8, vec!["app@v1-amd64"]));
}

#[test]
fn an_image_that_was_put_on_the_nodes_by_hand_runs_whatever_they_call_it() {
    for ids in [
        ["sha256:1", "sha256:2"],
        ["docker.io/library/import-1@1", "docker.io/library/import-2@2"],
        ["mine@by-hand", "sha256:1"],
    ] {
        let mut sim = pool_of(&[("a", "amd64", 2)]);
        sim.registry.refusal = Some(LookupFailure::Unreachable);
        sim.side_load("a", "mine:1", ids[0]);
        sim.occupy("x", 6, json!({"image": "mine:1"}));
        sim.set_node("b", on("amd64", 4));
        sim.side_load("b", "mine:1", ids[1]);
        sim.wait_until(5, |sim| sim.running("x") == 6);
        assert_eq!(sim.batch("x").hold, None);
    }
}

#[test]
fn a_batch_whose_digest_is_gone_is_held_and_does_not_go_on_with_another() {
    let mut sim = pool_of(&[("a", "amd64", 2)]);
    sim.occupy("x", 6, app());
    sim.registry.push("app:1", 2);
    sim.registry.purged.insert("v1-amd64".into());
    sim.delete_node("a");
    sim.set_node("b", on("amd64", 4));
    let (code, reason) = sim.hold_of("x");
    assert_eq!((code, sim.batch("x").runs.len()), (HoldCode::Image, 2));
    assert!(reason.starts_with("app:1 no longer stands for v1-amd64"), "{reason}");
}

#[test]
fn a_node_that_gets_another_digest_for_the_tag_is_not_set_aside() {
    let mut sim = pool_of(&[("a", "amd64", 2)]);
    sim.occupy("x", 20, app());
    let pinned = crate::reference::with_digest("app:1", "v1-amd64");
    sim.side_load("a", &pinned, &pinned);
    sim.registry.push("app:1", 2);
    sim.registry.purged.insert("v1-amd64".into());
    sim.registry.pull_seconds = 3;
    sim.set_node("b", on("amd64", 4));
    sim.wait(1);
    sim.set_node("a", on("amd64", 4));
    for _ in 0..60 {
        sim.wait(1);
        assert!(sim.ledger().summary().troubled.is_empty());
    }
    assert_eq!((sim.running("x"), &sim.batch("x").hold), (4, &None));
}

#[test]
fn a_scout_keeps_its_room_for_the_job_that_it_was_cleared_for() {
    let mut sim = pool_of(&[("a", "amd64", 4)]);
    sim.submit("small", ENDLESS, &[20], by("ann"));
    sim.wait(5);
    sim.submit("large", 1, &[FOR_EVER], sized(4, app_by_entrypoint()));
    sim.wait_until(600, |sim| sim.registry.lookups == 1);
    let small_jobs = sim.batch("small").runs.len();
    sim.wait_until(3, |sim| sim.running("large") == 1);
    assert_eq!(sim.batch("small").runs.len(), small_jobs);
}

#[test]
fn a_scout_outlives_its_negotiator() {
    let mut sim = two_nodes();
    sim.submit("x", 8, &[FOR_EVER], app_by_entrypoint());
    sim.restart_negotiator();
    assert_eq!((sim.pods.len(), sim.schedds["queue"].claims.len()), (1, 0));
    sim.wait_until(5, |sim| sim.running("x") == 8);
    assert_eq!((sim.registry.lookups, sim.slots_made), (1, 9));
}
