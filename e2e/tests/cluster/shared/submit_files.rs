//! What a submit file's jobs get, and what comes back to its folder.

use anyhow::{Result, ensure};
use kondor_e2e::{Batch, Cmd, Desk, Lab, fixture, repository};
use serde_json::json;

const COMMON: &str = "
executable = job.sh
should_transfer_files = YES
request_memory = 32
output = out.$(Process)
log = jobs.log
";
const WAIT: &str = "condor_wait -wait 80 jobs.log";

/// Writes `job.sh`, and `jobs.sub`, which runs it.
fn describe(desk: &Desk, script: &str, lines: &str) -> Result<()> {
    desk.write("job.sh", format!("#!/bin/sh\n{script}\n"))?;
    desk.write("jobs.sub", format!("{COMMON}{lines}\n"))?;
    desk.shell("chmod +x job.sh").run().map(drop)
}

/// Gives the cluster's number.
fn submit(desk: &Desk, flags: &str) -> Result<u64> {
    let ids = desk.shell(&format!("condor_submit -terse {flags} jobs.sub")).run()?;
    Ok(ids.split('.').next().unwrap_or_default().parse()?)
}

fn batch_names(lab: &Lab) -> Result<String> {
    lab.kubectl("get jobbatches -o jsonpath={.items[*].metadata.name}").run()
}

fn only_batch(lab: &Lab) -> Result<Batch<'_>> {
    Ok(lab.batch(&batch_names(lab)?))
}

