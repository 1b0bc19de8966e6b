//! `maxJobsRunning`. A batch's is kept by its schedd, which asks for no more slots than that.

use super::*;

#[test]
fn an_access_points_cap_covers_all_of_its_batches_and_no_others() {
    let mut sim = one_node(16, json!({}));
    sim.set_queue("queue", Some(4));
    sim.set_queue("other", None);
    sim.submit("ann", ENDLESS, &[20], by("ann"));
    sim.submit("bob", ENDLESS, &[20], by("bob"));
    sim.submit("free", 6, &[FOR_EVER], json!({"queue": "other", "namespace": "shop"}));
    sim.rests_at(["ann", "bob", "free"], [2, 2, 6]);
    assert_eq!(
        sim.reason("ann"),
        "AccessPointCap: waiting for room under the maxJobsRunning of AccessPoint queue (4)"
    );
}

#[test]
fn an_owners_cap_holds_across_access_points_and_restarts_and_its_own_comes_first() {
    let lab = json!({"name": "lab", "owners": [{"name": "bob", "maxJobsRunning": 5}]});
    let shares = json!({"maxJobsRunningPerOwner": 2, "namespaces": [lab]});
    let mut sim = one_node(16, json!({"fairShare": shares}));
    sim.set_queue("other", None);
    sim.submit("here", ENDLESS, &[20], by("ann"));
    sim.submit("there", ENDLESS, &[20], json!({"queue": "other", "owner": "ann"}));
    sim.submit("bob", ENDLESS, &[20], by("bob"));
    sim.submit("namesake", ENDLESS, &[20], json!({"namespace": "shop", "owner": "bob"}));
    for _ in 0..2 {
        sim.rests_at(["here", "there", "bob", "namesake"], [1, 1, 5, 2]);
        sim.restart_negotiator();
    }
    assert_eq!(
        sim.reason("bob"),
        "OwnerCap: waiting for room under the maxJobsRunning of owner bob in namespace lab (5)"
    );
}

#[test]
fn a_cap_of_0_starts_nothing_and_stops_nothing() {
    type SetCap = fn(&mut Sim, u32);
    let caps: [SetCap; 2] = [
        |sim, cap| sim.set_queue("queue", Some(cap)),
        |sim, cap| sim.edit_pool(json!({"fairShare": {"maxJobsRunningPerOwner": cap}})),
    ];
    for set_cap in caps {
        let mut sim = one_node(4, json!({}));
        sim.submit("x", ENDLESS, &[20], json!({}));
        sim.wait(5);
        set_cap(&mut sim, 0);
        sim.wait(60);
        assert_eq!((sim.batch("x").runs.len(), sim.stopped(), sim.pods.len()), (4, 0, 0));
        assert!(sim.reason("x").starts_with("CapIsZero: "), "{sim}");
        set_cap(&mut sim, 3);
        sim.wait(1);
        assert_eq!(sim.running("x"), 3);
    }
}
