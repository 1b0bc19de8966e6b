//! Making room for a job that needs several slots' worth. Four cores of each node can be had.

use anyhow::Result;
use kondor_e2e::{Lab, POLITE, Site, secs};
use serde_json::json;

#[test]
fn just_enough_small_jobs_are_preempted_once_they_have_had_their_time() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let preemption = json!({"enabled": true, "guaranteedRuntime": "20s"});
    site.pool(json!({"nodeGroups": [site.own_group("own")], "preemption": preemption}))?;
    site.workers(["own"], 5)?;
    let small = lab.submit("small", &site.script(POLITE).count(4).request("cpu", "1"))?;
    site.journal.await_mark("start", 4)?;
    let starts = site.journal.marks("start")?;

    let large = lab.submit("large", &site.script("true").request("cpu", "3"))?;
    assert_eq!(large.starts()?, [1]);
    for term in site.journal.marks("term")? {
        let start = starts.iter().find(|it| it.index == term.index).unwrap();
        // A job makes its mark a moment after it has been started.
        assert!(term.at > start.at + secs(18), "{start:?} was followed by {term:?}");
    }

    site.volume.open("finish")?;
    let mut starts = small.starts()?;
    starts.sort_unstable();
    assert_eq!(starts, [1, 2, 2, 2]);
    assert_eq!(site.journal.marks("term")?.len(), 3);
    Ok(())
}

#[test]
fn a_drain_is_backfilled_only_with_jobs_that_end_in_time() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    site.pool(json!({"nodeGroups": [site.own_group("own")]}))?;
    let [own] = site.workers(["own"], 5)?;
    let taking = |time: &str, script: &str| {
        site.script(script).request("cpu", "1").job(json!({"expectedRuntime": time}))
    };
    let long = lab.submit("long", &taking("10m", POLITE))?;
    site.journal.await_mark("start", 1)?;
    let large = lab.submit("large", &site.script("mark large").request("cpu", "4"))?;
    large.waits("Draining", &own.name)?;

    let short = lab.submit("short", &taking("5s", "sleep 1").count(9))?;
    let tardy = lab.submit("tardy", &taking("1h", "mark tardy"))?;
    assert_eq!(short.starts()?, [1; 9]);
    large.is_explained("Draining", &["Drain:"])?;

    site.volume.open("finish")?;
    assert_eq!([long.starts()?, large.starts()?, tardy.starts()?], [[1]; 3]);
    assert!(site.journal.await_mark("large", 1)?.at < site.journal.await_mark("tardy", 1)?.at);
    Ok(())
}
