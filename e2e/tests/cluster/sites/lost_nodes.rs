//! Nodes that leave without a word.

use anyhow::Result;
use kondor_e2e::{Lab, POLITE, Site};
use serde_json::json;

#[test]
fn a_node_that_loses_power_gives_up_its_jobs_and_its_limit() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let limits = json!({"licence": {"capacity": 100}});
    let pool = site.pool(
        json!({"nodeGroups": [site.own_group("own")], "limits": limits, "nodeLostAfter": "1h"}),
    )?;
    let [doomed, survivor] = site.workers(["own1", "own2"], 2)?;
    doomed.invite()?;
    let batch =
        lab.submit("work", &site.script(POLITE).count(2).holding("licence", 50).by_invitation())?;
    site.journal.await_on(&doomed, "start", 2)?;
    survivor.invite()?;

    doomed.command("kill").run()?;
    // Suspicion alone requeues nothing.
    assert_eq!(pool.await_state(&doomed, "Silent")?.busy_slots, 2);
    pool.patch(json!({"nodeLostAfter": "20s"}))?;
    site.journal.await_on(&survivor, "start", 2)?;
    let is_lost = |it: &serde_json::Value| it["name"] == doomed.name && it["state"] == "Lost";
    pool.until("names the lost node", |status| status.troubled_nodes.iter().any(is_lost))?;

    doomed.kubectl("delete node NODE").run()?;
    doomed.boot().run()?;
    assert_eq!(pool.await_state(&doomed, "Open")?.slots, 0);
    pool.await_usage("licence", 100)?;
    let fresh = lab.submit("fresh", &site.script("true").on(&doomed.name))?;
    assert_eq!(fresh.starts()?, [1]);
    site.volume.open("finish")?;
    assert_eq!(batch.starts()?, [2, 2]);
    Ok(())
}
