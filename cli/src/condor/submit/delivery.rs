//! Creates the JobBatch, and sees that it is either in the queue or gone.

use std::time::Duration;

use http::StatusCode;
use kondor_crds::queue::{ClusterSummary, Scope};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use crate::{condor::Queue, error::Error};

const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);
const PATIENCE: Duration = Duration::from_secs(120);
/// The reasons for `Accepted=False` that pass by themselves.
const PASSING_REASONS: [&str; 2] = ["AccessPointUnavailable", "ItemsNotFound"];

pub struct Undelivered {
    pub error: Error,
    /// Otherwise its jobs may yet run.
    pub is_gone: bool,
}

pub async fn deliver(
    queue: &Queue,
    manifest: &Value,
    name: &str,
    number: u64,
) -> Result<ClusterSummary, Undelivered> {
    let outcome = match queue.cluster.create_batch(manifest, false).await {
        Ok(_) => arrival(queue, name, number).await,
        Err(error) if error.is_outage() => Err(error),
        Err(error) => return Err(Undelivered { error, is_gone: true }),
    };
    let error = match outcome {
        Ok(summary) => return Ok(summary),
        Err(error) => error,
    };
    // A tool that sees the failure submits again, and the jobs must not then run twice.
    Err(match queue.cluster.delete_batch(name).await {
        Ok(()) | Err(Error::Refused { code: StatusCode::NOT_FOUND, .. }) => {
            Undelivered { error, is_gone: true }
        }
        Err(_) => {
            let advice =
                format!("The jobs may yet run: `kubectl delete jobbatch {name}` stops that.");
            Undelivered { error: Error::Unmet(format!("{error}\n{advice}")), is_gone: false }
        }
    })
}

async fn arrival(queue: &Queue, name: &str, number: u64) -> Result<ClusterSummary, Error> {
    let (deadline, mut pause) = (Instant::now() + PATIENCE, FIRST_PAUSE);
    loop {
        sleep(pause).await;
        pause = LONGEST_PAUSE.min(pause * 3 / 2);
        let cause = match look(queue, name, number, pause == LONGEST_PAUSE).await {
            Ok(Some(summary)) => return Ok(summary),
            Ok(None) => "is Kondor's operator running?".into(),
            Err(error) if error.is_outage() => error.to_string(),
            Err(error) => return Err(error),
        };
        if Instant::now() > deadline {
            return Err(Error::Unmet(format!("the jobs were not queued in {PATIENCE:?}: {cause}")));
        }
    }
}

async fn look(
    queue: &Queue,
    name: &str,
    number: u64,
    is_late: bool,
) -> Result<Option<ClusterSummary>, Error> {
    let found = queue.cluster.clusters(&queue.access_point, Scope::All, &[number]).await?;
    let found = found.into_iter().find(|summary| summary.batch == name);
    if found.is_some() || !is_late {
        return Ok(found);
    }
    let batch = queue.cluster.batch(name).await?;
    if batch.status.cluster.is_some_and(|given| given != number) {
        return Err(Error::Unmet(format!("the cluster number {number} has lapsed: submit again")));
    }
    match batch.condition("Accepted", false) {
        Some(refusal) if !PASSING_REASONS.contains(&refusal.reason.as_str()) => {
            Err(Error::Unmet(format!("the queue refused the jobs: {}", refusal.message)))
        }
        _ => Ok(None),
    }
}
