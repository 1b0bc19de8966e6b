//! Fair share.

use super::*;
use crate::resources::MEMORY;

fn shared(namespaces: Value) -> Value {
    json!({"fairShare": {"namespaces": namespaces}})
}

#[test]
fn a_newcomer_gets_the_next_free_slots_and_in_time_the_shares_follow_the_weights() {
    let spec = shared(json!([{"name": "a", "weight": 2}, {"name": "b", "weight": 3}]));
    let mut sim = Sim::new([("m", node(50)), ("n", node(50))], spec);
    sim.submit("a", ENDLESS, &[30], sized(10, of("a")));
    sim.stride = 30;
    sim.wait(48 * HOUR);
    let usage = sim.share("a", "").usage_millicores;
    assert!((usage - 75_000.0).abs() < 1.0, "{usage}");
    assert_eq!((sim.slots_made, sim.batch("a").runs.len()), (10, 57_600));

    sim.stride = 1;
    sim.wait(10);
    sim.submit("b", ENDLESS, &[30], sized(10, of("b")));
    // A's jobs have 20 s to go, and then a pod stops and one starts.
    sim.wait(22);
    assert_eq!(sim.all_running(["a", "b"]), [1, 9], "{sim}");

    sim.stride = 600;
    let mut most_of_b = Vec::new();
    for _ in 0..6 {
        sim.wait(24 * HOUR);
        most_of_b.push(sim.share("b", "").due_millicores);
    }
    assert!(most_of_b[0] > 62_000 && most_of_b[5].abs_diff(60_000) < 2000, "{most_of_b:?}");
    assert_eq!((sim.all_running(["a", "b"]), sim.stopped()), ([4, 6], 0));
    assert!(sim.slots_made < 40, "{} slots were made", sim.slots_made);
}

#[test]
fn usage_halves_in_a_half_life() {
    let mut sim = one_node(8, json!({"fairShare": {"halfLife": "100s"}}));
    sim.submit("x", 8, &[100], json!({}));
    sim.wait(100);
    sim.force_pass();
    assert_eq!(sim.share("lab", "default").usage_millicores.round(), 4000.0);
    sim.wait_until(60, |sim| sim.pods.is_empty());
    let usage_after = |sim: &mut Sim, seconds| {
        sim.wait(seconds);
        sim.force_pass();
        sim.share("lab", "").usage_millicores
    };
    let (before, after) = (usage_after(&mut sim, 0), usage_after(&mut sim, 200));
    assert!((before / after - 4.0).abs() < 1e-6, "{before} {after}");
}

#[test]
fn the_pool_is_divided_between_namespaces_and_then_between_owners() {
    let lab = json!({"name": "lab", "owners": [{"name": "ann", "weight": 2}]});
    let mut sim = one_node(24, shared(json!([lab])));
    for owner in ["ann", "bob", "cat"] {
        sim.submit(owner, ENDLESS, &[20], by(owner));
    }
    sim.submit("shop", ENDLESS, &[20], of("shop"));
    sim.rests_at(["ann", "bob", "cat", "shop"], [6, 3, 3, 12]);
    let due = |owner| sim.share("lab", owner).due_millicores;
    assert_eq!(["", "ann", "bob"].map(due), [12_000, 6000, 3000]);
    assert_eq!(sim.stopped(), 0);
}

#[test]
fn what_one_does_not_use_goes_to_the_others() {
    let mut sim = one_node(12, shared(json!([{"name": "a", "weight": 10, "floor": 6}])));
    sim.occupy("a", 2, of("a"));
    sim.submit("b", ENDLESS, &[20], of("b"));
    sim.submit("c", ENDLESS, &[20], of("c"));
    sim.rests_at(["a", "b", "c"], [2, 5, 5]);
}

