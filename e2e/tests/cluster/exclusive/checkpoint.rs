//! The example of a job that outlives its node's loan, run as it is written.

use anyhow::{Result, ensure};
use kondor_e2e::{Desk, Lab, Pool, borrow, from_now};
use serde_json::json;

#[test]
fn a_job_is_vacated_from_a_borrowed_node_and_goes_on_elsewhere() -> Result<()> {
    let lab = Lab::exclusive()?;
    let pool = Pool::new(&lab, "default");
    let only = |node: &str| json!({"matchLabels": {"kubernetes.io/hostname": node}});
    let mut lent = borrow(from_now(-60), from_now(3600), "5s");
    (lent["name"], lent["selector"]) = (json!("physics"), only("node2"));
    let own = json!({"name": "own", "selector": only("node1")});
    pool.patch_for_now("nodeGroups", json!([lent, own]))?;
    pool.await_group("physics", "is open", |it| it.nodes == 1)?;
    // The pool's own node would be taken first.
    lab.foreign_pod("busy", "node1", "7", json!({}))?;

    let desk = Desk::new(&lab)?;
    let mut run = desk.example("checkpoint")?.spawn()?;
    let batch = lab.batch("long");
    lab.eventually("the job has begun", || {
        let log = batch.logs(0).run()?;
        ensure!(log == "from step 0 on node2\n", "it has printed {log:?}");
        Ok(())
    })?;
    pool.set_window(from_now(-60), from_now(7))?;
    lab.kubectl("delete pod busy").run()?;

    while run.line()?.is_some() {}
    assert_eq!(desk.read("checkpoint/results/0/sum.txt")?, "820\n");
    assert_eq!(batch.starts()?, [2]);
    let log = batch.logs(0).run()?;
    assert!(log.ends_with(" on node1\n") && !log.contains("step 0 "), "{log}");
    Ok(())
}
