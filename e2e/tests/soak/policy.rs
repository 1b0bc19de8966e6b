//! What a node group's policy does to a running job. Workers share a kernel, and so each other's
//! load: a label stands in for the owner.

use anyhow::{Result, ensure};
use kondor_e2e::{Lab, Site, secs};
use serde_json::json;

const SCRIPT: &str = "trap 'mark term; exit 0' TERM; mark start
                      until [ -e /shared/finish ]; do mark alive; sleep 0.2; done";

#[test]
fn a_job_is_suspended_continued_and_preempted() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let policy = json!({
        "suspend": r#"Labels.owner == "typing""#,
        "continue": r#"Labels.owner == "away" && time() - EnteredCurrentActivity > 6"#,
        "preempt": r#"Labels.owner == "working""#,
    });
    site.pool(json!({"nodeGroups": [site.group("desk", json!({"policy": policy}))]}))?;
    let [desk] = site.workers(["desk"], 2)?;
    let owner_is =
        |state| desk.kubectl(&format!("label node NODE --overwrite owner={state}")).run();
    let await_stopped = || {
        lab.eventually("the job's processes are stopped", || {
            let states = desk.job_processes()?;
            let is_stopped = states.lines().all(|it| it.ends_with("(stopped)"));
            ensure!(is_stopped && !states.is_empty(), "they are:\n{states}");
            Ok(())
        })
    };
    let batch = lab.submit("work", &site.script(SCRIPT))?;
    site.journal.await_mark("start", 1)?;

    owner_is("typing")?;
    await_stopped()?;
    let before = site.journal.marks("alive")?;
    owner_is("away")?;
    let resumed = site.journal.await_mark("alive", before.len() + 1)?.at;
    let pause = resumed.duration_since(before.last().unwrap().at);
    assert!(pause > secs(4), "it went on after {pause:#}, before `continue` was true");

    // A job that is stopped must still get to see its SIGTERM.
    owner_is("typing")?;
    await_stopped()?;
    owner_is("working")?;
    site.journal.await_mark("term", 1)?;
    batch.is_blocked("NoMatchingNode", "would preempt it")?;
    desk.await_no_job_process()?;

    owner_is("away")?;
    site.volume.open("finish")?;
    assert_eq!(batch.starts()?, [2]);
    lab.eventually("the node's ad has its load", || {
        let ad = desk.kondor("ad node NODE").run()?;
        let load = ad.lines().find_map(|line| line.strip_prefix("LoadAvg = ")?.parse().ok());
        ensure!(load.is_some_and(|cores: f64| cores > 0.0), "it is:\n{ad}");
        Ok(())
    })
}
