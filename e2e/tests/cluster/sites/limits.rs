//! Concurrency limits.

use anyhow::Result;
use kondor_e2e::{Lab, POLITE, Site};
use serde_json::json;

#[test]
fn four_of_a_hundred_jobs_fill_a_limit_across_a_crash_and_two_access_points() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let limits = json!({"bandwidth": {"capacity": 100}});
    let pool = site.pool(json!({"nodeGroups": [site.own_group("own")], "limits": limits}))?;
    let annex = lab.annex(&format!("{}-annex", lab.name))?;
    annex.access_point(json!({"pool": pool.name}))?;
    site.workers(["own"], 8)?;
    let script = "mark start; gate go; [ -e /shared/hurry ] || sleep 1; mark end";
    let spec = site.script(script).holding("bandwidth", 25);
    let hundred = lab.submit("hundred", &spec.clone().count(100))?;
    // None can end, so these four run together.
    site.journal.await_mark("start", 4)?;
    let rival = lab.submit("rival", &spec.count(20).with(json!({"accessPoint": annex.name})))?;
    rival.until("waits", |status| status.is("Waiting") && !status.is("Blocked"))?;

    // One crash while the holders stand still, and one while their slots go from job to job.
    pool.restart_negotiator("SIGKILL")?;
    hundred.is_explained("LimitReached", &["slots hold 100"])?;
    assert_eq!(site.journal.marks("start")?.len(), 4);
    site.volume.open("go")?;
    pool.restart_negotiator("SIGKILL")?;
    rival.until("gets a part", |status| status.succeeded > 0)?;
    site.volume.open("hurry")?;

    assert_eq!((hundred.starts()?, rival.starts()?), (vec![1; 100], vec![1; 20]));
    assert_eq!((site.journal.marks("end")?.len(), site.journal.most_at_once()?), (120, 4));
    pool.await_usage("bandwidth", 0)
}

#[test]
fn a_limit_counts_weights_and_ignores_case() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let capacity = |units: u32| json!({"NetworkBandwidth": {"capacity": units}});
    let pool =
        site.pool(json!({"nodeGroups": [site.own_group("own")], "limits": capacity(100)}))?;
    site.workers(["own"], 2)?;
    let census = lab.slot_census()?;
    let heavy =
        lab.submit("heavy", &site.script(POLITE).count(3).holding("networkbandwidth", 40))?;
    site.journal.await_mark("start", 2)?;
    let light =
        lab.submit("light", &site.script(POLITE).count(2).holding("NETWORKBANDWIDTH", 20))?;
    site.journal.await_mark("start", 3)?;
    pool.await_usage("networkbandwidth", 100)?;

    let vast = lab.submit("vast", &site.script("true").holding("NetworkBandwidth", 101))?;
    vast.is_blocked("LimitTooSmall", "101")?;
    vast.delete()?;
    lab.submit("undeclared", &site.script("true").holding("other", 1_000_000))?.completes()?;
    assert_eq!(census.finish()?, 4);
    for (batch, running) in [(&heavy, 2), (&light, 1)] {
        let status = batch.runs(running)?;
        assert!(status.idle == 1 && !status.is("Blocked"), "{status:?}");
    }

    pool.patch(json!({"limits": capacity(160)}))?;
    site.journal.await_mark("start", 5)?;
    site.volume.open("finish")?;
    assert_eq!((heavy.starts()?, light.starts()?), (vec![1; 3], vec![1; 2]));
    pool.await_usage("networkbandwidth", 0)
}
