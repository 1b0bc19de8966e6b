//! Taking a node back with plain Kubernetes.

use anyhow::{Context, Result};
use kondor_e2e::{Lab, POLITE, Site};
use serde_json::json;

/// Each way to leave, and how to come back.
const WAYS: [(&str, &str); 5] = [
    ("label node NODE role-", "label node NODE role=own"),
    ("taint node NODE mine:NoSchedule", "taint node NODE mine-"),
    ("cordon NODE", "uncordon NODE"),
    ("drain NODE --ignore-daemonsets --delete-emptydir-data", "uncordon NODE"),
    (
        "taint node NODE karpenter.sh/disrupted:NoSchedule",
        "taint node NODE karpenter.sh/disrupted-",
    ),
];

/// One job, which holds all of a limit and has no retries, is chased between two nodes.
#[test]
fn each_way_to_leave_moves_the_job_and_its_limit() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let limits = json!({"licence": {"capacity": 10}});
    let pool = site.pool(json!({"nodeGroups": [site.own_group("own")], "limits": limits}))?;
    let workers = site.workers(["own1", "own2"], 2)?;
    let batch = lab.submit("work", &site.script(POLITE).holding("licence", 10))?;
    let host_of = |start| -> Result<_> {
        let node = site.journal.await_mark("start", start)?.node;
        workers.iter().find(|worker| worker.name == node).context(node)
    };

    for (start, (leave, come_back)) in (1..).zip(WAYS) {
        let host = host_of(start)?;
        host.kubectl(leave).run()?;
        assert_ne!(host_of(start + 1).context(leave)?.name, host.name, "after {leave}");
        assert_eq!(site.journal.marks("term")?.len(), start, "after {leave}");
        host.has_no_job_process().context(leave)?;
        host.kubectl(come_back).run()?;
    }
    let host = host_of(WAYS.len() + 1)?;
    host.kubectl("delete node NODE").run()?;
    assert_ne!(host_of(WAYS.len() + 2)?.name, host.name);
    host.await_no_job_process()?;
    pool.await_nodes(1)?;
    pool.await_usage("licence", 10)?;

    site.volume.open("finish")?;
    assert_eq!(batch.starts()?, [WAYS.len() as u32 + 2]);
    assert_eq!(site.journal.marks("end")?.len(), 1);
    Ok(())
}
