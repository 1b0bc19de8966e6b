//! `kubectl kondor wait`.

use crate::{
    connection::Connection,
    error::Error,
    progress::{self, Patience},
    selection::batch_name,
};

#[derive(clap::Args)]
pub struct Args {
    /// The JobBatches
    #[arg(value_name = "BATCH", required = true, value_parser = batch_name)]
    batches: Vec<String>,
    #[command(flatten)]
    patience: Patience,
}

pub async fn run(args: Args, connection: &Connection) -> Result<(), Error> {
    progress::wait(&connection.open_in_namespace().await?, &args.batches, args.patience).await
}
