//! Listing jobs and reading their output.

use anyhow::Result;
use kondor_e2e::{Lab, NODES, Spec};
use serde_json::json;

#[test]
fn q_and_kubectl_list_each_job() -> Result<()> {
    let lab = Lab::shared()?;
    let batch = lab.submit("work", &Spec::script("exit $KONDOR_INDEX").count(2))?;
    batch.fails_with("job 1")?;

    let jobs = batch.jobs()?;
    let seen: Vec<_> = jobs.iter().map(|it| (it.index, it.state.as_str(), it.exit_code)).collect();
    assert_eq!(seen, [(0, "Succeeded", Some(0)), (1, "Failed", Some(1))]);
    assert!(jobs.iter().all(|job| NODES.contains(&job.node.as_deref().unwrap())), "{jobs:?}");
    let failed = batch.jobs_where("--state Failed")?;
    assert_eq!(Vec::from_iter(failed.iter().map(|job| job.index)), [1]);

    let everywhere = lab.cluster.kondor("q -A").run()?;
    assert!(everywhere.contains(&lab.name), "{everywhere}");
    let names = "get batchjobs -l kondor.dev/batch=work -o jsonpath={.items[*].metadata.name}";
    assert_eq!(lab.kubectl(names).run()?, "work-0 work-1");
    let table = lab.kubectl("get batchjob work-1").run()?;
    assert!(table.contains("Failed"), "{table}");
    lab.kubectl("get batchjob work-2").fails_with("NotFound")?;
    batch.logs(2).fails_with("no job 2")
}

#[test]
fn a_long_listing_comes_in_pages() -> Result<()> {
    let lab = Lab::shared()?;
    // More than two of the schedd's pages.
    let batch = lab.submit("many", &Spec::no_op().count(10_500).with(json!({"suspend": true})))?;
    batch.until("is counted", |status| status.idle == 10_500)?;

    let jobs = batch.jobs()?;
    assert!(jobs.iter().map(|job| job.index).eq(0..10_500), "q lists {} jobs", jobs.len());
    assert!(jobs.iter().all(|job| job.state == "Idle" && job.starts == 0));
    assert_eq!(batch.jobs_where("--limit 7")?.len(), 7);
    let table = lab.kubectl("get batchjobs --no-headers --chunk-size 4000").run()?;
    assert_eq!(table.lines().count(), 10_500);
    Ok(())
}

#[test]
fn logs_follows_a_running_job_and_keeps_its_streams_apart() -> Result<()> {
    let lab = Lab::shared()?;
    let volume = lab.volume("shared")?;
    let script = "echo first; echo warning >&2; gate finish; echo last";
    let batch = lab.submit("work", &Spec::script_with(&volume, script))?;
    batch.runs(1)?;

    let mut follower = batch.logs(0).arg("-f").spawn()?;
    assert_eq!(follower.line()?.as_deref(), Some("first"));
    volume.open("finish")?;
    assert_eq!(follower.line()?.as_deref(), Some("last"));
    assert_eq!(follower.line()?, None);

    assert_eq!(batch.logs(0).run()?, "first\nlast\n");
    assert_eq!(batch.logs(0).arg("--stderr").run()?, "warning\n");
    Ok(())
}

#[test]
fn long_output_keeps_its_head_and_its_tail() -> Result<()> {
    const HEAD: usize = 768 << 10;
    const TAIL: usize = 256 << 10;
    let lab = Lab::shared()?;
    let batch = lab.submit("work", &Spec::command(&["seq", "400000"]))?;
    batch.completes()?;

    let whole: String = (1..=400_000).map(|number| format!("{number}\n")).collect();
    let kept = batch.logs(0).run()?;
    assert!(kept.starts_with(&whole[..HEAD]), "the head differs");
    assert!(kept.ends_with(&whole[whole.len() - TAIL..]), "the tail differs");
    let gap = &kept[HEAD..kept.len() - TAIL];
    let dropped = (whole.len() - HEAD - TAIL).to_string();
    assert!(gap.len() <= 128 && gap.contains(&dropped), "the gap is marked by {gap:.200}");
    Ok(())
}
