//! `kubectl kondor history`.

use kondor_crds::queue::{BatchJob, BatchOutline, Column, JobState, elapsed};

use crate::{
    connection::Connection,
    error::Error,
    listing::{BatchSummary, Listing, View},
    output::amounts::{bytes, millis, variables},
    selection::{Filter, batch_name},
    time::local,
};

#[derive(clap::Args)]
pub struct Args {
    /// The JobBatch whose finished jobs to list
    #[arg(value_parser = batch_name)]
    batch: Option<String>,
    /// List the finished jobs of every batch. --state and --constraint imply it
    #[arg(long)]
    jobs: bool,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    listing: Listing,
}

const BATCHES: &[Column<BatchSummary>] = &[
    Column::new("Name", |it, _| it.name.clone()),
    Column::new("State", |it, _| Some(it.standing.state.to_string())),
    Column::new("Total", |it, _| Some(it.standing.counts.total.to_string())),
    Column::new("Succeeded", |it, _| Some(it.standing.counts.succeeded.to_string())),
    Column::new("Failed", |it, _| Some(it.standing.counts.failed.to_string())),
    Column::new("Removed", |it, _| Some(it.standing.counts.removed.to_string())),
    Column::new("Took", |it, _| Some(elapsed(it.created_at?, it.ended_at?))),
    Column::new("Ended", |it, _| it.ended_at.map(local)),
    Column::wide("Access-Point", |it, _| Some(it.access_point.clone())),
    Column::wide("Reason", |it, _| it.standing.reason.clone()),
];

const JOBS: &[Column<BatchJob>] = &[
    Column::new("Name", |it, _| it.metadata.name.clone()),
    Column::new("State", |it, _| Some(it.state.to_string())),
    Column::new("Starts", |it, _| Some(it.starts.to_string())),
    Column::new("Exit", |it, _| Some(it.exit_code?.to_string())),
    Column::new("Wall", |it, _| Some(millis(it.usage.as_ref()?.wall_millis))),
    Column::new("CPU", |it, _| Some(millis(it.usage.as_ref()?.cpu_millis))),
    Column::new("Memory", |it, _| Some(bytes(it.usage.as_ref()?.peak_memory_bytes))),
    Column::wide("Node", |it, _| it.node.clone()),
    Column::wide("Ended", |it, _| it.ended_at.map(local)),
    Column::wide("Variables", |it, _| Some(variables(&it.variables))),
    Column::new("Reason", |it, _| it.reason.clone()),
];

pub async fn run(args: Args, connection: &Connection) -> Result<(), Error> {
    let Args { batch, jobs, mut filter, listing } = args;
    if filter.states.iter().any(|state| !state.is_finished()) {
        return Err(Error::Usage(
            "history has only Succeeded, Failed and Removed jobs: `q` lists the others",
        ));
    }
    let cluster = connection.open().await?;
    if batch.is_some() || jobs || !filter.is_empty() {
        if filter.states.is_empty() {
            filter.states.extend(JobState::ALL.into_iter().filter(|state| state.is_finished()));
        }
        let pages = cluster.jobs(batch.as_deref(), &filter, listing.limit);
        let view = View { plural: "finished jobs", columns: JOBS, row: Some };
        listing.print(&cluster, pages, view).await
    } else {
        let view = View { plural: "finished batches", columns: BATCHES, row: finished };
        listing.print(&cluster, cluster.batches(None), view).await
    }
}

fn finished(batch: BatchOutline) -> Option<BatchSummary> {
    Some(BatchSummary::from(batch)).filter(|it| it.standing.state.has_ended())
}
