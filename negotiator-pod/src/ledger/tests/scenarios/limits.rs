//! Concurrency limits.

use super::*;

fn db(capacity: u32) -> Value {
    json!({"limits": {"db": {"capacity": capacity}}})
}

fn taking(limits: Value) -> Value {
    json!({"concurrencyLimits": limits})
}

fn assert_usage_is_that_of_live_claims(sim: &Sim) {
    let held = sim.held(&Bound::Limit("db".into()), sim.live_pods());
    assert_eq!(sim.used("db"), held.unsigned_abs(), "{sim}");
}

#[test]
fn four_start_together_and_never_a_fifth_whenever_the_negotiator_crashes() {
    for (is_lagging, crash_at) in [(false, 30), (false, 60), (true, 1), (true, 2), (true, 3)] {
        let mut sim = one_node(64, db(100));
        sim.is_lagging = is_lagging;
        sim.submit("x", 100, &[60], taking(json!({"db": 25})));
        while !sim.batch("x").is_done() {
            if sim.now == crash_at {
                sim.crash();
            } else if sim.now == crash_at + 5 {
                sim.start_negotiator();
            }
            sim.stride = if sim.now < 80 { 1 } else { 10 };
            sim.wait(sim.stride);
            assert!(sim.running("x") <= 4 && sim.now < 1600, "{sim}");
        }
        let starts = sim.batch("x").starts();
        // Three wait for the schedd's word on the first one's image.
        let spread = if is_lagging { sim.stride } else { 0 };
        assert!(starts.chunks(4).all(|it| it[3] <= it[0] + spread), "{starts:?}");
        assert!(starts[0] <= if is_lagging { 12 } else { 1 }, "{starts:?}");
        assert_eq!((starts.len(), sim.stopped()), (100, 0));
    }
}

#[test]
fn however_a_holder_ends_and_whenever_the_negotiator_crashes_the_next_job_starts() {
    type Ending = fn(&mut Sim);
    let endings: [(&str, u64, Ending); 5] = [
        ("exit", 10, |_| {}),
        ("deletion", FOR_EVER, |sim| sim.delete_batch("holder")),
        ("eviction", FOR_EVER, |sim| sim.evict(&sim.batch("holder").runs[0].claim.clone())),
        ("power cut", FOR_EVER, |sim| sim.cut_power("a")),
        ("node deletion", FOR_EVER, |sim| sim.delete_node("a")),
    ];
    for (name, runtime, end) in endings {
        // With messages and calls a second late, a crash falls between any two steps.
        for (crash_at, downtime) in (0..8).flat_map(|at| [(at, 0), (at, 3)]) {
            let mut sim = Sim::new([("a", node(1)), ("b", node(1))], db(1));
            let on = |node| json!({"concurrencyLimits": {"db": 1}, "requirements": format!("Name == {node:?}")});
            sim.submit("holder", 1, &[runtime], on("a"));
            sim.wait(5);
            let mut next = on("b");
            next["priority"] = json!(1);
            sim.occupy("next", 1, next);
            assert_eq!(sim.all_running(["holder", "next"]), [1, 0]);
            sim.is_lagging = true;
            for second in 0..12 {
                if second == crash_at {
                    sim.crash();
                }
                if second == 1 {
                    end(&mut sim);
                }
                if second == crash_at + downtime {
                    sim.start_negotiator();
                }
                sim.wait(1);
            }
            (sim.is_lagging, sim.stride) = (false, 5);
            sim.wait_until(200, |sim| sim.running("next") == 1);
            assert_eq!((sim.running("holder"), sim.used("db")), (0, 1), "{name} {crash_at}\n{sim}");
            assert_usage_is_that_of_live_claims(&sim);
        }
    }
}

#[test]
fn a_job_needs_all_of_its_limits_and_holds_none_while_it_waits() {
    let spec = json!({"limits": {"DB": {"capacity": 10}, "net": {"capacity": 3}}});
    let mut sim = one_node(16, spec);
    sim.occupy("both", 9, taking(json!({"db": 2, "Net": 1})));
    assert_eq!((sim.running("both"), sim.used("db"), sim.used("net")), (3, 6, 3));
    assert_eq!(sim.reason("both"), "LimitReached: waiting for room under the limit net (3)");
    sim.occupy("one", 9, taking(json!({"dB": 2})));
    assert_eq!((sim.running("one"), sim.used("db")), (2, 10));
}

#[test]
fn a_capacity_is_the_limits_own_or_its_sets_or_the_default() {
    let spec = json!({
        "limits": {"licence.cad": {"capacity": 1}},
        "limitSets": {"Licence": {"capacity": 2}},
        "defaultLimit": {"capacity": 3},
    });
    let mut sim = one_node(32, spec);
    let names = ["licence.cad", "licence.matlab", "licence.stata", "mine"];
    names.into_iter().for_each(|name| sim.occupy(name, 9, taking(json!({name: 1}))));
    assert_eq!(sim.all_running(names), [1, 2, 2, 3]);
}

