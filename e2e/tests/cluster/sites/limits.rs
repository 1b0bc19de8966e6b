//! Concurrency limits.

use anyhow::Result;
use kondor_e2e::{Lab, POLITE, Site};
use serde_json::json;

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
