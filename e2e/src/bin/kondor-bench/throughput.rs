//! No-op jobs, 16 at a time, from the submit to the last job's end.

use std::{fs, time::Instant};

use anyhow::{Context, Result, ensure};
use kondor_e2e::{BUSYBOX, Desk, Lab, Pool, Spec};
use serde_json::{Value, json};

use crate::{LIMIT, Row, SLOT_CPU, SLOTS, htcondor, no_ops, pull_images, start_htcondor};

const KONDOR_JOBS: u32 = 30_000;
const INDEXED_JOBS: u32 = 160;
const HTCONDOR_JOBS: u32 = 1_000;
const TARGET_RATIO: f64 = 10.0;
const TARGET_PERCENT_UNDER_A_LIMIT: f64 = 90.0;
const TARGET_PERCENT_WITH_FILES: f64 = 50.0;

pub fn measure() -> Result<Vec<Row>> {
    let (ours, indexed) = (unlimited()?, indexed_job()?);
    let (version, theirs) = htcondor_pool()?;
    let rate = |system: &str, jobs, rate: f64| {
        let work = format!("{system}: {jobs} no-op jobs on {SLOTS} slots");
        Row::baseline(work, format!("{rate:.1} jobs/s"))
    };
    Ok(vec![
        rate("Kondor", KONDOR_JOBS, ours),
        rate("Indexed Job", INDEXED_JOBS, indexed),
        rate(&format!("HTCondor {version}"), HTCONDOR_JOBS, theirs),
        Row::baseline("Kondor's rate over an Indexed Job's", format!("{:.0}×", ours / indexed)),
        Row::judged(
            "Kondor's rate over HTCondor's",
            format!("{:.1}×", ours / theirs),
            format!("at least {TARGET_RATIO}×"),
            ours / theirs >= TARGET_RATIO,
        ),
    ])
}

pub fn under_a_limit() -> Result<Vec<Row>> {
    let (free, limited) = (unlimited()?, limited()?);
    let work = format!("No-op jobs under a limit of {SLOTS}, against {SLOTS} slots with no limit");
    Ok(vec![share(work, limited, free, TARGET_PERCENT_UNDER_A_LIMIT)])
}

pub fn with_small_files() -> Result<Vec<Row>> {
    let (bare, copying) = (unlimited()?, copying()?);
    let work = "Jobs with a 1 kB input and a 1 kB output, against no-op jobs";
    Ok(vec![share(work.into(), copying, bare, TARGET_PERCENT_WITH_FILES)])
}

fn share(work: String, rate: f64, of: f64, target_percent: f64) -> Row {
    let percent = 100.0 * rate / of;
    let measured = format!("{percent:.0}% ({rate:.1} and {of:.1} jobs/s)");
    Row::judged(work, measured, format!("at least {target_percent}%"), percent >= target_percent)
}

/// Jobs a second. A no-op leaves no trace but in the kernel's count of the processes that it made.
fn rate_of(jobs: u32, run: impl FnOnce() -> Result<()>) -> Result<f64> {
    let (before, start) = (processes_made()?, Instant::now());
    run()?;
    let (seconds, made) = (start.elapsed().as_secs_f64(), processes_made()? - before);
    ensure!(made >= jobs.into(), "{jobs} jobs were reported, but only {made} processes were made");
    Ok(f64::from(jobs) / seconds)
}

fn processes_made() -> Result<u64> {
    let stat = fs::read_to_string("/proc/stat")?;
    let count = stat.lines().find_map(|line| line.strip_prefix("processes "));
    Ok(count.context("/proc/stat has no count of processes")?.parse()?)
}

fn unlimited() -> Result<f64> {
    kondor(&Lab::exclusive()?, &no_ops(KONDOR_JOBS))
}

