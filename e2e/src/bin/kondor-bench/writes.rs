//! Every client's writes, by the API server's own count, from apply until the slots are gone.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use kondor_e2e::Lab;

use crate::{LIMIT, Row, no_ops, pull_images};

const SMALL: u32 = 2_000;
const LARGE: u32 = 22_000;
/// Time alone brings two or three writes a second: statuses and Leases.
const TARGET_PER_THOUSAND_JOBS: f64 = 10.0;
const WRITE_VERBS: [&str; 6] = ["POST", "PUT", "PATCH", "APPLY", "DELETE", "DELETECOLLECTION"];

pub fn measure() -> Result<Vec<Row>> {
    let lab = Lab::exclusive()?;
    pull_images(&lab)?;
    let (small, small_row) = cost_of(&lab, SMALL)?;
    let (large, large_row) = cost_of(&lab, LARGE)?;
    let growth = (large - small) * 1000.0 / f64::from(LARGE - SMALL);
    let work = "API server writes for each further 1000 jobs";
    Ok(vec![small_row, large_row, Row::at_most(work, growth, TARGET_PER_THOUSAND_JOBS, "writes")])
}

fn cost_of(lab: &Lab, jobs: u32) -> Result<(f64, Row)> {
    let (before, start) = (writes_so_far(lab)?, Instant::now());
    let batch = lab.submit(&format!("no-ops-{jobs}"), &no_ops(jobs))?.within(LIMIT);
    batch.completes()?;
    lab.await_no_slots()?;
    let (writes, seconds) = (writes_so_far(lab)? - before, start.elapsed().as_secs());
    ensure!(writes > 0.0, "the API server's metrics show no write at all");
    batch.ran_once_each(jobs)?;
    let work = format!("API server writes for {jobs} jobs");
    Ok((writes, Row::baseline(work, format!("{writes} in {seconds} s"))))
}

fn writes_so_far(lab: &Lab) -> Result<f64> {
    let verbs = WRITE_VERBS.map(|verb| format!(r#"verb="{verb}""#));
    let metrics = lab.kubectl("get --raw /metrics").run()?;
    metrics
        .lines()
        .filter(|line| line.starts_with("apiserver_request_total{"))
        .filter(|line| verbs.iter().any(|verb| line.contains(verb)))
        .map(|line| {
            let count = line.rsplit(' ').next().and_then(|count| count.parse::<f64>().ok());
            count.with_context(|| format!("no count in {line}"))
        })
        .sum()
}
