//! Tools that drive HTCondor, on a site with a shared file system. dask-jobqueue and Parsl are the real
//! programs. Of Nextflow and law there are the files, the command lines and the rules of parsing.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result, ensure};
use kondor_e2e::{BUSYBOX, Lab, LoginNode, PATIENCE, fixture};

#[test]
fn dask_and_parsl_each_compute_a_result() -> Result<()> {
    const IMAGE: &str = "lab/workflows:1";
    let lab = Lab::shared()?;
    let printed = fixture::command("workflows").arg(IMAGE).within(4 * PATIENCE).run()?;
    let environment = printed.lines().last().context("no folder was printed")?;
    let node = LoginNode::new(&lab, IMAGE, &[Path::new(environment)])?;
    node.write("with_dask.py", include_str!("../../../condor/with_dask.py"))?;
    node.write("with_parsl.py", include_str!("../../../condor/with_parsl.py"))?;
    let (python, address) = (format!("{environment}/bin/python"), LoginNode::ADDRESS);
    let both = format!(
        "trap '(($? == 0)) || tail logs/* runinfo/*/submit_scripts/*.std* >&2' EXIT
        {python} with_dask.py {address} >squares &
        {python} with_parsl.py {address} >cubes
        wait $!
        cat squares cubes"
    );
    assert_eq!(node.shell(&both).within(2 * PATIENCE).run()?, "285\n2025\n");

    lab.eventually("both have taken their workers away", || {
        let queue = node.shell("condor_q -af:j JobStatus").run()?;
        ensure!(queue.is_empty(), "the queue has {queue}");
        Ok(())
    })?;
    node.desk.home.await_no_follower()?;
    node.shell("grep -q 'Registered to' logs/worker-*.err").run().map(drop)
}

#[test]
fn jobs_work_in_a_shared_folder_and_nextflow_and_law_can_follow_theirs() -> Result<()> {
    let lab = Lab::shared()?;
    let node = LoginNode::new(&lab, BUSYBOX, &[])?;
    let task = nextflow_submits(&node)?;
    let branches = law_submits(&node)?;
    a_job_without_transfer_works_in_its_folder_as_its_user(&node)?;
    nextflow_follows(&lab, &node, &task)?;
    law_follows(&lab, &node, &branches)
}

fn a_job_without_transfer_works_in_its_folder_as_its_user(node: &LoginNode) -> Result<()> {
    node.write("plain/in/words", "in place\n")?;
    let script = "#!/bin/sh\npwd; id -u; id -G; mkdir deep; cp in/words deep/copy\n";
    node.write("plain.sh", script)?;
    let description = "executable = plain.sh\ninitialdir = plain\nshould_transfer_files = NO\n\
                       request_memory = 32\noutput = out\nlog = log\nqueue\n";
    node.write("plain.sub", description)?;
    node.shell("condor_submit plain.sub; condor_wait -wait 80 plain/log").run()?;
    let (folder, uid, group) = (node.desk.path("plain"), LoginNode::UID, LoginNode::GROUP);
    let expected = format!("{}\n{uid}\n{uid} {group}\n", folder.display());
    assert_eq!(node.desk.read("plain/out")?, expected);
    // No transfer would have brought a folder back.
    assert_eq!(node.desk.read("plain/deep/copy")?, "in place\n");
    Ok(())
}

/// Gives the job's id.
fn nextflow_submits(node: &LoginNode) -> Result<String> {
    let work = node.desk.path("work");
    let script = format!(
        "#!/bin/sh\ncd {}\nuntil [ -e finish ]; do sleep 0.2; done\n\
         echo $SAMPLE >.command.out\necho 0 >.exitcode\n",
        work.display()
    );
    node.write("work/.command.run", &script)?;
    let description = "\
        universe = vanilla\nexecutable = .command.run\nlog = .command.log\ngetenv = true\n\
        request_cpus = 2\nmachine_count = 1\nrequest_memory = 32 MB\nrequest_disk = 10 MB\n\
        periodic_remove = (RemoteWallClockTime - CumulativeSuspensionTime) > 3600\nqueue\n";
    node.write("work/.command.condor", description)?;
    let printed =
        node.shell("cd work; SAMPLE=liver condor_submit --terse .command.condor").run()?;
    let id = printed.split([' ', '-']).next().unwrap_or_default();
    assert_eq!(printed, format!("{id} - {id}\n"));
    Ok(id.into())
}

