//! What a user does about jobs that go wrong.

use anyhow::Result;
use kondor_e2e::{Lab, Spec};
use serde_json::json;

#[test]
fn jobs_are_held_released_and_removed() -> Result<()> {
    let lab = Lab::shared()?;
    let volume = lab.volume("shared")?;
    let spec = Spec::script_with(&volume, "echo begun; note started; gate finish");
    let batch = lab.submit("work", &spec.count(2))?;
    volume.await_notes("started", 2)?;
    batch.kondor("hold 0 --reason lunch").run()?;
    batch.kondor("rm --constraint ProcId==1").run()?;
    batch.holds(1, 1, "lunch")?;
    batch.kondor("release 1").fails_with("held")?;
    batch.kondor("release 0").arg("--as=stranger").fails_with("forbidden")?;
    assert_eq!(batch.logs(1).run()?, "begun\n");

    volume.open("finish")?;
    batch.kondor("release 0").run()?;
    let status = batch.fails_with("removed")?;
    assert_eq!((status.succeeded, status.removed), (1, 1));
    let story = batch.kondor("describe 0").run()?;
    assert!(["lunch", "Released", "admin"].iter().all(|it| story.contains(it)), "{story}");
    Ok(())
}

#[test]
fn failed_jobs_are_retried_and_a_later_batch_then_starts() -> Result<()> {
    let lab = Lab::shared()?;
    let volume = lab.volume("shared")?;
    let after = |name| Spec::no_op().with(json!({"after": [{"name": name}]}));
    let next = lab.submit("next", &after("work").with(json!({"ttlSecondsAfterFinished": 0})))?;
    next.is_blocked("AfterMissing", "work")?;
    lab.submit("circle", &after("circle2"))?;
    lab.submit("circle2", &after("circle"))?.is_blocked("AfterCycle", "circle")?;

    let script = "[ $KONDOR_INDEX = 0 ] || [ -e /shared/mended ] || exit 3";
    let batch = lab.submit("work", &Spec::script_with(&volume, script).count(3))?;
    batch.kondor("wait").fails_with("code 3")?;
    next.is_blocked("AfterFailed", "work")?;
    let report = batch.kondor("describe").run()?;
    assert!(report.contains("code 3") && report.contains("retry"), "{report}");

    volume.open("mended")?;
    batch.kondor("retry").run()?;
    batch.kondor("wait").run()?;
    batch.until("is no longer Failed", |status| status.is("Complete") && !status.is("Failed"))?;
    assert_eq!(batch.starts()?, [1, 2, 2]);
    lab.kubectl("wait --for=delete jobbatch/next --timeout=60s").run().map(drop)
}

#[test]
fn exit_codes_a_time_limit_and_a_policy_decide_how_jobs_end() -> Result<()> {
    let lab = Lab::shared()?;
    let scripts = ["exit 2", "exit 3", "exit 4", "sleep 600"].map(|it| json!({"script": it}));
    let spec = Spec::script("$(script)").with(json!({"items": scripts})).job(json!({
        "maxRetries": 1,
        "retryBackoff": "100ms",
        "successExitCodes": [2],
        "noRetryExitCodes": [3],
        "timeLimit": "2s",
        "policy": {"onExitHold": "ExitCode == 4", "periodicRemove": "HoldReasonCode == 3"},
    }));
    let batch = lab.submit("work", &spec)?;
    batch.fails_with("2 of 4 jobs failed")?;
    let jobs = batch.jobs()?;
    let seen: Vec<_> = jobs.iter().map(|it| (it.state.as_str(), it.starts)).collect();
    assert_eq!(seen, [("Succeeded", 1), ("Failed", 1), ("Removed", 1), ("Failed", 2)]);
    Ok(())
}
