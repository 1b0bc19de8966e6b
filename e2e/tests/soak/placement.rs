//! Where Kondor's own daemons run.

use anyhow::{Result, ensure};
use kondor_e2e::{Component, Lab, Site, borrow, from_now};
use serde_json::{Value, json};

#[test]
fn the_daemons_keep_off_a_borrowed_node() -> Result<()> {
    let lab = Lab::exclusive()?;
    let site = Site::new(&lab)?;
    let pool = site.pool(json!({"nodeGroups": [site.own_group("host")]}))?;
    let [host] = site.workers(["host"], 2)?;
    host.kubectl("taint node NODE site-").run()?;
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
    patch(json!({"affinity": affinity})).run()?;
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
