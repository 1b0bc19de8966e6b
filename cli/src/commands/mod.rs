//! The subcommands. Each has its `Args` and a `run`, and opens the connection only if it needs one.

mod logs;
mod q;

use crate::{connection::Connection, error::Error};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the batches, or the jobs of one batch
    Q(q::Args),
    /// Print a job's output
    Logs(logs::Args),
}

impl Command {
    pub async fn run(self, connection: &Connection) -> Result<(), Error> {
        match self {
            Self::Q(args) => q::run(args, connection).await,
            Self::Logs(args) => logs::run(args, connection).await,
        }
    }
}
