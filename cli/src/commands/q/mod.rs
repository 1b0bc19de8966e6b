//! `kubectl kondor q`.

mod summary;

use std::io::{self, BufWriter, Write};

use jiff::Timestamp;
use kondor_crds::queue::{BatchJob, Column, JOB_COLUMNS, JobState, dns_subdomain};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    cluster::Pages,
    connection::Connection,
    error::Error,
    output::{Format, JsonItems, Table, note},
};
use summary::BatchSummary;

#[derive(clap::Args)]
pub struct Args {
    /// The JobBatch whose jobs to list, finished ones included
    #[arg(value_parser = dns_subdomain)]
    batch: Option<String>,
    /// How to print the list [default: a table]
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    /// List only the first N
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// List only the jobs that are Idle, Running, Held, Succeeded, Failed or Removed
    #[arg(long, requires = "batch")]
    state: Option<JobState>,
}

/// What `q` lists.
trait Row: Serialize + Sized + 'static {
    const PLURAL: &str;
    const NAMESPACE: Column<Self>;
    const COLUMNS: &[Column<Self>];
}

impl Row for BatchJob {
    const PLURAL: &str = "jobs";
    const NAMESPACE: Column<Self> = Column::new("Namespace", |it, _| it.metadata.namespace.clone());
    const COLUMNS: &[Column<Self>] = JOB_COLUMNS;
}

pub async fn run(args: Args, connection: &Connection) -> Result<(), Error> {
    let cluster = connection.open().await?;
    let namespace = cluster.namespace();
    match &args.batch {
        Some(batch) => {
            let jobs = cluster.jobs(batch, args.state, args.limit);
            print::<_, BatchJob>(jobs, args.output, namespace).await
        }
        None => print::<_, BatchSummary>(cluster.batches(args.limit), args.output, namespace).await,
    }
}

async fn print<T: DeserializeOwned, R: Row + From<T>>(
    mut pages: Pages<'_, T>,
    format: Option<Format>,
    namespace: Option<&str>,
) -> Result<(), Error> {
    let mut out = BufWriter::new(io::stdout());
    let mut json = (format == Some(Format::Json)).then(JsonItems::default);
    let namespace_column = namespace.is_none().then_some(R::NAMESPACE);
    let mut table =
        Table::new(namespace_column.iter().chain(R::COLUMNS), format == Some(Format::Wide));

    while let Some(page) = pages.next().await? {
        let rows: Vec<R> = page.into_iter().map(R::from).collect();
        match &mut json {
            Some(json) => json.write(&mut out, &rows)?,
            None => table.write(&mut out, &rows, Timestamp::now())?,
        }
        out.flush()?;
    }
    match (json, namespace) {
        (Some(json), _) => json.finish(&mut out)?,
        _ if !table.is_empty() => {}
        (_, Some(name)) => note(format_args!("No {} found in the namespace {name}.", R::PLURAL)),
        (_, None) => note(format_args!("No {} found in any namespace.", R::PLURAL)),
    }
    Ok(out.flush()?)
}
