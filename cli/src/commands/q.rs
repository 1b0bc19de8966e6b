//! `kubectl kondor q`.

use kondor_crds::queue::{BatchOutline, Column, JOB_COLUMNS, elapsed};

use crate::{
    connection::Connection,
    error::Error,
    listing::{BatchSummary, Listing, View},
    selection::{Filter, batch_name},
};

#[derive(clap::Args)]
pub struct Args {
    /// The JobBatch whose jobs to list, finished ones included
    #[arg(value_parser = batch_name)]
    batch: Option<String>,
    /// List the jobs of every batch. --state and --constraint imply it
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
    Column::new("Idle", |it, _| Some(it.standing.counts.idle.to_string())),
    Column::new("Running", |it, _| Some(it.standing.counts.running.to_string())),
    Column::new("Held", |it, _| Some(it.standing.counts.held.to_string())),
    Column::new("Succeeded", |it, _| Some(it.standing.counts.succeeded.to_string())),
    Column::new("Failed", |it, _| Some(it.standing.counts.failed.to_string())),
    Column::wide("Removed", |it, _| Some(it.standing.counts.removed.to_string())),
    Column::new("Age", |it, now| Some(elapsed(it.created_at?, now))),
    Column::wide("Access-Point", |it, _| Some(it.access_point.clone())),
    Column::wide("Cluster", |it, _| Some(it.cluster?.to_string())),
    Column::new("Reason", |it, _| it.standing.reason.clone()),
];

pub async fn run(args: Args, connection: &Connection) -> Result<(), Error> {
    let Args { batch, jobs, filter, listing } = args;
    let cluster = connection.open().await?;
    if batch.is_some() || jobs || !filter.is_empty() {
        let pages = cluster.jobs(batch.as_deref(), &filter, listing.limit);
        let view = View { plural: "jobs", columns: JOB_COLUMNS, row: Some };
        listing.print(&cluster, pages, view).await
    } else {
        let view =
            View { plural: "batches", columns: BATCHES, row: |it: BatchOutline| Some(it.into()) };
        listing.print(&cluster, cluster.batches(listing.limit), view).await
    }
}
