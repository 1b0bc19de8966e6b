//! The operator puts its workloads right.

use anyhow::{Result, ensure};
use kondor_e2e::Lab;
use serde_json::json;

const WORKLOADS: [&str; 3] = [
    "deployment/kondor-negotiator-default",
    "deployment/kondor-schedd-default",
    "daemonset/kondor-startd-default",
];
const SERVICES: [&str; 3] = [
    "service/kondor-negotiator-default",
    "service/kondor-schedd-default",
    "service/kondor-startd-default",
];

fn field(lab: &Lab, object: &str, path: &str) -> Result<String> {
    lab.cluster.system(&format!("get {object} -o jsonpath={{{path}}}")).run()
}

#[test]
fn edited_workloads_are_changed_back() -> Result<()> {
    let lab = Lab::exclusive()?;
    let patch = |object, spec| {
        let command = lab.cluster.system("patch --type merge").arg(object);
        command.arg("-p").arg(json!({"spec": spec}).to_string()).run()
    };
    // While this strategy stays, no other field can be applied.
    patch(WORKLOADS[0], json!({"strategy": {"type": "RollingUpdate"}}))?;
    patch(SERVICES[0], json!({"selector": {"stray": "key"}}))?;
    lab.eventually("the strategy and the selector are back", || {
        ensure!(field(&lab, WORKLOADS[0], ".spec.strategy.type")? == "Recreate");
        ensure!(field(&lab, SERVICES[0], ".spec.selector.stray")?.is_empty());
        Ok(())
    })?;
    for workload in WORKLOADS {
        lab.cluster.system(&format!("set image {workload} *=wrong:1")).run()?;
    }
    for workload in WORKLOADS {
        lab.eventually(&format!("{workload} has its image back"), || {
            let image = field(&lab, workload, ".spec.template.spec.containers[0].image")?;
            ensure!(image == lab.cluster.image(), "it has {image}");
            Ok(())
        })?;
    }
    lab.cluster.await_health()?;
    lab.bystander_completes()
}

#[test]
fn deleted_workloads_and_services_are_made_again() -> Result<()> {
    let lab = Lab::exclusive()?;
    let objects = [WORKLOADS, SERVICES].concat().join(" ");
    let uids = || field(&lab, &objects, ".items[*].metadata.uid");
    let before = uids()?;

    lab.cluster.system("delete --wait=false").words(&objects).run()?;
    lab.eventually("each has been made again", || {
        let now = uids()?;
        ensure!(
            now.split(' ').all(|uid| !before.contains(uid)),
            "they were {before} and are {now}"
        );
        Ok(())
    })?;
    lab.cluster.await_health()?;
    lab.bystander_completes()
}
