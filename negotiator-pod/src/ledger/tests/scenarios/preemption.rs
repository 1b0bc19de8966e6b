//! Jobs that are stopped for a larger one.

use super::*;

fn preempting() -> Value {
    json!({"preemption": {"enabled": true, "guaranteedRuntime": "60s"}})
}

/// When each of its preempted jobs ended.
fn preempted(sim: &Sim, batch: &str) -> Vec<u64> {
    sim.batch(batch).ended(End::Preempted).map(|run| run.end.unwrap().0).collect()
}

#[test]
fn nothing_is_preempted_unless_the_pool_says_so() {
    let mut sim = one_node(4, ruled_by(json!({"rank": "TARGET.RequestCpus"})));
    sim.occupy("small", 4, json!({}));
    sim.occupy("large", 1, sized(4, of("shop")));
    sim.stride = 60;
    sim.wait(HOUR);
    assert_eq!((sim.running("small"), sim.stopped()), (4, 0));
}

#[test]
fn small_jobs_are_stopped_together_when_the_last_has_had_its_time() {
    let mut sim = one_node(4, preempting());
    sim.occupy("early", 2, by("ann"));
    sim.wait(27);
    sim.occupy("late", 2, by("bob"));
    sim.submit("large", 1, &[20], sized(4, of("shop")));
    sim.wait_until(100, |sim| sim.running("large") == 1);
    assert_eq!([preempted(&sim, "early"), preempted(&sim, "late")], [[92, 92]; 2]);
    sim.rests_at(["early", "late"], [2, 2]);
}

#[test]
fn the_set_that_loses_the_least_work_is_chosen() {
    let mut sim = Sim::new([("a", node(8)), ("b", node(4))], preempting());
    let on = |node: &str, cpus| sized(cpus, requiring(&format!("Name == {node:?}")));
    sim.stride = 10;
    for (name, jobs, job, pause) in [
        ("oldest", 4, on("b", 1), 1000),
        ("old", 2, on("a", 1), 100),
        ("triple", 1, on("a", 3), 500),
        ("double", 1, on("a", 2), 100),
        ("young", 1, on("a", 1), 400),
    ] {
        sim.submit(name, jobs, &[FOR_EVER], job);
        sim.wait(pause);
    }
    // In core-seconds: 1,100 for an old one, 3,000 for the triple, 1,000 for the double, and 400.
    sim.stride = 1;
    sim.submit("large", 1, &[FOR_EVER], sized(4, of("shop")));
    sim.wait_until(5, |sim| sim.running("large") == 1);
    let lost = ["oldest", "old", "triple", "double", "young"].map(|it| preempted(&sim, it).len());
    assert_eq!(lost, [0, 1, 0, 1, 1], "{sim}");
}

#[test]
fn equal_jobs_do_not_preempt_each_other_and_small_ones_no_large_one() {
    let mut sim = one_node(4, preempting());
    sim.occupy("first", 2, sized(2, of("a")));
    sim.occupy("equal", 2, sized(2, of("b")));
    sim.occupy("small", 2, of("c"));
    sim.stride = 30;
    sim.wait(HOUR);
    assert_eq!((sim.running("first"), sim.stopped()), (2, 0));
}

#[test]
fn no_job_is_stopped_in_vain() {
    let mut sim = one_node(4, preempting());
    sim.occupy("small", 1, by("ann"));
    let heavy = json!({"resources": {"requests": {"memory": "63Gi"}}});
    sim.submit("heavy", 1, &[300], sized(3, heavy));
    sim.wait(1);
    sim.submit(
        "memory",
        1,
        &[20],
        json!({"namespace": "shop", "resources": {"requests": {"cpu": "3500m", "memory": "2Gi"}}}),
    );
    sim.wait_until(400, |sim| sim.running("memory") == 1);
    assert_eq!((preempted(&sim, "small"), preempted(&sim, "heavy")), (vec![305], vec![]));
}

#[test]
fn no_job_is_preempted_twice_so_all_end_although_large_ones_keep_coming() {
    let mut sim = one_node(4, preempting());
    sim.submit("small", 4, &[500], json!({}));
    sim.wait(20);
    sim.submit("large", ENDLESS, &[30], sized(4, of("shop")));
    sim.stride = 5;
    sim.wait_until(HOUR, |sim| sim.batch("small").is_done());
    assert_eq!((preempted(&sim, "small").len(), sim.stopped()), (4, 4));
    assert!(sim.batch("large").ended(End::Exited).count() > 0);
}

#[test]
fn a_job_that_the_machine_ranks_higher_preempts_one_of_its_own_size() {
    let mut spec = ruled_by(json!({"rank": r#"TARGET.Namespace == "physics""#}));
    spec["preemption"] = preempting()["preemption"].take();
    let mut sim = one_node(2, spec);
    sim.occupy("guest", 2, json!({}));
    sim.occupy("home", 1, of("physics"));
    sim.rests_at(["guest", "home"], [1, 1]);
    assert_eq!((preempted(&sim, "guest"), sim.stopped()), (vec![62], 1));
}

#[test]
fn no_job_is_stopped_while_one_in_the_gap_overruns() {
    let mut sim = one_node(4, preempting());
    sim.submit("long", 1, &[FOR_EVER], json!({"expectedRuntime": "1h"}));
    sim.wait(15);
    sim.submit("large", 1, &[20], sized(4, of("shop")));
    sim.submit("liar", 1, &[300], json!({"expectedRuntime": "10s"}));
    sim.wait_until(400, |sim| sim.running("large") == 1);
    assert_eq!((sim.batch("liar").starts(), preempted(&sim, "long")), (vec![16], vec![317]));
}

#[test]
fn nothing_gives_way_for_a_slot_that_a_resource_quota_would_refuse() {
    let mut sim = one_node(4, preempting());
    let leave = |sim: &mut Sim, millipods: i64| {
        let facts = QuotaFacts { left: from(json!({"pods": millipods})), binds_every_slot: true };
        sim.observe(Fact::Quota(object("tight"), Some(facts)));
    };
    leave(&mut sim, 0);
    sim.occupy("small", 4, of("shop"));
    sim.occupy("large", 1, sized(4, of("lab")));
    sim.wait(700);
    assert_eq!(sim.reason("large"), "QuotaReached: waiting for room under the ResourceQuota tight");
    assert_eq!(sim.stopped(), 0);
    leave(&mut sim, 1000);
    sim.wait_until(5, |sim| sim.running("large") == 1);
}
