//! A job that fails says why, and stops no other.

use anyhow::{Result, ensure};
use kondor_e2e::{Lab, Spec};
use serde_json::json;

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
fn a_memory_kill_is_told_from_exit_137() -> Result<()> {
    let lab = Lab::shared()?;
    let greedy = Spec::command(&["dd", "if=/dev/zero", "of=/dev/null", "bs=200M", "count=1"]);
    lab.submit("greedy", &greedy)?.fails_with("memory")?;

    let status =
        lab.submit("plain", &Spec::script("exit 137"))?.fails_with("exited with code 137")?;
    let failed = status.condition("Failed", "True").unwrap();
    assert!(!failed.message.contains("memory"), "{failed:?}");
    Ok(())
}

#[test]
fn a_missing_image_or_program_fails_the_jobs_by_name() -> Result<()> {
    let lab = Lab::shared()?;
    let no_image =
        lab.submit("image", &Spec::no_op().count(2).job(json!({"image": "absent:1"})))?;
    let no_program = lab.submit("program", &Spec::command(&["/bin/absent"]))?;
    no_program.fails_with("/bin/absent")?;
    assert_eq!(no_image.fails_with("could not pull absent:1")?.failed, 2);
    Ok(())
}

#[test]
fn a_job_that_overflows_its_disk_limit_fails() -> Result<()> {
    let lab = Lab::shared()?;
    let spec = Spec::script("dd if=/dev/zero of=/small/file bs=1M count=3; exec sleep 600")
        .mount("/small", json!({"emptyDir": {"sizeLimit": "1Mi"}}));
    let batch = lab.submit("work", &spec)?;
    batch.fails_with("ran out of disk space")?;
    assert_eq!(batch.jobs()?[0].starts, 1);
    Ok(())
}
