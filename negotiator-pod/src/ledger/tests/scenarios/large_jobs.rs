//! Drains, and backfill.

use super::*;

#[test]
fn one_node_is_drained_for_a_whole_node_job_behind_an_endless_stream() {
    for large in [json!({}), by("bob"), of("shop")] {
        let mut sim = Sim::new([("a", node(8)), ("b", node(8))], json!({}));
        sim.submit("small", ENDLESS, &[17, 23, 29], json!({}));
        sim.wait(30);
        sim.submit("large", 1, &[20], sized(8, large));
        sim.wait(1);
        let reason = sim.reason("large");
        let waited = sim.wait_until(32, |sim| {
            assert!(sim.running("small") >= 8, "{sim}");
            sim.running("large") == 1
        });
        let node = sim.places("large")[0];
        let draining =
            format!("Draining: waiting for jobs to end on node {node}, which is kept for it");
        assert_eq!(reason, draining, "after {waited} s");
        sim.wait_until(25, |sim| sim.running("small") == 16);
        assert_eq!(sim.stopped(), 0);
    }
}

#[test]
fn a_job_that_is_larger_than_its_owners_share_gets_a_turn_after_ten_minutes() {
    let mut sim = one_node(8, json!({}));
    sim.submit("own", ENDLESS, &[20], json!({}));
    sim.submit("other", ENDLESS, &[20], of("shop"));
    sim.submit("large", 1, &[20], sized(8, json!({})));
    let waited = sim.wait_until(625, |sim| sim.running("large") == 1);
    assert!(waited >= 600, "{waited}");
    sim.rests_at(["own", "other"], [4, 4]);
}

#[test]
fn a_drain_is_taken_up_again_after_a_restart() {
    let mut sim = Sim::new([("a", node(4)), ("b", node(4))], json!({}));
    sim.submit("small", ENDLESS, &[17, 43, 59], json!({}));
    sim.wait(30);
    sim.submit("large", 1, &[20], sized(4, of("shop")));
    sim.wait(5);
    sim.restart_negotiator();
    sim.wait_until(75, |sim| sim.running("large") == 1);
}

#[test]
fn room_is_given_back_when_the_large_job_is_deleted() {
    let mut sim = one_node(4, json!({}));
    sim.submit("small", ENDLESS, &[900, 20, 20, 20, 20, 20, 20, 20], json!({}));
    sim.wait(15);
    sim.submit("large", 1, &[20], sized(4, of("shop")));
    sim.wait(15);
    assert_eq!(sim.running("small"), 1, "{sim}");
    sim.delete_batch("large");
    sim.wait(1);
    assert_eq!(sim.running("small"), 4);
}

/// A job with 280 s to go is in the way of a large one, and three cores are free meanwhile.
fn draining() -> Sim {
    let mut sim = one_node(4, json!({}));
    sim.submit("long", 1, &[300], json!({"expectedRuntime": "300s", "owner": "ann"}));
    sim.wait(21);
    sim.submit("large", 1, &[20], sized(4, of("shop")));
    sim.wait(1);
    sim
}

#[test]
fn the_gap_is_filled_with_jobs_that_are_known_to_be_short_and_the_large_one_is_not_late() {
    let mut sim = draining();
    let drain = format!(
        "room on node a is kept for it, and is free after 1 job in recalled slots, at about {}",
        time(301)
    );
    assert_eq!(sim.notes("large", "Drain"), [drain]);
    assert!(sim.reason("large").starts_with("Draining"), "{sim}");
    sim.submit("unknown", ENDLESS, &[10], by("bob"));
    sim.submit("slow", ENDLESS, &[400], json!({"expectedRuntime": "400s", "owner": "cat"}));
    sim.submit("short", ENDLESS, &[30], json!({"expectedRuntime": "30s", "owner": "dan"}));
    sim.wait_until(300, |sim| sim.running("large") == 1);
    assert_eq!(sim.batch("large").starts(), [303]);
    let runs = ["unknown", "slow", "short"].map(|it| sim.batch(it).runs.len());
    assert_eq!((runs, sim.stopped()), ([0, 0, 27], 0));
}

#[test]
fn a_backfilled_job_that_overruns_delays_the_large_one_once() {
    let mut sim = draining();
    sim.submit("liar", ENDLESS, &[400, 10, 10, 10, 10], json!({"expectedRuntime": "30s"}));
    sim.wait_until(900, |sim| sim.running("large") == 1);
    let liars = &sim.batch("liar").runs;
    assert!(liars.iter().all(|run| run.started <= 271), "{liars:?}");
    let last_end = liars.iter().map(|run| run.end.unwrap().0).max().unwrap();
    assert_eq!((sim.now, sim.stopped()), (last_end + 2, 0));
}

#[test]
fn a_drain_moves_away_from_a_job_that_turns_out_to_be_long() {
    let mut sim = Sim::new([("a", node(4))], json!({}));
    sim.occupy("long", 1, json!({}));
    sim.submit("small", ENDLESS, &[30], json!({}));
    sim.wait(15);
    sim.submit("large", 1, &[20], sized(4, of("shop")));
    sim.wait(1);
    assert!(sim.reason("large").contains("on node a"), "{sim}");
    // A node that comes would go to the large job at once, so it has another tenant at first.
    sim.set_node("b", NodeFacts { cordoned: true, ..node(4) });
    sim.set_tenant("b", Some(cores(1)));
    sim.set_node("b", node(4));
    sim.wait(15);
    sim.set_tenant("b", None);
    sim.wait_until(600, |sim| sim.running("large") == 1);
    assert_eq!((sim.places("large"), sim.stopped()), (vec!["b"], 0));
}

#[test]
fn a_drain_ends_though_every_other_node_looks_quicker() {
    let nodes = ["a", "b", "c", "d"].map(|name| (name, node(2)));
    let mut sim = Sim::new(nodes, json!({}));
    sim.stride = 20;
    sim.submit("small", ENDLESS, &[1900, 2300, 2900], json!({"expectedRuntime": "10s"}));
    sim.wait(60);
    sim.submit("large", 1, &[20], sized(2, of("shop")));
    sim.wait_until(3 * HOUR, |sim| sim.batch("large").is_done());
}
