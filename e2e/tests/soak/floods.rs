//! Inputs past their limits, and one tenant's floods beside another's work.

use std::{thread, time::Duration};

use anyhow::{Result, anyhow, ensure};
use kondor_e2e::{BUSYBOX, Cmd, Component, Desk, Insider, Lab, Pod, Spec};
use serde_json::json;

/// These bound a failure, and are no measure of speed or size.
const TIME_CAP: Duration = Duration::from_secs(30);
const MEMORY_CAP: u64 = 512 << 20;

fn under_memory_cap(lab: &Lab, work: impl FnOnce() -> Result<()>) -> Result<()> {
    let daemons = || -> Result<Vec<Pod>> {
        let pods: Result<Vec<_>> =
            Component::ALL.iter().map(|it| lab.cluster.daemons(*it)).collect();
        Ok(pods?.into_iter().flatten().collect())
    };
    let before = daemons()?;
    before.iter().try_for_each(Pod::forget_peak_memory)?;
    work()?;
    for (before, after) in before.iter().zip(daemons()?) {
        ensure!(before.container_id() == after.container_id(), "{before:?} was restarted");
        let peak = after.memory("VmHWM")?;
        ensure!(peak < MEMORY_CAP, "{after:?} took {peak} bytes");
    }
    Ok(())
}

#[test]
fn an_input_is_taken_within_its_limit_and_refused_past_it() -> Result<()> {
    let lab = Lab::exclusive()?;
    let desk = Desk::new(&lab)?;
    lab.access_point(json!({"maxJobsPerNamespace": 1000, "spool": {"namespaceQuota": "10Mi"}}))?;
    let waiting = Spec::no_op().with(json!({"suspend": true}));
    let small = waiting.clone().with(json!({"accessPoint": lab.name}));
    let capped = |script: &str| {
        desk.shell(&format!("ulimit -d {}; {script}", MEMORY_CAP >> 10)).within(TIME_CAP)
    };
    let submit = |name: &str, spec: &Spec, prepare: &str, flags: &str| -> Result<Cmd> {
        drop(desk.submitting(name, spec, "")?);
        Ok(capped(&format!("{prepare}; kubectl kondor submit {name}.yaml {flags}")))
    };
    let is_accepted = |name| lab.batch(name).until("is accepted", |it| it.is("Accepted")).map(drop);

    under_memory_cap(&lab, || {
        lab.submit("most", &small.clone().count(999))?;
        is_accepted("most")?;
        let more = lab.submit("more", &small.clone().count(2))?;
        more.within(TIME_CAP).is_not_accepted("QueueFull", "maxJobsPerNamespace of 1000")?;
        lab.batch("most").delete()?;
        is_accepted("more")?;

        let with_input = small.clone().job(json!({"inputs": [{"path": "data"}]}));
        submit("fits", &with_input, "head -c 9M /dev/urandom >data", "")?.run()?;
        submit("large", &with_input, "truncate -s 1G data", "")?.fails_with("quota")?;

        let items = |name, prepare| submit(name, &waiting, prepare, "--items items.txt");
        items("rows", "seq 1000000 >items.txt")?.run()?;
        items("long", "seq 1000001 >items.txt")?.fails_with("1000000")?;
        items("wide", "printf %0200000d 0 >items.txt")?.fails_with("128 KiB")?;
        items("vast", "truncate -s 10G items.txt")?.fails_with("items.txt")?;
        is_accepted("rows")?;

        let nested = |depth| format!("{}true{}", "(".repeat(depth), ")".repeat(depth));
        let requiring = |depth| waiting.clone().job(json!({"requirements": nested(depth)}));
        lab.submit("nested", &requiring(90))?;
        is_accepted("nested")?;
        lab.submit("deep", &requiring(4000))?
            .within(TIME_CAP)
            .is_not_accepted("InvalidSpec", "100")?;
        let query =
            |depth| lab.kondor("q nested").arg("--constraint").arg(nested(depth)).within(TIME_CAP);
        query(90).run()?;
        query(4000).fails_with("100")?;

        let (proxy, user) = (Insider::certified_as(lab.cluster, "front")?, lab.tenant()?);
        let body = format!("@{}", proxy.file("body", &vec![b' '; 64 << 20])?);
        for route in ["jobactions", "uploads"] {
            let post = proxy.query(user, &format!("/namespaces/{}/{route}", lab.name))?;
            let answer = post.args(["--json", &body]).within(TIME_CAP).run()?;
            ensure!(answer.ends_with("\n413\n"), "{route} answered {answer}");
        }
        Ok(())
    })
}

#[test]
fn floods_of_submits_queries_and_output_leave_another_tenants_jobs_starting() -> Result<()> {
    const BATCHES: usize = 1000;
    let lab = Lab::exclusive()?;
    let flooder = lab.annex(&format!("{}-flooder", lab.name))?;
    let (proxy, user) = (Insider::certified_as(lab.cluster, "front")?, flooder.tenant()?);
    let batches = (0..BATCHES).map(|index| {
        let resources = json!({"requests": {"cpu": "1", "memory": format!("{}Mi", 32 + index)}});
        let job = json!({"image": BUSYBOX, "command": ["true"], "resources": resources});
        json!({
            "apiVersion": "kondor.dev/v1alpha1", "kind": "JobBatch",
            "metadata": {"name": format!("batch-{index}")}, "spec": {"count": 100_000, "job": job},
        })
    });
    let batches = json!({"apiVersion": "v1", "kind": "List", "items": Vec::from_iter(batches)});
    let submits = flooder.kubectl("create -f -").input(batches).within(Duration::from_secs(300));
    let polls =
        format!("/namespaces/{}/jobevents/default/log?wait=true&after=[1-300]", flooder.name);
    let queries = proxy.query(user, &polls)?.words("--parallel --parallel-max 300");

    under_memory_cap(&lab, || {
        let loud = flooder.submit("loud", &Spec::script("timeout 120 yes").count(2))?;
        loud.runs(2)?;
        thread::scope(|scope| {
            let floods = [&submits, &queries].map(|flood| scope.spawn(|| flood.run()));
            while floods.iter().any(|it| !it.is_finished()) {
                lab.bystander_completes()?;
                let events = format!("namespaces/{}/jobevents/default/log?after=0", lab.name);
                lab.kubectl(&format!("get --raw /apis/queue.kondor.dev/v1alpha1/{events}"))
                    .run()?;
            }
            let [submits, queries] = floods.map(|it| it.join().map_err(|_| anyhow!("it panicked")));
            let answers = submits?.and(queries?)?;
            let count = |status| answers.lines().filter(|line| *line == status).count();
            ensure!(count("200") >= 256 && count("429") > 0, "the answers were:\n{answers}");
            Ok(())
        })?;
        let batch = lab.submit("work", &Spec::no_op().count(100).request("cpu", "1"))?;
        batch.completes()?;
        batch.ran_once_each(100)?;
        ensure!(loud.logs(0).run()?.len() < 2 << 20, "the log has no cap");
        Ok(())
    })
}
