//! Asking an autoscaler for nodes.

use anyhow::{Result, ensure};
use kondor_e2e::{
    Autoscaler, Component,
    Decision::{Added, Removed, Spared},
    Lab, POLITE, Pod, Site,
};
use serde_json::json;

#[test]
fn waiting_jobs_bring_one_node_which_goes_when_they_are_done() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let capacity = |units: u32| json!({"licence": {"capacity": units}});
    let cloud = site.group("cloud", json!({"burst": {"after": "2s", "maxSlots": 3}}));
    let pool =
        site.pool(json!({"nodeGroups": [cloud, site.own_group("own")], "limits": capacity(2)}))?;
    // It has room for one of the jobs, and a cloud node for three.
    let [own] = site.workers(["own"], 2)?;
    pool.await_nodes(1)?;
    lab.quota(json!({"pods": "3"}))?;
    let spec = site.script(POLITE).count(6).request("cpu", "1").holding("licence", 1);
    let batch = lab.submit("work", &spec)?;
    site.journal.await_on(&own, "start", 1)?;
    let await_placeholders = |count: usize| {
        lab.eventually(&format!("{count} placeholders are Unschedulable"), || {
            let pods = pool.placeholders()?;
            ensure!(
                pods.len() == count && pods.iter().all(Pod::is_unschedulable),
                "there are {pods:?}"
            );
            Ok(())
        })
    };

    // The limit bounds them first, then the quota, and then maxSlots.
    await_placeholders(1)?;
    pool.patch(json!({"limits": capacity(10)}))?;
    await_placeholders(2)?;
    lab.kubectl("delete resourcequota quota").run()?;
    await_placeholders(3)?;
    pool.await_group("cloud", "counts them", |group| group.placeholders == 3)?;
    let demand = r#"kondor_negotiator_burst_demand_slots{group="cloud"}"#;
    assert_eq!(lab.cluster.metric(&pool.daemon(Component::Negotiator)?, demand)?, 3.0);

    let mut autoscaler = Autoscaler::start(&site, "cloud", 4);
    let await_decisions = |count: usize| {
        lab.eventually(&format!("the autoscaler has made {count} decisions"), || {
            let decisions = autoscaler.decisions();
            ensure!(decisions.len() >= count, "it has made {decisions:?}");
            Ok(decisions)
        })
    };
    site.journal.await_mark("start", 4)?;
    await_placeholders(0)?;
    assert_eq!(await_decisions(2)?, [Added, Spared]);

    site.volume.open("finish")?;
    assert_eq!(batch.starts()?, [1; 6]);
    assert_eq!(await_decisions(3)?, [Added, Spared, Removed]);
    pool.await_group("cloud", "is empty", |it| (it.nodes, it.slots, it.placeholders) == (0, 0, 0))?;
    autoscaler.stop()
}
