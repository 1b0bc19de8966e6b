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

#[test]
fn what_a_node_did_while_it_was_cut_off_does_not_count() -> Result<()> {
    // On the far node, job 0 fails once it has been written off, and job 1 never ends.
    const SCRIPT: &str = r#"
        mark start; echo "$KONDOR_NODE"
        case $KONDOR_NODE-$KONDOR_INDEX in
          *-far-0) gate fail; mark failed; exit 7 ;;
          *-far-1) gate never ;;
          *) gate finish ;;
        esac"#;
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let pool = site.pool(json!({"nodeGroups": [site.own_group("far"), site.own_group("near")]}))?;
    let [far, near] = site.workers(["far", "near"], 2)?;
    far.invite()?;
    let batch = lab.submit("work", &site.script(SCRIPT).count(2).by_invitation())?;
    site.journal.await_on(&far, "start", 2)?;
    near.invite()?;

    far.command("cut").run()?;
    site.journal.await_on(&near, "start", 2)?;
    site.volume.open("fail")?;
    site.journal.await_on(&far, "failed", 1)?;

    far.command("heal").run()?;
    assert_eq!(pool.await_state(&far, "Open")?.slots, 0);
    far.await_no_job_process()?;
    site.volume.open("finish")?;
    assert_eq!(batch.starts()?, [2, 2]);
    assert_eq!(batch.outputs()?, [&*near.name; 2]);
    Ok(())
}
