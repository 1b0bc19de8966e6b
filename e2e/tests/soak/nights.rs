use std::time::Duration;

use anyhow::Result;
use kondor_e2e::{Lab, Site, borrow, from_now, secs, sleep_until};
use serde_json::json;

const NIGHTS: i64 = 5;
const NIGHT: i64 = 30;
const DAY: i64 = 15;
const JOBS: u32 = 20_000;

#[test]
fn night_after_night_no_job_is_lost_and_none_runs_by_day() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let [own, lent1, lent2] = site.workers(["own", "physics1", "physics2"], 4)?;
    let first = from_now(20);
    let starts = (0..NIGHTS).map(|night| first + secs(night * (NIGHT + DAY)));
    let nights: Vec<_> = starts.map(|start| start..start + secs(NIGHT)).collect();
    let mut group = site.group("physics", borrow(first, first, "3s"));
    group["borrow"]["windows"] =
        nights.iter().map(|it| json!({"start": it.start, "end": it.end})).collect();
    let limits = json!({"licence": {"capacity": 7}});
    let pool =
        site.pool(json!({"nodeGroups": [group, site.own_group("own")], "limits": limits}))?;
    let script = "trap 'exit 0' TERM; mark start; [ -e /shared/hurry ] || sleep 0.3; note done";
    let spec = site.script(script).count(JOBS).request("cpu", "1").holding("licence", 1);
    let batch = lab.submit("work", &spec)?;

    for night in &nights {
        sleep_until(night.end + secs(1));
        lent1.has_no_job_process()?;
        lent2.has_no_job_process()?;
    }
    pool.await_usage("licence", 3)?;
    site.volume.open("hurry")?;
    batch.within(Duration::from_secs(600)).completes()?;

    let mut done = site.volume.noted("done")?;
    done.dedup();
    assert!(done.iter().copied().eq(0..JOBS), "{} of {JOBS} jobs ran to their end", done.len());
    let mut borrowed = site.journal.marks("start")?;
    borrowed.retain(|mark| mark.node != own.name);
    for night in &nights {
        let before = borrowed.len();
        borrowed.retain(|mark| !night.contains(&mark.at));
        assert!(borrowed.len() < before, "no job started on a lent node in {night:?}");
    }
    assert!(borrowed.is_empty(), "these started by day: {borrowed:?}");
    Ok(())
}
