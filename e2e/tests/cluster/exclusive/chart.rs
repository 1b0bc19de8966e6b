//! Upgrading the release.

use anyhow::{Result, ensure};
use kondor_e2e::{Component, Lab, Spec};
use serde_json::{Value, json};

/// A new log level replaces every daemon's pods, as a new image would.
fn upgrade(lab: &Lab, log_level: &str, operators: usize) -> Result<()> {
    let values = format!("--set logLevel={log_level},operator.replicas={operators}");
    lab.cluster.install().words(&values).run()?;
    await_log_level(lab, log_level)
}

fn await_log_level(lab: &Lab, log_level: &str) -> Result<()> {
    let setting = json!({"name": "KONDOR_LOG", "value": log_level});
    for daemon in Component::ALL {
        lab.eventually(&format!("{daemon:?} logs at {log_level}"), || {
            for pod in lab.cluster.daemons(daemon)? {
                let env = &pod.0["spec"]["containers"][0]["env"];
                ensure!(env.as_array().is_some_and(|it| it.contains(&setting)), "{pod:?}: {env}");
            }
            Ok(())
        })?;
    }
    lab.cluster.await_health()
}

#[test]
fn an_upgrade_updates_the_crds_and_neither_it_nor_a_rollback_interrupts_a_job() -> Result<()> {
    let lab = Lab::exclusive()?;
    let volume = lab.volume("shared")?;
    let batch = lab.submit("work", &Spec::script_with(&volume, "note started; gate finish"))?;
    volume.await_notes("started", 1)?;

    // As an older release would have it: without today's columns.
    let field = "/spec/versions/0/additionalPrinterColumns";
    let crd = |verb: &str| lab.kubectl(verb).words("crd accesspoints.kondor.dev");
    let removal = json!([{"op": "remove", "path": field}]);
    crd("patch").words("--type json -p").arg(removal.to_string()).run()?;
    lab.afterwards(lab.cluster.install());
    upgrade(&lab, "debug", 2)?;
    let upgraded: Value = crd("get").words("-o json").json()?;
    assert!(upgraded.pointer(field).is_some(), "the upgrade left the old CRD");
    let managers = "--show-managed-fields -o jsonpath={.metadata.managedFields[*].manager}";
    let managers = crd("get").words(managers).run()?;
    assert!(!managers.contains("kondor"), "a later install would conflict with {managers}");

    let mut leaders = Vec::new();
    for pod in lab.cluster.daemons(Component::Operator)? {
        leaders.push(lab.cluster.scrape(&pod, "/metrics")?.contains("\nkondor_operator_leader 1"));
    }
    assert!(matches!(leaders[..], [true, false] | [false, true]), "the leaders are {leaders:?}");

    lab.cluster.helm("rollback kondor --force-conflicts --wait").run()?;
    await_log_level(&lab, "info")?;
    volume.open("finish")?;
    batch.completes()?;
    assert_eq!(volume.noted("started")?, [0]);
    Ok(())
}
