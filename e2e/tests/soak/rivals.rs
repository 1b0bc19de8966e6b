//! A second schedd or negotiator, as when the pod of a lost node runs on beside its successor.

use anyhow::{Result, ensure};
use kondor_e2e::{Component, Journal, Lab, Pod, Pool, Spec};
use serde_json::json;

fn start_rival(lab: &Lab, daemon: Component) -> Result<Pod> {
    let first = lab.cluster.daemons(daemon)?.remove(0);
    lab.afterwards(lab.cluster.system("delete pod --ignore-not-found").arg(&lab.name));
    lab.cluster.system("create -f -").input(first.twin(&lab.name)).run()?;
    Ok(first)
}

fn await_log(lab: &Lab, pod: &str, flags: &str, words: &str) -> Result<String> {
    lab.eventually(&format!("{pod} logs {words:?}"), || {
        let log = lab.cluster.system("logs").arg(pod).words(flags).run()?;
        ensure!(log.contains(words), "it has:\n{log}");
        Ok(log)
    })
}

#[test]
fn a_second_schedd_waits_for_the_store() -> Result<()> {
    let lab = Lab::exclusive()?;
    start_rival(&lab, Component::Schedd)?;
    await_log(&lab, &lab.name, "", "another schedd has the store open")?;
    lab.bystander_completes()?;
    assert!(!await_log(&lab, &lab.name, "", "another schedd")?.contains("opened the store"));
    Ok(())
}

#[test]
fn a_second_negotiator_matches_only_once_the_first_has_stopped() -> Result<()> {
    let lab = Lab::exclusive()?;
    let pool = Pool::new(&lab, "default");
    pool.patch_for_now("limits", json!({"licence": {"capacity": 2}}))?;
    let first = start_rival(&lab, Component::Negotiator)?;
    await_log(&lab, &lab.name, "", "starting")?;
    lab.bystander_completes()?;
    assert!(!await_log(&lab, &lab.name, "", "starting")?.contains("leading"));

    first.signal("SIGSTOP").run()?;
    let volume = lab.volume("shared")?;
    let journal = Journal::on(&volume)?;
    let spec = Spec::script_with(&volume, "mark start; gate finish; mark end");
    let batch = lab.submit("work", &spec.count(6).holding("licence", 1))?;
    await_log(&lab, &lab.name, "", "leading")?;
    first.signal("SIGCONT").run()?;
    await_log(&lab, first.name(), "--previous", "stepping down")?;
    batch.runs(2)?;
    volume.open("finish")?;
    batch.completes()?;
    assert_eq!(journal.most_at_once()?, 2);
    batch.ran_once_each(6)
}
