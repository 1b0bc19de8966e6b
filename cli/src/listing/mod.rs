//! Lists of batches and of jobs, printed page by page.

mod summary;

use std::io::{self, BufWriter, Write};

use jiff::Timestamp;
use kondor_crds::queue::{BatchJob, Column, printable};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    cluster::{Cluster, Pages},
    error::Error,
    output::{Format, Items, JOB_PREFIX, Table, note},
};
pub use summary::BatchSummary;

#[derive(clap::Args)]
pub struct Listing {
    /// How to print the list [default: a table]
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    /// List only the first N
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub limit: Option<u32>,
}

pub trait Row: Serialize + Sized + 'static {
    const NAMESPACE: Column<Self>;
    /// What `-o name` puts before the name.
    const PREFIX: &str;
    fn name(&self) -> Option<&str>;
}

impl Row for BatchJob {
    const NAMESPACE: Column<Self> = Column::new("Namespace", |it, _| it.metadata.namespace.clone());
    const PREFIX: &str = JOB_PREFIX;

    fn name(&self) -> Option<&str> {
        self.metadata.name.as_deref()
    }
}

/// What a list holds, and how it is shown.
pub struct View<T, R: 'static> {
    /// As in "No jobs found".
    pub plural: &'static str,
    pub columns: &'static [Column<R>],
    /// `None` leaves an item out.
    pub row: fn(T) -> Option<R>,
}

impl Listing {
    pub async fn print<T: DeserializeOwned, R: Row>(
        &self,
        cluster: &Cluster,
        mut pages: Pages<'_, T>,
        view: View<T, R>,
    ) -> Result<(), Error> {
        let mut out = BufWriter::new(io::stdout());
        let mut items = self.output.and_then(Format::encoding).map(Items::new);
        let namespace = cluster.namespace().is_none().then_some(R::NAMESPACE);
        let mut table =
            Table::new(namespace.iter().chain(view.columns), self.output == Some(Format::Wide));

        let (limit, mut listed) = (self.limit.map_or(usize::MAX, |limit| limit as usize), 0);
        while listed < limit
            && let Some(page) = pages.next().await?
        {
            let rows: Vec<R> = page.into_iter().filter_map(view.row).take(limit - listed).collect();
            listed += rows.len();
            match (&mut items, self.output) {
                (Some(items), _) => items.write(&mut out, &rows)?,
                (None, Some(Format::Name)) => write_names(&mut out, &rows)?,
                (None, _) => table.write(&mut out, &rows, Timestamp::now())?,
            }
            out.flush()?;
        }
        match items {
            Some(items) => items.finish(&mut out)?,
            None if listed > 0 || self.output == Some(Format::Name) => {}
            None => note(format_args!("No {} found in {}.", view.plural, cluster.scope())),
        }
        Ok(out.flush()?)
    }
}

fn write_names<R: Row>(out: &mut impl Write, rows: &[R]) -> io::Result<()> {
    let mut names = rows.iter().filter_map(R::name);
    names.try_for_each(|name| writeln!(out, "{}{}", R::PREFIX, printable(name)))
}
