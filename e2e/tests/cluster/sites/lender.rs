//! What the owner of a borrowed node can count on, besides its closing time.

use anyhow::{Result, ensure};
use kondor_e2e::{BUSYBOX, Component, Lab, POLITE, Site, borrow, from_now};
use serde_json::{Value, json};

fn open_window() -> Value {
    borrow(from_now(-60), from_now(3600), "2m")
}

#[test]
fn a_lenders_pod_displaces_a_slot_whether_or_not_it_may_preempt() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    site.pool(json!({"nodeGroups": [site.group("lent", open_window())]}))?;
    let [lent] = site.workers(["lent"], 2)?;
    let meek = json!({"value": 0, "preemptionPolicy": "Never"});
    lab.apply_global("scheduling.k8s.io/v1/PriorityClass", meek)?;
    let batch = lab.submit("work", &site.script(POLITE).request("cpu", "1"))?;

    for (round, class) in (1..).zip([None, Some(&lab.name)]) {
        site.journal.await_mark("start", round)?;
        let container = json!({
            "name": "main", "image": BUSYBOX, "command": ["sleep", "3600"],
            "resources": {"requests": {"cpu": "1500m"}},
        });
        let spec = json!({
            "nodeSelector": {"kubernetes.io/hostname": lent.name}, "tolerations": site.tolerations(),
            "priorityClassName": class, "terminationGracePeriodSeconds": 0, "containers": [container],
        });
        lab.apply("v1/Pod", "lender", json!({"spec": spec}))?;
        lab.kubectl("wait --for=condition=Ready pod/lender --timeout=80s").run()?;
        assert_eq!(site.journal.marks("term")?.len(), round, "with the class {class:?}");
        lent.has_no_job_process()?;
        lab.kubectl("delete pod lender").run()?;
    }
    site.volume.open("finish")?;
    assert_eq!(batch.starts()?, [3]);
    Ok(())
}

#[test]
fn the_daemons_keep_off_a_borrowed_node() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let pool = site.pool(json!({"nodeGroups": [site.own_group("host")]}))?;
    let [host] = site.workers(["host"], 2)?;
    let schedd = format!("kondor-schedd-{}", lab.name);
    let negotiator = format!("kondor-negotiator-{}", lab.name);
    let patch = |fields: Value| {
        let patch = json!({"spec": {"template": {"spec": fields}}}).to_string();
        lab.cluster
            .system(&format!("patch deployment {schedd} {negotiator} --type merge -p"))
            .arg(patch)
    };
    let await_daemons = |on_host: bool| {
        lab.eventually(&format!("that the daemons are on the worker is {on_host}"), || {
            for daemon in [Component::Schedd, Component::Negotiator] {
                let pod = pool.daemon(daemon)?;
                ensure!((pod.node() == host.name) == on_host, "there is {pod:?}");
            }
            Ok(())
        })
    };
    // An admin's preference brings them here while the node is the Pool's own.
    let name = json!({"key": "metadata.name", "operator": "In", "values": [host.name]});
    let wish = json!([{"weight": 100, "preference": {"matchFields": [name]}}]);
    let affinity =
        json!({"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": wish}});
    pool.await_nodes(1)?;
    patch(json!({"affinity": affinity, "tolerations": site.tolerations()})).run()?;
    await_daemons(true)?;

    // It is closed, but is borrowed all the same.
    let later = borrow(from_now(3600), from_now(7200), "2m");
    pool.patch(json!({"nodeGroups": [site.group("host", later)]}))?;
    host.await_label("kondor.dev/transient", Some("borrowed"))?;
    await_daemons(false)?;
    host.await_no_pods()?;

    let affinity = pool.daemon(Component::Operator)?.0["spec"]["affinity"]["nodeAffinity"].take();
    let required = affinity["requiredDuringSchedulingIgnoredDuringExecution"].to_string();
    assert!(required.contains("kondor.dev/transient"), "the operator has {affinity}");
    Ok(())
}
