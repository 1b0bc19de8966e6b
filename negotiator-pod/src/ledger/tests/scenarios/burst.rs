//! Nodes are asked for only for jobs that they could run.

use super::*;

fn cloud() -> Sim {
    let cloud = json!({
        "burst": {"after": "5s", "maxSlots": 100},
        "attributes": {"Site": "\"cloud\"", "IsBig": "Memory > 100000", "IsFast": "IsBig"},
        "policy": {"start": r#"TARGET.Owner != "bob""#},
    });
    Sim::new([], json!({"nodeGroups": [group("cloud", cloud)]}))
}

fn is_asked_for(sim: &mut Sim, job: &Value) -> bool {
    let name = sim.batches().count().to_string();
    sim.submit(&name, 1, &[FOR_EVER], job.clone());
    sim.wait(6);
    sim.placeholders.values().any(|it| it.customer == sim.customer(&name))
}

#[test]
fn a_group_that_has_had_no_node_is_judged_by_what_is_known_of_it() {
    let mut sim = cloud();
    let roomy = json!({"requirements": "Roomy", "attributes": {"Roomy": "TARGET.Disk > 1000"}});
    for (job, is_asked) in [
        (json!({}), true),
        (requiring(r#"Site == "cloud" && IsBurst && Labels.kind == "cloud""#), true),
        (requiring(r#"Site == "campus""#), false),
        (requiring("!IsBurst"), false),
        (requiring("false"), false),
        (requiring("HasScratchSSD"), false),
        (requiring(r#"Labels.zone == "east""#), false),
        (
            json!({"requirements": r#"Labels.zone == "east""#, "nodeSelector": {"zone": "east"}}),
            true,
        ),
        (by("bob"), false),
        (requiring(r#"Memory > 100000 && Arch == "aarch64""#), true),
        (requiring(r#"Memory > 100000 && Site == "campus""#), false),
        (requiring("IsFast"), true),
        (roomy, true),
    ] {
        assert_eq!(is_asked_for(&mut sim, &job), is_asked, "{job}");
    }
    assert_eq!(sim.notes("0", "Burst"), ["group cloud is asked for room for 1 job"]);
    let refusal = "group cloud is not asked for nodes: they would be ruled out as not meeting the \
                   requirement !IsBurst";
    assert_eq!(sim.notes("3", "Burst"), [refusal]);
}

#[test]
fn later_nodes_are_taken_to_be_like_the_last() {
    let mut sim = cloud();
    sim.set_node("c", labelled(node_of("cloud", 4), "zone", "east"));
    sim.delete_node("c");
    for (job, is_asked) in [
        (requiring(r#"Labels.zone == "east" && Memory > 60000"#), true),
        (requiring("Memory > 100000"), false),
        (requiring("IsFast"), false),
        (sized(16, requiring("Cpus >= 16")), true),
    ] {
        assert_eq!(is_asked_for(&mut sim, &job), is_asked, "{job}");
    }
}

#[test]
fn no_node_is_kept_for_a_job_that_its_ceiling_would_keep_off_it() {
    let cloud = group("cloud", json!({"burst": {"after": "5s", "maxSlots": 100}}));
    let shares = json!({"namespaces": [{"name": "lab", "ceiling": "25%"}]});
    let mut sim = Sim::new([], json!({"nodeGroups": [cloud], "fairShare": shares}));
    assert!(is_asked_for(&mut sim, &sized(4, json!({}))));
    sim.set_node("c", node_of("cloud", 8));
    assert_eq!(sim.placeholders.len(), 0, "{sim}");
    sim.delete_node("c");
    assert!(is_asked_for(&mut sim, &sized(2, json!({}))));
    assert_eq!(sim.placeholders.len(), 1, "{sim}");
}

#[test]
fn no_node_is_asked_for_on_units_that_another_job_is_gathering() {
    let cloud = group("cloud", json!({"burst": {"after": "5s", "maxSlots": 100}}));
    let groups = [cloud, group("own", json!({}))];
    let spec = json!({"nodeGroups": groups, "limits": {"db": {"capacity": 4}}});
    let mut sim = Sim::new([("a", node_of("own", 8))], spec);
    sim.submit("small", ENDLESS, &[300, 30, 30, 30], json!({"concurrencyLimits": {"db": 1}}));
    sim.wait(15);
    sim.submit("large", 1, &[20], json!({"namespace": "shop", "concurrencyLimits": {"db": 4}}));
    sim.wait(60);
    assert_eq!((sim.running("small"), sim.placeholders.len()), (1, 0), "{sim}");
}
