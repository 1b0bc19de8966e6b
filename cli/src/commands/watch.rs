//! `kubectl kondor watch`.

use crate::{connection::Connection, error::Error, progress, selection::batch_name};

#[derive(clap::Args)]
pub struct Args {
    /// The JobBatches [default: those that have not ended]
    #[arg(value_name = "BATCH", value_parser = batch_name)]
    batches: Vec<String>,
}

pub async fn run(args: Args, connection: &Connection) -> Result<(), Error> {
    let cluster = if args.batches.is_empty() {
        connection.open().await?
    } else {
        connection.open_in_namespace().await?
    };
    progress::watch(&cluster, &args.batches).await
}
