//! Whose fault a silence is.

use anyhow::Result;
use kondor_e2e::{Component, Lab, POLITE, Site, borrow, from_now, script, secs, sleep_until};
use serde_json::json;

/// Twice `nodeLostAfter`.
const OUTAGE: i64 = 40;

#[test]
fn most_of_a_pool_can_be_lost_at_once() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    site.pool(
        json!({"nodeGroups": [site.own_group("own")], "limits": {"licence": {"capacity": 4}}}),
    )?;
    let doomed = site.workers(["own1", "own2", "own3", "own4"], 2)?;
    doomed.iter().try_for_each(|worker| worker.invite())?;
    let spec = site.script(POLITE).count(4).request("cpu", "1").holding("licence", 1);
    let batch = lab.submit("work", &spec.by_invitation())?;
    site.journal.await_mark("start", 4)?;
    let [survivor] = site.workers(["own5"], 8)?;
    survivor.invite()?;

    doomed.iter().try_for_each(|worker| worker.command("kill").run().map(drop))?;
    site.journal.await_on(&survivor, "start", 4)?;
    site.volume.open("finish")?;
    assert_eq!(batch.starts()?, [2; 4]);
    Ok(())
}

#[test]
fn a_silent_startd_requeues_nothing_even_while_no_lease_is_renewed() -> Result<()> {
    let lab = Lab::exclusive()?;
    let site = Site::new(&lab)?;
    let pool = site.pool(json!({"nodeGroups": [site.own_group("own")]}))?;
    let [own] = site.workers(["own"], 2)?;
    let batch = lab.submit("work", &site.script(POLITE))?;
    site.journal.await_mark("start", 1)?;
    let startd = pool.daemon(Component::Startd)?;
    startd.signal("SIGSTOP").run()?;
    pool.await_state(&own, "Silent")?;

    // The control host has a process table of its own.
    let api_server = |signal: &str| {
        let files = "$(grep -lx kube-apiserver /proc/[0-9]*/comm)";
        script("cluster")
            .words("on control sh -ec")
            .arg(format!("kill -{signal} $(echo {files} | cut -d/ -f3)"))
    };
    api_server("STOP").run()?;
    sleep_until(from_now(OUTAGE));
    api_server("CONT").run()?;

    lab.cluster.await_health()?;
    pool.await_state(&own, "Open")?;
    site.volume.open("finish")?;
    assert_eq!(batch.starts()?, [1]);
    Ok(())
}

#[test]
fn a_window_closes_with_the_operator_the_negotiator_and_the_schedd_down() -> Result<()> {
    let lab = Lab::exclusive()?;
    let site = Site::new(&lab)?;
    let close = from_now(75);
    let pool = site
        .pool(json!({"nodeGroups": [site.group("physics", borrow(from_now(-60), close, "5s"))]}))?;
    let [lent] = site.workers(["physics"], 2)?;
    let batch = lab.submit("work", &site.script(POLITE).request("cpu", "1"))?;
    site.journal.await_mark("start", 1)?;
    let before =
        pool.await_group("physics", "has given some work", |it| it.core_seconds_given > 0)?;

    let scale = |daemons: &str, replicas: u32| {
        lab.cluster.system(&format!("scale deployment {daemons} --replicas {replicas}"))
    };
    lab.afterwards(scale("kondor-operator", 1));
    scale("kondor-operator", 0).run()?;
    lab.cluster.system("wait --for=delete pod -l app.kubernetes.io/component=operator").run()?;
    scale(&format!("kondor-negotiator-{0} kondor-schedd-{0}", lab.name), 0).run()?;
    sleep_until(close + secs(1));
    lent.has_no_job_process()?;
    assert!(site.journal.await_mark("term", 1)?.at < close);

    scale("kondor-operator", 1).run()?;
    lent.await_label("kondor.dev/pool", None)?;
    lent.await_no_pods()?;
    batch.until("has its job back", |status| (status.idle, status.succeeded) == (1, 0))?;
    let after = pool.await_group("physics", "has closed", |it| it.state == "Closed")?;
    assert!(after.core_seconds_given >= before.core_seconds_given, "{before:?} became {after:?}");
    Ok(())
}
