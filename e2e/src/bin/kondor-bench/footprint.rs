//! Resident memory, as the kernel reports it.

use std::time::Instant;

use anyhow::{Context, Result};
use kondor_e2e::{Component, Lab, Pod, Spec};

use crate::{Row, no_ops};

const MILLION: u32 = 1_000_000;

pub fn idle_memory() -> Result<Vec<Row>> {
    let lab = Lab::exclusive()?;
    // A slot on each node, so that every starter and startd has done some work.
    let spec = Spec::command(&["echo", "hello"]).count(2_000).request("cpu", "5");
    lab.submit("work", &spec)?.completes()?;
    let starter = largest(&lab.slots()?, "VmRSS")?;
    let startd = largest(&lab.cluster.daemons(Component::Startd)?, "VmRSS")?;
    Ok(vec![
        Row::at_most("Memory of an idle starter", starter, 3.0, "MB"),
        Row::at_most("Memory of an idle startd", startd, 20.0, "MB"),
    ])
}

pub fn million_jobs() -> Result<Vec<Row>> {
    let lab = Lab::exclusive()?;
    let applied = Instant::now();
    let batch = lab.submit("million", &no_ops(MILLION))?;
    batch.until("is accepted and counted", |it| it.is("Accepted") && it.total == MILLION)?;
    let seconds = applied.elapsed().as_secs_f64();
    batch.until("is well under way", |status| status.succeeded >= 2_000)?;
    let schedd = largest(&lab.cluster.daemons(Component::Schedd)?, "VmHWM")?;
    Ok(vec![
        Row::at_most(format!("Apply to {MILLION} jobs accepted and counted"), seconds, 1.0, "s"),
        Row::at_most("The schedd's peak memory, with those jobs running", schedd, 100.0, "MB"),
    ])
}

/// In megabytes.
fn largest(pods: &[Pod], figure: &str) -> Result<f64> {
    let bytes: Vec<u64> = pods.iter().map(|pod| pod.memory(figure)).collect::<Result<_>>()?;
    Ok(bytes.into_iter().max().context("there is no pod to measure")? as f64 / 1e6)
}
