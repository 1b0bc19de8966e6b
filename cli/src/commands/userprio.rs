//! `kubectl kondor userprio`.

use std::io::{self, BufWriter, Write};

use jiff::Timestamp;
use kondor_crds::queue::{PooledList, SHARE_COLUMNS, dns_subdomain};

use crate::{
    connection::Connection,
    error::Error,
    output::{EncodingFlag, Table, note},
};

#[derive(clap::Args)]
pub struct Args {
    /// Show only this Pool
    #[arg(long, value_parser = dns_subdomain)]
    pool: Option<String>,
    #[command(flatten)]
    format: EncodingFlag,
}

pub async fn run(args: Args, connection: &Connection) -> Result<(), Error> {
    let cluster = connection.open().await?;
    let pool = args.pool.as_deref();
    let PooledList { items, unavailable } = cluster.shares(pool).await?;
    if items.is_empty() && pool.is_some() {
        // A misspelled Pool must not pass for an unused one.
        cluster.pools().await?.narrowed(pool)?;
    }
    for pool in unavailable {
        note(format_args!("warning: {pool}"));
    }

    let mut out = BufWriter::new(io::stdout());
    if let Some(encoding) = args.format.encoding {
        encoding.write_list(&mut out, &items)?;
    } else if items.is_empty() {
        note("No shares found: no namespace has jobs or recent usage.");
    } else {
        Table::new(SHARE_COLUMNS, false).write(&mut out, &items, Timestamp::now())?;
    }
    Ok(out.flush()?)
}
