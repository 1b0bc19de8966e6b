//! Whose turn it is.

use anyhow::Result;
use kondor_e2e::{Lab, Site, Spec, repository};
use serde_json::json;

/// Beside the startd, four jobs of one core fit.
const CORES: u32 = 5;
const ENDLESS: u32 = 100_000;

#[test]
fn shares_move_to_their_weights_with_no_job_killed_and_outlive_the_negotiator() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let pool = site.pool(json!({"nodeGroups": [site.own_group("own")]}))?;
    let example = repository().join("examples/shared-pool.yaml");
    lab.kubectl("patch kpool --type merge --patch-file").arg(example).arg(&pool.name).run()?;
    let (physics, biology) = (lab.annex("physics")?, lab.annex("biology")?);
    site.workers(["own"], CORES)?;
    let stream = site.admit(Spec::script("sleep 2")).count(ENDLESS).request("cpu", "1");
    let holds = |namespace, cores: f64| {
        pool.await_share(namespace, &format!("holds {cores} cores"), |it| it.held_cores == cores)
    };

    let first = biology.submit("first", &stream)?;
    first.until("fills the node", |status| status.running == 4 && status.succeeded >= 4)?;
    let second = physics.submit("second", &stream)?;
    second.until("gets its part", |status| status.running == 3 && status.succeeded >= 6)?;
    assert_eq!((holds("physics", 3.0)?.weight, holds("biology", 1.0)?.weight), (3.0, 1.0));
    let table = pool.kondor("userprio").run()?;
    assert!(["physics", "biology", "(all)"].iter().all(|it| table.contains(it)), "{table}");

    // Jobs start in order, so one that was stopped would be among the first.
    first.patch(json!({"maxJobsRunning": 0})).run()?;
    let ended = first.runs(0)?.succeeded;
    let jobs = first.jobs_where(&format!("--limit {}", ended + 1))?;
    assert!(jobs.iter().all(|job| job.starts == u32::from(job.index < ended)), "{jobs:?}");
    holds("physics", 4.0)?;
    let before = holds("biology", 0.0)?.usage_cores;

    pool.restart_negotiator("SIGTERM")?;
    holds("physics", 4.0)?;
    let after = holds("biology", 0.0)?.usage_cores;
    assert!(after > before / 2.0 && after <= before, "its usage of {before} became {after}");
    Ok(())
}

#[test]
fn a_whole_node_job_gets_its_turn_behind_a_stream_of_small_ones() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    site.pool(json!({"nodeGroups": [site.own_group("own")]}))?;
    site.workers(["own"], CORES)?;
    // The lengths differ, so the node is never empty by chance.
    let small = site.script("mark start; sleep $((1 + KONDOR_INDEX % 3)); mark end");
    lab.submit("stream", &small.count(ENDLESS).request("cpu", "1"))?.runs(4)?;

    let large = lab.submit("large", &site.script("mark large; gate finish").request("cpu", "4"))?;
    site.journal.await_mark("large", 1)?;
    let started = site.journal.marks("start")?.len();
    assert_eq!(site.journal.marks("end")?.len(), started, "a small job was killed, or still runs");

    site.volume.open("finish")?;
    assert_eq!(large.starts()?, [1]);
    site.journal.await_mark("start", started + 1).map(drop)
}
