//! What ads say, and which node a job gets.

use super::{super::world::cores, *};
use crate::resources::DISK;

#[test]
fn a_machine_has_the_attributes_that_the_manual_lists() {
    let window = json!({"start": time(0), "end": time(1060)});
    let borrow = json!({"windows": [window], "vacateBefore": "60s", "timeZone": "Asia/Tokyo"});
    let attributes = json!({"Site": "\"north\"", "HasDocker": "false", "Big": "Cpus > 4"});
    let groups = [group("lab", json!({"borrow": borrow, "attributes": attributes}))];
    let mut facts = labelled(node_of("lab", 8), "kubernetes.io/arch", "amd64");
    facts.allocatable = facts.allocatable.with(DISK, 1 << 30).with(GPU, 2);
    let mut sim = Sim::new([("a", facts)], json!({"nodeGroups": groups}));
    sim.set_tenant("a", Some(cores(2)));
    sim.set_owner_load("a", 1500);
    sim.wait(1);
    let ad = sim.ledger().machine_ad(&"a".into()).unwrap().attributes;
    let shown = |name: &str| &*ad.iter().find(|it| it.name == name).unwrap().expression;
    assert_eq!(["ClockMin", "ClockDay", "TimeToClose"].map(shown), ["1020", "5", "999"]);
    let clauses = [
        r#"Name == "a" && Machine == "a" && NodeGroup == "lab" && IsBorrowed && !IsBurst"#,
        "Cpus == 8 && Memory == 65536 && Disk == 1048576 && GPUs == 2 && TotalCpus == Cpus",
        r#"Arch =?= "X86_64" && OpSys =?= "LINUX" && Labels["kubernetes.io/arch"] == "amd64""#,
        "ClockMin == 17 * 60 && ClockDay == 5 && TimeToClose > 990 && TimeToClose < 1000",
        "LoadAvg == 1.5 && OwnerLoadAvg == 1.5 && CondorLoadAvg == 0 && OwnerCpus == 2",
        r#"site == "north" && !TARGET.HasDocker && Big && Labels.rack =?= undefined"#,
    ];
    for clause in clauses {
        sim.submit(clause, 1, &[FOR_EVER], requiring(clause));
    }
    sim.wait(1);
    assert_eq!(sim.all_running(clauses), [1; 6], "{sim}");
}