#[test]
fn a_floor_comes_before_weights_and_follows_the_nodes() {
    let spec = shared(json!([{"name": "a", "floor": "75%"}, {"name": "b", "weight": 100}]));
    let mut sim = one_node(8, spec);
    sim.submit("b", ENDLESS, &[20], of("b"));
    sim.submit("a", ENDLESS, &[20], of("a"));
    sim.rests_at(["a", "b"], [6, 2]);
    sim.set_node("extra", node(8));
    sim.rests_at(["a", "b"], [12, 4]);
    assert_eq!(sim.share("a", "").floor_millicores, Some(12_000));
    sim.delete_node("a");
    sim.rests_at(["a", "b"], [6, 2]);
}

#[test]
fn floors_that_add_up_to_too_much_shrink_alike() {
    let mut sim =
        one_node(9, shared(json!([{"name": "a", "floor": 6}, {"name": "b", "floor": 12}])));
    ["c", "a", "b"].into_iter().for_each(|it| sim.submit(it, ENDLESS, &[20], of(it)));
    sim.rests_at(["a", "b", "c"], [3, 6, 0]);
}

#[test]
fn an_owners_floor_counts_only_within_its_namespace() {
    let mut sim =
        one_node(8, shared(json!([{"name": "lab", "owners": [{"name": "ann", "floor": 8}]}])));
    sim.submit("bob", ENDLESS, &[20], by("bob"));
    sim.submit("ann", ENDLESS, &[20], by("ann"));
    sim.submit("shop", ENDLESS, &[20], of("shop"));
    sim.rests_at(["ann", "bob", "shop"], [4, 0, 4]);
}

#[test]
fn a_ceiling_leaves_cores_idle_wins_over_a_floor_and_follows_the_nodes() {
    let owners = json!([{"name": "ann", "ceiling": 1}]);
    let lab = json!({"name": "lab", "ceiling": "50%", "floor": 100, "owners": owners});
    let mut sim = one_node(8, shared(json!([lab])));
    sim.submit("ann", ENDLESS, &[20], by("ann"));
    sim.submit("bob", ENDLESS, &[20], by("bob"));
    sim.rests_at(["ann", "bob"], [1, 3]);
    assert_eq!(
        sim.reason("bob"),
        "CeilingReached: waiting for room under the ceiling of namespace lab (4 cores)"
    );
    sim.set_node("b", node(8));
    sim.rests_at(["ann", "bob"], [1, 7]);
    sim.set_node("b", NodeFacts { cordoned: true, ..node(8) });
    sim.rests_at(["ann", "bob"], [1, 3]);
    sim.occupy("wide", 1, sized(2, by("ann")));
    assert!(sim.reason("wide").starts_with("CeilingTooLow: a job counts as 2 cores"), "{sim}");
}

#[test]
fn memory_and_gpus_count_as_the_cores_that_they_displace() {
    let mut big = node(32);
    big.allocatable = big.allocatable.with(MEMORY, 128 << 30).with(GPU, 4);
    for (request, cores) in [(json!({"memory": "16Gi"}), 4), (json!({GPU: "1"}), 8)] {
        let mut sim = Sim::new([("a", big.clone())], shared(json!([{"name": "a", "ceiling": 16}])));
        let job = json!({"namespace": "a", "resources": {"requests": request}});
        sim.occupy("x", 99, sized(1, job));
        assert_eq!((sim.running("x"), sim.share("a", "").held_millicores), (16 / cores, 16_000));
    }
}

#[test]
fn a_greedy_job_gets_fewer_slots_for_the_same_share() {
    let mut sim = one_node(16, json!({}));
    let job = |namespace, memory| json!({"namespace": namespace, "resources": {"requests": {"cpu": "1", "memory": memory}}});
    sim.submit("greedy", ENDLESS, &[20], job("a", "16Gi"));
    sim.submit("modest", ENDLESS, &[20], job("b", "4Gi"));
    sim.rests_at(["greedy", "modest"], [2, 8]);
}

#[test]
fn a_newcomer_gets_the_first_slot_whose_job_ends_whichever_was_recalled() {
    let mut sim = one_node(4, json!({}));
    sim.submit("a", ENDLESS, &[900, 900, 40, 900], of("a"));
    sim.wait(20);
    sim.submit("b", 1, &[10], of("b"));
    sim.wait_until(24, |sim| sim.running("b") == 1);
    assert_eq!(sim.stopped(), 0);
}