fn limited() -> Result<f64> {
    let lab = Lab::exclusive()?;
    let pool = Pool::new(&lab, "default");
    pool.patch_for_now("limits", json!({"turns": {"capacity": SLOTS}}))?;
    pool.await_usage("turns", 0)?;
    // Twice as many of these would fit, so only the limit keeps their number down.
    kondor(&lab, &no_ops(KONDOR_JOBS).request("cpu", "450m").holding("turns", 1))
}

fn copying() -> Result<f64> {
    let lab = Lab::exclusive()?;
    let desk = Desk::new(&lab)?;
    let content = "x".repeat(1000);
    desk.write("input", &content)?;
    let spec =
        Spec::command(&["cp", "input", "output"]).count(KONDOR_JOBS).request("cpu", SLOT_CPU);
    let uploaded: Value =
        desk.submitting("files", &spec, "--input input --upload-only -o json")?.json()?;
    let job = &uploaded["spec"]["job"];
    let rate = kondor(&lab, &spec.job(json!({"inputs": job["inputs"], "upload": job["upload"]})))?;
    let last = KONDOR_JOBS - 1;
    desk.shell(&format!("kubectl kondor fetch no-ops {last}")).run()?;
    ensure!(desk.read(&format!("no-ops/{last}/output"))? == content, "the output differs");
    Ok(rate)
}

fn kondor(lab: &Lab, no_ops: &Spec) -> Result<f64> {
    pull_images(lab)?;
    let census = lab.slot_census()?;
    let rate =
        rate_of(KONDOR_JOBS, || lab.submit("no-ops", no_ops)?.within(LIMIT).completes().map(drop))?;
    lab.batch("no-ops").ran_once_each(KONDOR_JOBS)?;
    let slots = census.finish()?;
    ensure!(slots == SLOTS, "the jobs had {slots} slots, not {SLOTS}");
    Ok(rate)
}

fn indexed_job() -> Result<f64> {
    let lab = Lab::exclusive()?;
    let resources = json!({"requests": {"cpu": SLOT_CPU, "memory": "32Mi"}});
    let container =
        json!({"name": "main", "image": BUSYBOX, "command": ["true"], "resources": resources});
    let spec = json!({
        "completionMode": "Indexed", "completions": INDEXED_JOBS, "parallelism": SLOTS,
        "template": {"spec": {"restartPolicy": "Never", "containers": [container]}},
    });
    let rate = rate_of(INDEXED_JOBS, || {
        lab.apply("batch/v1/Job", "no-ops", json!({"spec": spec}))?;
        let wait = lab.kubectl("wait --for=condition=Complete job/no-ops --timeout=-1s");
        wait.within(LIMIT).run().map(drop)
    })?;
    let done = lab.kubectl("get job no-ops -o jsonpath={.status.completedIndexes}").run()?;
    ensure!(done == format!("0-{}", INDEXED_JOBS - 1), "the Indexed Job completed {done}");
    // Otherwise the kubelets would clear these pods away during the next measurement.
    lab.kubectl("delete job no-ops --cascade=foreground").within(LIMIT).run()?;
    Ok(rate)
}

/// HTCondor's version and rate, with its default settings.
fn htcondor_pool() -> Result<(String, f64)> {
    let lab = Lab::exclusive()?;
    let version = start_htcondor(&lab, "")?;
    let description = format!(
        "executable = /bin/true\ntransfer_executable = false\nshould_transfer_files = no\n\
         request_cpus = 1\nrequest_memory = 32\nlog = jobs.log\nqueue {HTCONDOR_JOBS}\n"
    );
    let rate = rate_of(HTCONDOR_JOBS, || {
        htcondor("run condor_submit -terse -").input(description).run()?;
        htcondor("run condor_wait jobs.log").run().map(drop)
    })?;
    let log = htcondor("run cat jobs.log").run()?;
    let done = log.matches("Normal termination (return value 0)").count();
    ensure!(done == HTCONDOR_JOBS as usize, "HTCondor's log has {done} jobs that succeeded");
    Ok((version, rate))
}