#[test]
fn each_side_sees_the_others_attributes() {
    let mut sim = one_node(8, ruled_by(json!({"start": r#"TARGET.Project == "genome""#})));
    let job = |project: &str, least: u32| {
        let attributes = json!({"Project": format!("{project:?}"), "Least": least.to_string()});
        json!({"attributes": attributes, "requirements": "Cpus >= Least * MY.RequestCpus"})
    };
    sim.occupy("agreed", 1, job("genome", 8));
    sim.occupy("choosy", 1, job("genome", 9));
    sim.occupy("refused", 1, job("climate", 1));
    sim.occupy("undefined", 1, json!({}));
    assert_eq!(sim.all_running(["agreed", "choosy", "refused", "undefined"]), [1, 0, 0, 0]);
}

#[test]
fn machines_are_told_apart_by_whatever_is_read_of_them_however_indirectly() {
    let attributes = |text| json!({"attributes": {"Fast": text}});
    let groups = [
        group("old", attributes(r#"Labels.disk == "ssd" && Wanted"#)),
        group("new", attributes(r#"Name != "d""#)),
    ];
    let nodes = [
        ("a", labelled(node_of("old", 1), "disk", "hdd")),
        ("b", labelled(node_of("old", 1), "disk", "ssd")),
        ("c", labelled(node_of("new", 1), "disk", "hdd")),
        ("d", labelled(node_of("new", 1), "disk", "hdd")),
    ];
    let fast = |wanted| json!({"requirements": "Good", "attributes": {"Good": "TARGET.Fast", "Wanted": wanted}});
    let jobs = [
        (fast("true"), &["b", "c"][..]),
        (fast("false"), &["c"]),
        (requiring(r#"Labels[strcat("di", "sk")] == "ssd""#), &["b"]),
        (requiring(r#"eval(strcat("Mach", "ine")) == "d""#), &["d"]),
        (json!({"nodeSelector": {"disk": "ssd"}}), &["b"]),
        (json!({"nodeSelector": {"disk": "hdd"}}), &["a", "c", "d"]),
    ];
    // All are judged in one pass, in which those that read the same share the sorting of machines.
    let mut sim = Sim::new(nodes, json!({"nodeGroups": groups}));
    sim.crash();
    for (name, (job, _)) in jobs.iter().enumerate() {
        sim.submit(&name.to_string(), 9, &[FOR_EVER], job.clone());
    }
    sim.start_negotiator();
    let ledger = sim.ledger();
    for (name, (job, nodes)) in jobs.iter().enumerate() {
        let cohort = ledger.cohorts.get(&sim.customer(&name.to_string())).unwrap();
        let fits = cohort.waiting().unwrap().fits.as_ref().unwrap();
        let fitting = ledger.hosts.iter().filter(|(id, _)| fits.on(*id).is_some());
        assert_eq!(Vec::from_iter(fitting.map(|(_, it)| it.name.as_str())), *nodes, "{job}");
    }
}

#[test]
fn the_highest_rank_fills_first_whatever_the_placement() {
    for placement in ["Spread", "Pack"] {
        let speed = |cpus, speed| labelled(node(cpus), "speed", speed);
        let nodes =
            [("a", speed(8, "-1")), ("b", speed(2, "2.5")), ("c", node(2)), ("d", speed(1, "10"))];
        let mut sim = Sim::new(nodes, json!({"placement": placement}));
        sim.occupy("x", 6, json!({"rank": "real(Labels.speed)"}));
        assert_eq!(sim.places("x"), ["a", "b", "b", "c", "c", "d"]);
    }
}

#[test]
fn slots_are_spread_or_packed_as_the_pool_says() {
    for (spec, places) in [(json!({}), ["a", "b", "c"]), (json!({"placement": "Pack"}), ["a"; 3])] {
        let mut sim = Sim::new(["a", "b", "c"].map(|name| (name, node(4))), spec);
        sim.occupy("x", 3, json!({}));
        assert_eq!(sim.places("x"), places);
    }
}

#[test]
fn batches_share_slots_until_the_pool_reads_what_tells_them_apart() {
    let mut sim = one_node(2, json!({}));
    let project = |name: &str| json!({"attributes": {"Project": format!("{name:?}")}});
    sim.submit("first", 4, &[10], project("genome"));
    sim.submit("second", ENDLESS, &[10], project("climate"));
    sim.submit("third", ENDLESS, &[10], project("genome"));
    sim.wait(25);
    assert_eq!((sim.running("second"), sim.slots_made), (2, 2));
    sim.edit_pool(ruled_by(json!({"start": r#"Project == "genome""#})));
    sim.rests_at(["second", "third"], [0, 2]);
    assert_eq!((sim.batch("second").runs.len(), sim.stopped()), (2, 0));
}

#[test]
fn a_used_slot_takes_no_job_that_a_new_one_would_not() {
    type Change = fn(&mut Sim);
    let relabel: Change = |sim| sim.set_node("a", labelled(node(1), "rack", "r2"));
    let by_rack = json!({"concurrencyLimitsExpr": r#"Labels.rack == "r1" ? "open" : "shut""#});
    let cases: [(Value, Change); 8] = [
        (requiring(r#"Labels.rack == "r1""#), relabel),
        (json!({"nodeSelector": {"rack": "r1"}}), relabel),
        (by_rack, relabel),
        (requiring("OwnerMemory == 0"), |sim| {
            sim.set_tenant("a", Some(cores(0).with("memory", 1 << 30)));
        }),
        (requiring("(LoadAvg > 1) =!= true"), |sim| sim.set_owner_load("a", 2000)),
        (requiring("ClockMin == 8 * 60"), |_| {}),
        (json!({}), |sim| sim.edit_pool(ruled_by(json!({"start": "Cpus > 1"})))),
        (json!({}), |sim| sim.edit_pool(ruled_by(json!({"preempt": "Cpus == 1"})))),
    ];
    for (job, change) in cases {
        let spec = json!({"limits": {"shut": {"capacity": 0}}});
        let mut sim = Sim::new([("a", labelled(node(1), "rack", "r1"))], spec);
        sim.submit("x", ENDLESS, &[20], job.clone());
        sim.wait(55);
        change(&mut sim);
        sim.wait(30);
        assert_eq!(sim.batch("x").starts(), [1, 21, 41], "{job}");
        assert_eq!((sim.stopped(), sim.pods.len()), (0, 0), "{job}");
    }
}

#[test]
fn all_the_expressions_of_a_match_share_one_budget() {
    let doubling = (1..=10).map(|n| (format!("A{n}"), json!(format!("A{0} + A{0}", n - 1))));
    let attributes = Value::Object(doubling.chain([("A0".into(), json!("1"))]).collect());
    let job = |clauses| json!({"requirements": vec!["A10 > 0"; clauses].join(" && "), "attributes": attributes});
    let mut sim = one_node(2, json!({}));
    sim.occupy("modest", 1, job(2));
    sim.occupy("lavish", 1, job(4));
    assert_eq!(sim.all_running(["modest", "lavish"]), [1, 0]);
    assert!(sim.reason("lavish").ends_with("take over 10000 steps"), "{sim}");
}