#[test]
fn an_undeclared_limit_is_counted_and_shown_as_uncapped() {
    let mut sim = one_node(4, db(1));
    sim.occupy("x", 5, taking(json!({"bd": 7})));
    let limits = sim.ledger().summary().limits;
    let limits: Vec<_> = limits.iter().map(|it| (&*it.name, it.used, it.capacity)).collect();
    assert_eq!(limits, [("bd", 28, None), ("db", 0, Some(1))]);
    assert!(sim.notes("x", "Limit")[0].starts_with("a job takes 7 of the limit bd (uncapped)"));
}

#[test]
fn an_expression_picks_the_limit_by_the_node() {
    let rack = |rack| labelled(node(8), "rack", rack);
    let nodes = [("a", rack("r1")), ("b", rack("r1")), ("c", rack("r2")), ("d", node(8))];
    let mut sim = Sim::new(nodes, json!({"limitSets": {"uplink": {"capacity": 10}}}));
    let limits = r#"strcat("Uplink.", TARGET.Labels.rack, ":4.5, all")"#;
    sim.occupy("x", 99, json!({"concurrencyLimitsExpr": limits}));
    assert_eq!(sim.places("x"), ["a", "b", "c", "c"]);
    assert_eq!(["uplink.r1", "uplink.r2", "all"].map(|it| sim.used(it)), [10, 10, 4]);
    let clause = &sim.why("x").clauses[0];
    assert!(clause.text.starts_with("for which concurrencyLimitsExpr gives "), "{clause:?}");
    sim.restart_negotiator();
    sim.wait(5);
    assert_eq!((sim.running("x"), sim.slots_made), (4, 4));
}

#[test]
fn a_raised_capacity_starts_jobs_at_once_and_a_lowered_one_stops_none() {
    let mut sim = one_node(16, db(2));
    sim.submit("x", ENDLESS, &[30], taking(json!({"db": 1})));
    sim.wait(5);
    sim.edit_pool(db(6));
    sim.wait(1);
    assert_eq!(sim.running("x"), 6);
    sim.edit_pool(db(3));
    let started = sim.batch("x").runs.len();
    sim.wait_until(31, |sim| sim.running("x") == 3);
    assert!(sim.batch("x").runs.len() <= started + 3);
    sim.rests_at(["x"], [3]);
    assert_eq!(sim.stopped(), 0);
    assert_usage_is_that_of_live_claims(&sim);
}

#[test]
fn a_limit_holds_across_access_points_while_one_is_away() {
    let mut sim = one_node(16, db(4));
    sim.set_queue("other", None);
    sim.submit("here", ENDLESS, &[20], taking(json!({"db": 1})));
    sim.wait(5);
    sim.disconnect("queue");
    sim.submit("there", ENDLESS, &[20], json!({"queue": "other", "concurrencyLimits": {"db": 1}}));
    sim.wait(30);
    sim.crash();
    sim.start_negotiator();
    sim.rests_at(["here", "there"], [2, 2]);
}

#[test]
fn a_job_of_many_units_is_not_starved_by_small_ones() {
    for large in [json!({}), by("bob"), of("shop")] {
        let mut sim = one_node(16, db(10));
        sim.submit("small", ENDLESS, &[7, 11, 13, 17], taking(json!({"db": 1})));
        sim.wait(20);
        let mut large = large;
        large["concurrencyLimits"] = json!({"db": 10});
        sim.submit("large", 1, &[20], large);
        sim.wait_until(20, |sim| sim.running("large") == 1);
        assert_eq!(sim.running("small"), 0);
        sim.wait_until(40, |sim| sim.running("small") == 10);
        assert_eq!(sim.stopped(), 0);
    }
}

#[test]
fn the_summary_has_every_declared_limit_and_the_most_used_of_the_others() {
    let mut sim = one_node(4, db(1));
    for (batch, amounts) in [("a", 1..=40), ("b", 41..=80)] {
        let limits = amounts.map(|amount| (format!("name{amount}"), json!(amount)));
        sim.occupy(batch, 1, taking(Value::Object(limits.collect())));
    }
    sim.occupy("c", 1, taking(json!({"db": 1})));
    let mut used: Vec<_> = sim.ledger().summary().limits.iter().map(|it| it.used).collect();
    used.sort_unstable();
    assert_eq!(used, Vec::from_iter([1].into_iter().chain(17..=80)));
}

#[test]
fn room_that_was_promised_before_a_limit_was_lowered_does_not_pass_it_by() {
    let mut sim = Sim::new([("a", node(1)), ("b", node(1))], db(2));
    let on = |node: &str, mut job: Value| {
        job["requirements"] = json!(format!("Name == {node:?}"));
        job
    };
    sim.occupy("holder", 1, on("a", taking(json!({"db": 1}))));
    sim.submit("brief", 1, &[30], on("b", json!({})));
    sim.wait(3);
    sim.occupy("next", 1, on("b", json!({"concurrencyLimits": {"db": 1}, "priority": 1})));
    assert!(sim.reason("next").starts_with("SlotsRecalled"), "{sim}");
    // It has the holder's slot recalled, whose job goes on.
    sim.occupy("urgent", 1, on("a", json!({"priority": 2})));
    sim.edit_pool(db(1));
    sim.rests_at(["holder", "brief", "next"], [1, 0, 0]);
}