fn nextflow_follows(lab: &Lab, node: &LoginNode, id: &str) -> Result<()> {
    let await_status = |wanted: Option<&str>| {
        lab.eventually(&format!("Nextflow reads the status {wanted:?}"), || {
            let table = node.shell("condor_q -nobatch").run()?;
            let rows = table.lines().skip_while(|line| !line.starts_with(" ID ")).skip(1);
            let mut rows = rows.take_while(|line| !line.trim().is_empty());
            let row = rows.find(|row| row.split_whitespace().next() == Some(id));
            ensure!(row.and_then(|row| row.split_whitespace().nth(5)) == wanted, "{table}");
            Ok(())
        })
    };
    await_status(Some("R"))?;
    node.desk.write("work/finish", "")?;
    await_status(None)?;
    assert_eq!(node.desk.read("work/.exitcode")?, "0\n");
    assert_eq!(node.desk.read("work/.command.out")?, "liver\n");
    Ok(())
}

/// Gives the jobs' ids.
fn law_submits(node: &LoginNode) -> Result<[String; 2]> {
    node.write("law/wrapper.sh", "#!/bin/sh\necho \"$@\" >stdall.txt\nexit $2\n")?;
    let description = r#"
universe = vanilla
executable = wrapper.sh
log = log$(law_job_postfix).txt
should_transfer_files = YES
when_to_transfer_output = ON_EXIT
transfer_output_files = stdall.txt
transfer_output_remaps = "stdall.txt = stdall$(law_job_postfix).txt"
RequestMemory = 32
queue law_job_postfix, arguments from (
    _0To1, first 0
    _1To2, second 60
)
"#;
    node.write("law/job.jdl", description)?;
    let printed = node.shell("cd law; condor_submit job.jdl").run()?;
    let last = printed.lines().last().unwrap_or_default();
    let cluster =
        last.strip_prefix("2 job(s) submitted to cluster ").and_then(|it| it.strip_suffix('.'));
    let cluster: u64 = cluster.with_context(|| format!("it printed {printed}"))?.parse()?;
    let ids = [0, 1].map(|index| format!("{cluster}.{index}"));
    law_polls(node, &ids)?;
    Ok(ids)
}

fn law_follows(lab: &Lab, node: &LoginNode, ids: &[String; 2]) -> Result<()> {
    // The inner error is a job that law would have given up, which waiting must not hide.
    let ads = lab.eventually("law's jobs are complete", || match law_polls(node, ids) {
        Ok(ads) => {
            ensure!(ads.iter().all(|ad| ad["JobStatus"] == "4"), "they are {ads:?}");
            Ok(Ok(ads))
        }
        lost => Ok(lost),
    })??;
    assert_eq!([&ads[0]["ExitCode"], &ads[1]["ExitCode"]], ["0", "60"]);
    assert_eq!([&ads[0]["HoldReason"], &ads[0]["RemoveReason"]], ["undefined"; 2]);
    assert_eq!(node.desk.read("law/stdall_0To1.txt")?, "first 0\n");
    assert_eq!(node.desk.read("law/stdall_1To2.txt")?, "second 60\n");
    Ok(())
}

/// Each job's attributes, from the queue or else from the history. It must be in one of them.
fn law_polls(node: &LoginNode, ids: &[String]) -> Result<Vec<BTreeMap<String, String>>> {
    const ATTRIBUTES: &str =
        "ClusterId ProcId JobStatus ExitCode ExitStatus HoldReason RemoveReason MemoryUsage";
    let mut found = BTreeMap::new();
    for (command, host) in [("condor_q", "RemoteHost"), ("condor_history", "LastRemoteHost")] {
        let missing: Vec<_> = ids.iter().filter(|id| !found.contains_key(*id)).cloned().collect();
        if missing.is_empty() {
            break;
        }
        let (limit, missing) = (missing.len(), missing.join(" "));
        let query = format!("{command} {missing} -af:lng {ATTRIBUTES} {host} -limit {limit}");
        for block in node.shell(&query).run()?.split("\n\n") {
            let pairs = block.lines().filter_map(|line| line.split_once(" = "));
            let ad: BTreeMap<String, String> =
                pairs.map(|(name, value)| (name.into(), value.into())).collect();
            if let (Some(cluster), Some(index)) = (ad.get("ClusterId"), ad.get("ProcId")) {
                found.insert(format!("{cluster}.{index}"), ad);
            }
        }
    }
    let take = |id| found.remove(id).with_context(|| format!("{id} is in neither place"));
    ids.iter().map(take).collect()
}
