//! The negotiator's part of a machine's policy.

use super::*;

#[test]
fn start_follows_the_owners_load() {
    let mut sim = one_node(2, ruled_by(json!({"start": "OwnerLoadAvg < 0.5"})));
    sim.submit("x", ENDLESS, &[20], json!({}));
    sim.wait(5);
    let refusal = "NoMatchingNode: 0 of 1 nodes can take the job: 1 refusing it by group all's \
                   start clause OwnerLoadAvg < 0.5";
    assert_eq!(sim.reason("x"), refusal);
    sim.set_owner_load("a", 100);
    sim.wait(2);
    assert_eq!(sim.running("x"), 2);
    sim.set_owner_load("a", 900);
    sim.wait(60);
    assert_eq!((sim.batch("x").runs.len(), sim.stopped(), sim.reason("x")), (2, 0, refusal.into()));
}

#[test]
fn start_follows_the_clock_through_a_groups_attribute() {
    let mut spec = ruled_by(json!({"start": r#"TARGET.Namespace == "physics" || !IsWorkTime"#}));
    spec["nodeGroups"][0]["attributes"] = json!({"IsWorkTime": "ClockMin < 8 * 60 + 2"});
    let mut sim = one_node(2, spec);
    sim.occupy("guest", 1, json!({}));
    sim.occupy("home", 1, of("physics"));
    sim.wait(130);
    assert_eq!([sim.batch("home").starts(), sim.batch("guest").starts()], [[4], [121]]);
}

#[test]
fn a_machine_serves_the_jobs_that_it_ranks_higher_whatever_their_share() {
    let ranking = json!({"policy": {"rank": r#"TARGET.Namespace == "physics""#}});
    let spec = json!({
        "nodeGroups": [group("physics", ranking), group("common", json!({}))],
        "fairShare": {"namespaces": [{"name": "lab", "weight": 100}]},
    });
    let mut sim = Sim::new([("c", node_of("common", 2)), ("p", node_of("physics", 4))], spec);
    sim.submit("guest", ENDLESS, &[20], json!({}));
    sim.wait(5);
    sim.submit("home", 40, &[20], of("physics"));
    sim.wait(20);
    sim.rests_at(["guest", "home"], [2, 4]);
    assert_eq!(sim.places("home"), ["p"; 4]);
    sim.rests_at(["guest", "home"], [6, 0]);
    assert_eq!(sim.stopped(), 0);
}

#[test]
fn free_room_goes_to_the_highest_rank_first() {
    let mut sim = Sim::new([], ruled_by(json!({"rank": "TARGET.Bid"})));
    for (name, bid) in [("low", "-1"), ("plain", "undefined"), ("high", "2"), ("middle", "0.5")] {
        sim.occupy(name, 2, json!({"namespace": name, "attributes": {"Bid": bid}}));
    }
    sim.set_node("a", node(3));
    sim.wait(1);
    assert_eq!(sim.all_running(["high", "middle", "plain", "low"]), [2, 1, 0, 0]);
}

#[test]
fn the_startd_is_given_the_rules_for_running_jobs_only_if_there_are_any() {
    let mut sim = one_node(2, ruled_by(json!({"start": "true"})));
    let policy = |sim: &Sim| sim.ledger().job_policy(&"a".into()).unwrap();
    assert_eq!(*policy(&sim), Default::default());
    let rules =
        json!({"suspend": "LoadAvg > 2", "continue": "LoadAvg < 1", "preempt": "LoadAvg > 3"});
    sim.edit_pool(ruled_by(rules));
    let told = policy(&sim);
    let texts = [&*told.suspend, &*told.resume, &*told.preempt];
    assert_eq!(texts, ["LoadAvg > 2", "LoadAvg < 1", "LoadAvg > 3"]);
    assert!(told.machine.iter().any(|it| it.name == "Cpus" && it.expression == "2"));
}

#[test]
fn a_bad_edit_leaves_the_last_good_policy_in_force_through_a_restart() {
    let mut sim = one_node(4, ruled_by(json!({"start": r#"TARGET.Owner == "ann""#})));
    sim.submit("ann", ENDLESS, &[20], by("ann"));
    sim.submit("bob", ENDLESS, &[20], by("bob"));
    sim.wait(5);
    sim.edit_pool(ruled_by(json!({"start": "true ||"})));
    sim.rests_at(["ann", "bob"], [4, 0]);
    sim.restart_negotiator();
    sim.rests_at(["ann", "bob"], [4, 0]);
    assert_eq!(sim.slots_made, 4);
    sim.edit_pool(ruled_by(json!({"start": "true"})));
    sim.rests_at(["ann", "bob"], [2, 2]);
}

#[test]
fn a_group_that_never_had_a_good_policy_takes_no_job() {
    let mut sim = one_node(4, ruled_by(json!({"start": "true ||"})));
    sim.occupy("x", 1, json!({}));
    assert!(sim.reason("x").ends_with("1 in group all, whose policy has an error"), "{sim}");
}

#[test]
fn preempt_is_judged_beforehand_as_for_a_job_that_has_just_started() {
    let rules = [
        (r#"Activity == "Busy" && Cpus < 4"#, 0),
        (r#"Activity isnt "Busy" || TotalJobRunTime isnt 0 || JobStart isnt time()"#, 1),
    ];
    for (preempt, slots) in rules {
        let mut sim = one_node(2, ruled_by(json!({"preempt": preempt})));
        sim.occupy("x", 1, json!({}));
        assert_eq!(sim.slots_made, slots, "{preempt}");
    }
}

#[test]
fn a_restart_recalls_no_slot_for_want_of_the_load_whichever_peer_is_back_first() {
    let mut sim = one_node(2, ruled_by(json!({"start": "OwnerLoadAvg < 0.5"})));
    sim.set_owner_load("a", 100);
    sim.submit("x", ENDLESS, &[20], json!({}));
    for _ in 0..8 {
        sim.wait(30);
        sim.restart_negotiator();
    }
    assert_eq!((sim.running("x"), sim.slots_made), (2, 2));
}
