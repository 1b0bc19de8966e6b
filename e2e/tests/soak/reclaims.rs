use anyhow::Result;
use kondor_e2e::{Lab, POLITE, Site, borrow, from_now};
use serde_json::json;

#[test]
fn a_reclaim_wins_over_an_open_window_until_it_is_cancelled() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let window = borrow(from_now(-60), from_now(3600), "3s");
    let pool = site.pool(json!({"nodeGroups": [site.group("physics", window)]}))?;
    let [node] = site.workers(["physics"], 2)?;
    let batch = lab.submit("work", &site.script(POLITE))?;
    pool.kondor("reclaim --group chemistry").fails_with("chemistry")?;

    for (round, whom) in
        (1..).zip([format!("--group physics --pool {}", pool.name), node.name.clone()])
    {
        site.journal.await_mark("start", round)?;
        lab.cluster.kondor("reclaim --wait").words(&whom).run()?;
        node.has_no_job_process()?;
        assert_eq!(site.journal.marks("term")?.len(), round);
        pool.await_state(&node, "Reclaimed")?;
        batch.is_blocked("NoMatchingNode", "1 not lent at present")?;
        lab.cluster.kondor("reclaim --cancel").words(&whom).run()?;
    }
    site.volume.open("finish")?;
    assert_eq!(batch.starts()?, [3]);
    Ok(())
}
