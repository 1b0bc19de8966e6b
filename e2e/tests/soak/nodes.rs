//! Which nodes get slots.

use anyhow::{Context, Result, ensure};
use kondor_e2e::{Component, Lab, Pool, Spec, borrow, from_now};
use serde_json::{Value, json};

fn print_node() -> Spec {
    Spec::script("echo $KONDOR_NODE")
}

fn set_node_groups(lab: &Lab, groups: Value) -> Result<()> {
    let patch = |groups: Value| {
        let patch = json!({"spec": {"nodeGroups": groups}});
        lab.kubectl("patch kpool default --type merge -p").arg(patch.to_string())
    };
    let before = lab.kubectl("get kpool default -o jsonpath={.spec.nodeGroups}").json()?;
    lab.afterwards(patch(before));
    patch(groups).run().map(drop)
}

#[test]
fn a_tainted_node_runs_only_the_jobs_that_tolerate_it() -> Result<()> {
    let lab = Lab::exclusive()?;
    let untaint = || lab.kubectl("taint node node2 reserved-");
    lab.afterwards(
        lab.kubectl("patch node node2 --type merge -p").arg(r#"{"spec": {"taints": null}}"#),
    );
    lab.kubectl("taint node node2 reserved=yes:NoSchedule").run()?;
    let tolerations = json!({"tolerations": [{"key": "reserved", "operator": "Exists"}]});

    let plain = lab.submit("plain", &print_node().on("node2"))?;
    let tolerant = lab.submit("tolerant", &print_node().on("node2").job(tolerations))?;
    assert_eq!(tolerant.outputs()?, ["node2"]);
    plain.is_blocked("NoMatchingNode", "1 untolerated taint reserved")?;

    untaint().run()?;
    assert_eq!(plain.outputs()?, ["node2"]);
    Ok(())
}

#[test]
fn a_group_can_let_a_cordoned_node_finish_its_job() -> Result<()> {
    let lab = Lab::exclusive()?;
    set_node_groups(&lab, json!([{"name": "all", "selector": {}, "onCordon": "Finish"}]))?;
    let volume = lab.volume("shared")?;
    let spec = Spec::script_with(&volume, "note started; gate finish").on("node2");
    let early = lab.submit("early", &spec)?;
    volume.await_notes("started", 1)?;

    lab.afterwards(lab.kubectl("uncordon node2"));
    lab.kubectl("cordon node2").run()?;
    let late = lab.submit("late", &print_node().on("node2"))?;
    late.is_blocked("NoMatchingNode", "1 cordoned")?;
    volume.open("finish")?;
    early.completes()?;
    early.ran_once_each(1)?;

    lab.kubectl("uncordon node2").run()?;
    assert_eq!(late.outputs()?, ["node2"]);
    Ok(())
}

#[test]
fn other_workloads_keep_the_cores_that_they_request() -> Result<()> {
    let lab = Lab::exclusive()?;
    let volume = lab.volume("shared")?;
    lab.foreign_pod("tenant", "node2", "6", json!({}))?;
    let census = lab.slot_census()?;

    // Beside the daemons, a node has room for two of these.
    let spec = Spec::script_with(&volume, r#"note "$KONDOR_NODE"; gate finish"#);
    let batch = lab.submit("work", &spec.count(3).request("cpu", "3"))?;
    volume.await_notes("node1", 2)?;
    batch.runs(2)?;
    assert_eq!(census.finish()?, 2);
    lab.eventually("the Pool counts the slots", || {
        let status = lab.cluster.pool_status()?;
        ensure!(status["claimedCpus"] == 6 && status["slots"] == 2, "its status is {status}");
        Ok(())
    })?;

    lab.kubectl("delete pod tenant").run()?;
    assert_eq!(volume.await_notes("node2", 1)?, [2]);
    volume.open("finish")?;
    batch.completes().map(drop)
}

#[test]
fn only_the_nodes_that_a_group_selects_are_members() -> Result<()> {
    let lab = Lab::exclusive()?;
    let group = |node: &str| {
        let selector = json!({"matchLabels": {"kubernetes.io/hostname": node}});
        json!({"name": node, "selector": selector})
    };
    set_node_groups(&lab, json!([group("node1")]))?;
    lab.cluster.await_pool_nodes(1)?;
    let batch = lab.submit("outside", &print_node().on("node2"))?;
    batch.is_blocked("NoMatchingNode", "0 of 1 nodes")?;
    lab.eventually("only node1 has a startd", || {
        let startds = lab.cluster.daemons(Component::Startd)?;
        ensure!(startds.iter().map(|pod| pod.node()).eq(["node1"]), "there are {startds:?}");
        Ok(())
    })?;

    set_node_groups(&lab, json!([group("node1"), group("node2")]))?;
    assert_eq!(batch.outputs()?, ["node2"]);
    Ok(())
}

#[test]
fn a_catch_all_group_after_a_borrowed_one_is_warned_of() -> Result<()> {
    let lab = Lab::exclusive()?;
    let mut physics = borrow(from_now(0), from_now(3600), "2m");
    physics["name"] = json!("physics");
    physics["selector"] = json!({"matchLabels": {"department": "physics"}});
    set_node_groups(&lab, json!([physics, {"name": "all", "selector": {}}]))?;
    Pool::new(&lab, "default").await_condition("CatchAllAfterBorrow", "physics")
}

#[test]
fn a_silent_startd_blocks_only_the_jobs_that_need_its_node() -> Result<()> {
    let lab = Lab::exclusive()?;
    let startds = lab.cluster.daemons(Component::Startd)?;
    let startd = startds.iter().find(|pod| pod.node() == "node2").context("node2 has no startd")?;
    lab.afterwards(startd.signal("SIGCONT"));
    startd.signal("SIGSTOP").run()?;
    lab.cluster.await_pool_nodes(1)?;

    let batch = lab.submit("stranded", &print_node().on("node2"))?;
    batch.is_blocked("StartdUnreachable", "node2")?;
    assert_eq!(lab.submit("free", &print_node())?.outputs()?, ["node1"]);

    startd.signal("SIGCONT").run()?;
    assert_eq!(batch.outputs()?, ["node2"]);
    Ok(())
}
