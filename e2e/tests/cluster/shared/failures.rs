//! A job that fails says why, and stops no other.

use anyhow::{Result, ensure};
use kondor_e2e::{Lab, Spec};
use serde_json::{Value, json};

#[test]
fn a_batch_fails_only_when_every_job_has_ended() -> Result<()> {
    let lab = Lab::shared()?;
    let volume = lab.volume("shared")?;
    let spec = Spec::script_with(&volume, r#"[ "$KONDOR_INDEX" = 0 ] || exit 2; gate finish"#);
    let batch = lab.submit("work", &spec.count(2))?;
    let status = batch.until("has a failed job", |status| status.failed == 1)?;
    assert!(!status.is("Failed"), "{status:?}");

    volume.open("finish")?;
    let status = batch.fails_with("job 1: exited with code 2")?;
    assert_eq!((status.succeeded, status.failed, status.is("Complete")), (1, 1, false));
    lab.eventually("an Event tells of the failure", || {
        let events = lab.kubectl("events --for jobbatch/work").run()?;
        ensure!(events.contains("job 1: exited with code 2"), "there are:\n{events}");
        Ok(())
    })
}

#[test]
fn a_job_is_retried_up_to_its_limit_and_each_attempt_keeps_its_output() -> Result<()> {
    let lab = Lab::shared()?;
    let volume = lab.volume("shared")?;
    let script = r#"
        note "tries-$KONDOR_INDEX"
        try=`wc -l <"/shared/tries-$KONDOR_INDEX"`
        echo "try $try"
        [ "$try" = $(lucky) ]"#;
    let spec = Spec::script_with(&volume, script)
        .with(json!({"items": [{"lucky": "2"}, {"lucky": "4"}], "job": {"maxRetries": 2}}));
    let batch = lab.submit("work", &spec)?;
    batch.fails_with("job 1: exited with code 1")?;

    let jobs = batch.jobs()?;
    let seen: Vec<_> = jobs.iter().map(|it| (it.state.as_str(), it.starts, it.exit_code)).collect();
    assert_eq!(seen, [("Succeeded", 2, Some(0)), ("Failed", 3, Some(1))]);
    assert_eq!(batch.logs(1).run()?, "try 3\n");
    assert_eq!(batch.logs(1).words("--attempt 1").run()?, "try 1\n");
    Ok(())
}

#[test]
fn memory_steps_up_and_a_job_past_the_last_step_is_held() -> Result<()> {
    let lab = Lab::shared()?;
    let script = "echo begun; [ $(size) != none ] || exit 137
                  dd if=/dev/zero of=/dev/null bs=$(size) count=1";
    let spec = Spec::script(script)
        .with(json!({"matrix": {"size": ["96M", "200M", "none"]}}))
        .job(json!({"retryMemory": ["64Mi", "128Mi"]}));
    let batch = lab.submit("work", &spec)?;
    batch.until("has settled", |it| (it.succeeded, it.held, it.failed) == (1, 1, 1))?;
    batch.holds(1, 34, "memory")?;
    let jobs = batch.jobs()?;
    let seen: Vec<_> = jobs.iter().map(|it| (it.state.as_str(), it.starts)).collect();
    assert_eq!(seen, [("Succeeded", 3), ("Held", 3), ("Failed", 1)]);
    assert_eq!(batch.logs(1).run()?, "begun\n");
    let job: Value = batch.kondor("q -o json --limit 1").json()?;
    let peak = job["items"][0]["usage"]["peakMemoryBytes"].as_u64().unwrap();
    assert!((96..128).contains(&(peak >> 20)), "{job}");

    batch.kondor("edit 1 --memory 256Mi").run()?;
    batch.kondor("release 1").run()?;
    assert_eq!(batch.fails_with("exited with code 137")?.succeeded, 2);
    Ok(())
}

#[test]
fn a_missing_program_holds_the_job_by_name() -> Result<()> {
    let lab = Lab::shared()?;
    lab.submit("work", &Spec::command(&["/bin/absent"]))?.holds(1, 6, "/bin/absent").map(drop)
}

#[test]
fn a_job_that_overflows_its_disk_limit_is_held() -> Result<()> {
    let lab = Lab::shared()?;
    let spec = Spec::script("dd if=/dev/zero of=/small/file bs=1M count=3; exec sleep 600")
        .mount("/small", json!({"emptyDir": {"sizeLimit": "1Mi"}}));
    assert_eq!(lab.submit("work", &spec)?.holds(1, 34, "disk")?[0].starts, 1);
    Ok(())
}