#[test]
fn the_jobs_of_one_file_differ_in_image_memory_arguments_and_network() -> Result<()> {
    let lab = Lab::shared()?;
    let desk = Desk::new(&lab)?;
    let architecture = lab.kubectl("get node node1 -o jsonpath={..architecture}").run()?;
    let entrypoint = ["/bin/sh", "-c", r#"echo "wrapping $1"; exec "$@""#, "entrypoint"];
    let config = json!({"Env": ["PATH=/bin"], "Entrypoint": entrypoint});
    fixture::busybox("lab/wrapping:1", &architecture, config)?;
    // The address is that of the cluster's registry, and the bridge is on every node.
    let script = r#"
        echo "$# arguments: $*" | sed "s/$KONDOR_NODE/NODE/"
        grep '^RequestMemory ' "$_CONDOR_JOB_AD"
        wget -q -O /dev/null http://10.77.0.1:5000/v2/ || echo offline
        ! grep -q cni0 /proc/net/dev || echo 'on the host'"#;
    let lines = r#"
        universe = docker
        docker_image = lab/wrapping:1
        arguments = one
        queue
        docker_image = busybox:1.36
        request_memory = 160
        arguments = "two 'and more' $$(Machine)"
        queue
        arguments = a b
        docker_network_type = none
        queue
        docker_network_type = host
        queue"#;
    describe(&desk, script, lines)?;
    submit(&desk, "")?;
    desk.shell(WAIT).run()?;
    assert_eq!(desk.read("out.0")?, "wrapping ./job.sh\n1 arguments: one\nRequestMemory = 128\n");
    assert_eq!(desk.read("out.1")?, "3 arguments: two and more NODE\nRequestMemory = 160\n");
    assert_eq!(desk.read("out.2")?, "2 arguments: a b\nRequestMemory = 160\noffline\n");
    assert_eq!(desk.read("out.3")?, "2 arguments: a b\nRequestMemory = 160\non the host\n");
    only_batch(&lab)?.ran_once_each(4)
}

#[test]
fn files_come_back_by_themselves_or_from_the_spool_when_asked_for() -> Result<()> {
    let lab = Lab::shared()?;
    let desk = Desk::new(&lab)?;
    let numbers: String = (1..=300_000).map(|number| format!("{number}\n")).collect();
    assert!(numbers.len() > 1 << 20);
    desk.write("data/words", "carried\n")?;
    desk.write("results/kept", "")?;
    let lines = r#"
        error = err.$(Process)
        transfer_input_files = data/words
        transfer_output_files = large, small
        transfer_output_remaps = "large = results/large.$(Cluster)"
        queue"#;
    describe(&desk, "seq 300000 | tee large; tee small <words >&2; touch unwanted", lines)?;
    let check = |cluster: u64| {
        ensure!(desk.read("out.0")? == numbers, "the standard output differs");
        ensure!(desk.read(&format!("results/large.{cluster}"))? == numbers, "the output differs");
        assert_eq!([desk.read("err.0")?, desk.read("small")?], ["carried\n"; 2]);
        assert!(!desk.path("large").exists() && !desk.path("unwanted").exists());
        Ok(())
    };
    let cluster = submit(&desk, "")?;
    desk.shell(WAIT).run()?;
    check(cluster)?;

    desk.shell("rm out.0 err.0 small jobs.log").run()?;
    let cluster = submit(&desk, "-spool")?;
    let status = desk.shell(&format!("condor_q {cluster} -af JobStatus"));
    lab.eventually("the job is complete, and still in the queue", || {
        let status = status.run()?;
        ensure!(status == "4\n", "its status is {status:?}");
        Ok(())
    })?;
    assert!(!desk.path("small").exists());
    desk.shell(&format!("condor_transfer_data {cluster}")).run()?;
    check(cluster)?;
    assert_eq!(status.run()?, "");
    Ok(())
}

#[test]
fn a_follower_that_is_killed_loses_and_doubles_no_event() -> Result<()> {
    const JOBS: u32 = 40;
    let lab = Lab::shared()?;
    let desk = Desk::new(&lab)?;
    let lines = format!("hold = true\nmax_materialize = 2\narguments = $(Process)\nqueue {JOBS}");
    describe(&desk, "echo job $1; exit $(($1 % 2))", &lines)?;
    let cluster = submit(&desk, "")?;
    desk.shell(&format!("condor_release {cluster} -constraint 'ProcId < 30'")).run()?;
    desk.shell("condor_wait -num 1 -wait 80 jobs.log").run()?;
    desk.home.kill_follower()?;

    // Unlike a `condor_*` command, this revives nothing.
    let batch = only_batch(&lab)?;
    batch.kondor("release").run()?;
    batch.until("has ended", |status| status.succeeded + status.failed == JOBS)?;
    assert!(!desk.read("jobs.log")?.contains(&format!("005 ({cluster:03}.{:03}.", JOBS - 1)));
    desk.shell(&format!("condor_q; {WAIT}")).run()?;
    desk.home.await_no_follower()?;

    let read = Cmd::new(repository().join("crates/classad/htcondor/run"))
        .arg("python")
        .args([repository().join("e2e/condor/read_log.py"), desk.path("jobs.log")]);
    let life = |job| format!("{job} SUBMIT JOB_RELEASED EXECUTE JOB_TERMINATED {}\n", job % 2);
    assert_eq!(read.run()?, (0..JOBS).map(life).collect::<String>());
    for job in 0..JOBS {
        assert_eq!(desk.read(&format!("out.{job}"))?, format!("job {job}\n"));
    }
    Ok(())
}

#[test]
fn a_refused_file_submits_nothing_and_a_converted_one_runs() -> Result<()> {
    let lab = Lab::shared()?;
    let desk = Desk::new(&lab)?;
    let good = "docker_image = busybox:1.36\narguments = $(who)\nqueue who in (ann, bob)";
    describe(&desk, "echo hello $1", &format!("{good}\nuniverse = parallel\nqueue"))?;
    desk.shell("condor_submit jobs.sub").fails_with("parallel")?;
    assert_eq!(batch_names(&lab)?, "");
    assert!(!desk.path("jobs.log").exists());

    describe(&desk, "echo hello $1", good)?;
    desk.shell("kubectl kondor convert jobs.sub >jobs.yaml; kubectl kondor submit jobs.yaml")
        .run()?;
    assert_eq!(only_batch(&lab)?.outputs()?, ["hello ann", "hello bob"]);
    Ok(())
}
