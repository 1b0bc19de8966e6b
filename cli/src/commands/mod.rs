//! The subcommands. Each has its `Args` and a `run`, and opens the connection only if it needs one.

mod lend;
mod logs;
mod q;
mod reclaim;
mod status;

use crate::{connection::Connection, error::Error};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the batches, or the jobs of one batch
    Q(q::Args),
    /// Print a job's output
    Logs(logs::Args),
    /// Show the Pools, with their groups, nodes and limits
    Status(status::Args),
    /// Lend nodes to a Pool for a time
    Lend(lend::Args),
    /// Take nodes back from their Pool
    Reclaim(reclaim::Args),
}

impl Command {
    pub async fn run(self, connection: &Connection) -> Result<(), Error> {
        match self {
            Self::Q(args) => q::run(args, connection).await,
            Self::Logs(args) => logs::run(args, connection).await,
            Self::Status(args) => status::run(args, connection).await,
            Self::Lend(args) => lend::run(args, connection).await,
            Self::Reclaim(args) => reclaim::run(args, connection).await,
        }
    }
}
