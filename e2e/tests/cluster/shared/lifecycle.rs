//! Applying a batch again, editing, suspending and deleting it.

use anyhow::Result;
use kondor_e2e::{Lab, Spec};
use serde_json::json;

#[test]
fn applying_again_reruns_nothing_but_a_new_batch_of_that_name_runs() -> Result<()> {
    let lab = Lab::shared()?;
    let volume = lab.volume("shared")?;
    let spec = Spec::script_with(&volume, "note ran");
    let first = lab.submit("work", &spec)?.completes()?;

    let batch = lab.submit("work", &spec.clone().job(json!({"maxRetries": 1})))?;
    // By the end of a later batch, the edit has reached the queue.
    lab.submit("later", &Spec::script_with(&volume, "true"))?.completes()?;
    assert_eq!(batch.completes()?.cluster, first.cluster);
    assert_eq!(volume.noted("ran")?, [0]);

    batch.delete()?;
    assert!(lab.submit("work", &spec)?.completes()?.cluster > first.cluster);
    assert_eq!(volume.noted("ran")?, [0, 0]);
    Ok(())
}

#[test]
fn an_edit_reaches_only_the_jobs_that_start_later() -> Result<()> {
    let lab = Lab::shared()?;
    lab.quota(json!({"pods": "1"}))?;
    let volume = lab.volume("shared")?;
    let printing = |word| Spec::script_with(&volume, &format!("gate finish; echo {word}")).count(2);
    let batch = lab.submit("work", &printing("old"))?;
    batch.runs(1)?;

    lab.submit("work", &printing("new"))?;
    lab.kubectl("wait jobbatch/work")
        .arg(r#"--for=jsonpath={.status.conditions[?(@.type=="Accepted")].observedGeneration}=2"#)
        .run()?;
    volume.open("finish")?;
    assert_eq!(batch.outputs()?, ["old", "new"]);
    Ok(())
}

#[test]
fn suspending_vacates_a_job_without_using_a_retry() -> Result<()> {
    let lab = Lab::shared()?;
    let volume = lab.volume("shared")?;
    let script = "trap 'note stopped; exit 0' TERM; note started; gate finish";
    let batch = lab.submit("work", &Spec::script_with(&volume, script))?;
    volume.await_notes("started", 1)?;

    batch.patch(json!({"suspend": true})).run()?;
    let status = batch.until("is suspended", |it| it.is("Suspended") && it.running == 0)?;
    assert_eq!((status.idle, status.succeeded, status.failed), (1, 0, 0));
    assert_eq!(volume.noted("stopped")?, [0]);

    let version = || lab.kubectl("get jb work -o jsonpath={.metadata.resourceVersion}").run();
    let at_rest = version()?;
    lab.bystander_completes()?;
    assert_eq!(version()?, at_rest, "a batch at rest was written to");

    volume.open("finish")?;
    batch.patch(json!({"suspend": false})).run()?;
    assert!(!batch.completes()?.is("Suspended"));
    assert_eq!(batch.jobs()?[0].starts, 2);
    Ok(())
}

#[test]
fn deleting_a_batch_stops_its_jobs_and_frees_its_slots() -> Result<()> {
    let lab = Lab::shared()?;
    let volume = lab.volume("shared")?;
    let script = "trap 'note stopped; exit' TERM; note started; gate never";
    let batch = lab.submit("work", &Spec::script_with(&volume, script).count(2))?;
    volume.await_notes("started", 2)?;

    batch.delete()?;
    assert_eq!(volume.await_notes("stopped", 2)?, [0, 1]);
    lab.await_no_slots()?;
    lab.kondor("q work").fails_with("there is no JobBatch")
}
