//! A node that fails every job at once would otherwise drain the queue.

use anyhow::Result;
use kondor_e2e::{Lab, Site};
use serde_json::json;

const JOBS: u32 = 40;

#[test]
fn a_node_is_set_aside_for_its_own_faults_but_not_for_a_jobs() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let pool =
        site.pool(json!({"nodeGroups": [site.own_group("sound"), site.own_group("broken")]}))?;
    let [sound, broken] = site.workers(["sound", "broken"], 2)?;
    pool.await_nodes(2)?;
    // Each node has room for one slot, and neither begins before the other.
    let submit = |name, script: &str| -> Result<_> {
        let script = format!("mark {name}; gate {name}; {script}");
        let batch = lab.submit(name, &site.script(&script).count(JOBS).request("cpu", "1"))?;
        site.journal.await_mark(name, 2)?;
        site.volume.open(name)?;
        Ok(batch)
    };

    assert_eq!(submit("hopeless", "exit 1")?.fails_with("exited with code 1")?.failed, JOBS);
    let machines = pool.machines()?;
    assert!(machines.len() == 2 && machines.iter().all(|it| it.state == "Open"), "{machines:?}");

    let batch = submit("work", "case $KONDOR_NODE in *-broken) exit 1 ;; esac; sleep 0.1")?;
    let machine = pool.await_state(&broken, "SetAside")?;
    assert!(machine.reason.is_some() && machine.next_change.is_some(), "{machine:?}");
    assert_eq!(batch.completes()?.succeeded, JOBS);
    let jobs = batch.jobs()?;
    assert!(jobs.iter().all(|job| job.node.as_ref() == Some(&sound.name)), "{jobs:?}");
    pool.until("names the node", |it| {
        it.troubled_nodes.iter().any(|it| it["name"] == broken.name)
    })?;
    Ok(())
}
