//! Measures Kondor on the private cluster, beside an Indexed Job and HTCondor.

mod footprint;
mod latency;
mod table;
mod throughput;
mod writes;

use std::{process::ExitCode, time::Duration};

use anyhow::Result;
use clap::{Parser, ValueEnum};
use kondor_e2e::{Cluster, Lab, Spec};

use table::Row;

const SLOTS: usize = 16;
/// Eight of these fit on each of the two workers, beside the daemons.
const SLOT_CPU: &str = "900m";
/// The longest that one batch may take.
const LIMIT: Duration = Duration::from_secs(600);

/// Prints each figure beside its target. Fails if a figure can't be measured, not if it is poor.
#[derive(Parser)]
struct Args {
    /// What to measure; everything by default.
    measurements: Vec<Measurement>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Measurement {
    /// The memory of an idle starter and an idle startd.
    Memory,
    /// From apply to the first job's start, cold and warm.
    Latency,
    /// No-op jobs a second: Kondor, an Indexed Job and HTCondor.
    Throughput,
    /// The API server's writes for a small and a large batch.
    Writes,
    /// Submitting 1,000,000 jobs.
    Million,
}

impl Measurement {
    fn take(self) -> Result<Vec<Row>> {
        match self {
            Self::Memory => footprint::idle_memory(),
            Self::Latency => latency::measure(),
            Self::Throughput => throughput::measure(),
            Self::Writes => writes::measure(),
            Self::Million => footprint::million_jobs(),
        }
    }
}

fn main() -> Result<ExitCode> {
    let Args { measurements } = Args::parse();
    let chosen =
        if measurements.is_empty() { Measurement::value_variants() } else { &measurements };
    Cluster::get()?;
    let mut rows = Vec::new();
    let mut code = ExitCode::SUCCESS;
    for measurement in chosen {
        eprintln!("measuring: {measurement:?}");
        match measurement.take() {
            Ok(more) => rows.extend(more),
            Err(error) => {
                eprintln!("{measurement:?} was not measured: {error:#}");
                code = ExitCode::FAILURE;
            }
        }
    }
    print!("{}", table::render(&rows));
    Ok(code)
}

fn no_ops(count: u32) -> Spec {
    Spec::no_op().count(count).request("cpu", SLOT_CPU)
}

/// Has every worker pull both images, and leaves no slot behind.
fn pull_images(lab: &Lab) -> Result<()> {
    for node in kondor_e2e::NODES {
        lab.submit(&format!("pull-{node}"), &Spec::no_op().on(node))?.completes()?;
    }
    drop_slots(lab)
}

fn drop_slots(lab: &Lab) -> Result<()> {
    lab.kubectl("delete pods --all").run()?;
    lab.await_no_slots()
}