#[test]
fn one_slot_is_shared_over_time() {
    let mut sim = one_node(1, json!({}));
    ["a", "b", "c"].into_iter().for_each(|it| sim.submit(it, ENDLESS, &[5], of(it)));
    sim.wait(900);
    let runs = ["a", "b", "c"].map(|it| sim.batch(it).runs.len());
    assert!(runs.iter().all(|it| (40..=75).contains(it)), "{runs:?}");
}

#[test]
fn one_large_slot_is_not_kept_for_good_from_an_account_that_is_due_most_of_it() {
    let spec = shared(json!([{"name": "b", "weight": 8}]));
    let mut sim = Sim::new([("large", node(8)), ("small", node(1))], spec);
    sim.submit("a", ENDLESS, &[20], sized(8, of("a")));
    sim.submit("b", ENDLESS, &[20], of("b"));
    sim.stride = 2;
    sim.wait(HOUR);
    let [a, b] = ["a", "b"].map(|it| sim.share(it, "").usage_millicores);
    assert!((6.0..10.0).contains(&(b / a)), "{a} {b}");
    assert_eq!(sim.stopped(), 0);
}

#[test]
fn priority_orders_an_owners_jobs_and_takes_nothing_from_others() {
    let mut sim = one_node(8, json!({}));
    sim.submit("low", ENDLESS, &[20], by("ann"));
    sim.submit("bob", ENDLESS, &[20], by("bob"));
    sim.rests_at(["low", "bob"], [4, 4]);
    sim.submit("high", 20, &[60], sized(2, json!({"owner": "ann", "priority": 5})));
    sim.rests_at(["high", "low", "bob"], [2, 0, 4]);
    let note = "other jobs of its owner go first: they have priority 5, and it has 0";
    assert_eq!(sim.notes("low", "Share").last().unwrap(), note);
    sim.wait_until(900, |sim| sim.batch("high").is_done());
    sim.rests_at(["low", "bob"], [4, 4]);
}

#[test]
fn the_accounts_are_listed_in_the_order_in_which_they_are_served() {
    let mut sim = one_node(4, json!({}));
    sim.occupy("ann", 3, by("ann"));
    sim.occupy("bob", 3, by("bob"));
    sim.submit("shop", 1, &[1], sized(9, of("shop")));
    let shares = sim.ledger().share_list().shares;
    let rows = shares.iter().map(|it| (&*it.namespace, &*it.owner, it.running_jobs, it.idle_jobs));
    assert_eq!(
        rows.collect::<Vec<_>>(),
        [
            ("shop", "", 0, 1),
            ("shop", "default", 0, 1),
            ("lab", "", 4, 2),
            ("lab", "bob", 1, 2),
            ("lab", "ann", 3, 0)
        ]
    );
}

#[test]
fn a_restart_recalls_no_slot_under_a_ceiling_that_is_a_part_of_the_pool() {
    let shares = json!({"namespaces": [{"name": "lab", "ceiling": "50%"}]});
    let mut sim = one_node(8, json!({"fairShare": shares}));
    sim.submit("x", ENDLESS, &[20], json!({}));
    sim.wait(5);
    sim.restart_negotiator();
    sim.wait(60);
    assert_eq!((sim.running("x"), sim.slots_made), (4, 4));
}

#[test]
fn a_ceiling_that_shrinks_with_the_pool_is_told_without_a_second_look() {
    let shares = json!({"namespaces": [{"name": "lab", "ceiling": "50%"}]});
    let mut sim = Sim::new([("a", node(4)), ("b", node(4))], json!({"fairShare": shares}));
    sim.occupy("holder", 1, sized(2, json!({"priority": 1})));
    sim.occupy("x", 1, sized(3, requiring(r#"Name == "a""#)));
    assert!(sim.reason("x").starts_with("CeilingReached"), "{sim}");
    sim.is_crowded = true;
    sim.set_node("b", NodeFacts { cordoned: true, ..node(4) });
    assert!(sim.reason("x").starts_with("CeilingTooLow"), "{sim}");
}
