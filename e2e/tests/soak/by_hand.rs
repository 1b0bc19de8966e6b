//! `kubectl kondor lend`, `reclaim` and `status`.

use anyhow::Result;
use kondor_e2e::{Lab, POLITE, Site, from_now};
use serde_json::{Value, json};

#[test]
fn a_node_is_lent_and_taken_back() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let limits = json!({"Licence": {"capacity": 1}});
    let pool = site.pool(json!({"nodeGroups": [site.own_group("own")], "limits": limits}))?;
    let [spare] = site.workers(["spare"], 2)?;
    let lend = |term: &str| pool.kondor("lend").arg(&spare.name).words(term);
    let batch = lab.submit("work", &site.script(POLITE).count(2).holding("licence", 1))?;
    lend("--for soon").fails_with("soon")?;
    pool.kondor("lend absent --for 1h").fails_with("absent")?;

    lend("--for 1h").run()?;
    site.journal.await_on(&spare, "start", 1)?;
    pool.await_usage("licence", 1)?;
    let text = pool.kondor("status").run()?;
    assert!([&spare.name, "lent", "licence"].iter().all(|it| text.contains(it)), "{text}");
    let status: Value = pool.kondor("status -o json").json()?;
    assert!(status.to_string().contains(&spare.name), "{status}");

    spare.kondor("reclaim NODE --now --wait").run()?;
    spare.await_no_job_process()?;
    batch.runs(0)?;
    spare.await_label("kondor.dev/pool", None)?;

    // A later loan wins over the reclaim.
    lend(&format!("--until {}", from_now(3600))).run()?;
    site.journal.await_on(&spare, "start", 2)?;
    spare.kondor("reclaim NODE --peaceful").run()?;
    pool.await_state(&spare, "Retiring")?;
    site.volume.open("finish")?;
    spare.await_label("kondor.dev/pool", None)?;
    batch.until("has finished one job", |status| (status.succeeded, status.idle) == (1, 1))?;
    assert_eq!(site.journal.marks("start")?.len(), 2);
    Ok(())
}
