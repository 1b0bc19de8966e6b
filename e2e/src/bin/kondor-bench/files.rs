//! What large files cost the network and the daemons.

use std::{collections::BTreeSet, time::Instant};

use anyhow::{Context, Result, ensure};
use kondor_e2e::{Component, Desk, Lab, Spec};
use serde_json::json;

use crate::{LIMIT, Row, SLOT_CPU};

const INPUT_BYTES: u64 = 100_000_000;
const INPUT_JOBS: u32 = 1_000;
const OUTPUT_BYTES: u64 = 2_000_000_000;

/// Counted by the kernel on the schedd's interface, so that every other message is included.
pub fn shared_input() -> Result<Vec<Row>> {
    let lab = Lab::exclusive()?;
    let desk = Desk::new(&lab)?;
    desk.shell(&format!("head -c {INPUT_BYTES} /dev/urandom >input")).run()?;
    let schedd = lab.cluster.daemons(Component::Schedd)?.pop().context("there is no schedd")?;
    let before = schedd.bytes_sent()?;

    let spec = Spec::script(&format!("[ `stat -c %s input` = {INPUT_BYTES} ]"))
        .count(INPUT_JOBS)
        .request("cpu", SLOT_CPU)
        .request("memory", "256Mi")
        .job(json!({"inputs": [{"path": "input"}]}));
    let start = Instant::now();
    let batch = desk.submit("shared", &spec)?.within(LIMIT);
    batch.completes()?;
    let seconds = start.elapsed().as_secs_f64();
    batch.ran_once_each(INPUT_JOBS)?;

    let nodes = BTreeSet::from_iter(batch.jobs()?.into_iter().map(|job| job.node)).len();
    let copies = (schedd.bytes_sent()? - before) as f64 / INPUT_BYTES as f64 / nodes as f64;
    let work = format!("A 100 MB input of {INPUT_JOBS} jobs on {nodes} nodes");
    Ok(vec![
        Row::baseline(format!("{work}: submit to Complete"), format!("{seconds:.0} s")),
        Row::at_most(format!("{work}: sent for each node"), copies, 1.1, "copies"),
    ])
}

pub fn large_output() -> Result<Vec<Row>> {
    let lab = Lab::exclusive()?;
    let desk = Desk::new(&lab)?;
    let mut daemons = Vec::new();
    for component in Component::ALL {
        for pod in lab.cluster.daemons(component)? {
            pod.forget_peak_memory()?;
            daemons.push((component, pod.memory("VmRSS")?, pod));
        }
    }

    let spec = Spec::script(&format!("yes | head -c {OUTPUT_BYTES} >output"));
    let start = Instant::now();
    lab.submit("large", &spec.request("memory", "128Mi"))?.within(LIMIT).completes()?;
    let saved = start.elapsed().as_secs_f64();
    desk.shell("kubectl kondor fetch large").within(LIMIT).run()?;
    let fetched = start.elapsed().as_secs_f64() - saved;
    let size = desk.path("large/0/output").metadata()?.len();
    ensure!(size == OUTPUT_BYTES, "the output has {size} bytes");

    let times = format!("{saved:.0} s; {fetched:.0} s");
    let mut rows = vec![Row::baseline("A 2 GB output: made and saved; fetched", times)];
    for (component, before, pod) in daemons {
        let added = pod.memory("VmHWM")?.saturating_sub(before) as f64 / 1e6;
        let work = format!("A 2 GB output: added to the {} on {}", component.name(), pod.node());
        rows.push(Row::at_most(work, added, 50.0, "MB"));
    }
    Ok(rows)
}
