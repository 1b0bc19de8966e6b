//! The subcommands. Each has its `Args` and a `run`, and opens the connection only if it needs one.

mod ad;
mod eval;
mod lend;
mod logs;
mod q;
mod reclaim;
mod status;
mod userprio;
mod why;

use crate::{connection::Connection, error::Error};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the batches, or the jobs of one batch
    Q(q::Args),
    /// Print a job's output
    Logs(logs::Args),
    /// Say why the jobs of a batch wait, or one of them
    Why(why::Args),
    /// Show the Pools, with their groups, nodes and limits
    Status(status::Args),
    /// Show the shares of namespaces and owners, in the order in which they are served
    Userprio(userprio::Args),
    /// Print the ClassAd of a node or of a batch
    Ad(ad::Args),
    /// Evaluate ClassAd expressions
    Eval(eval::Args),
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
            Self::Why(args) => why::run(args, connection).await,
            Self::Status(args) => status::run(args, connection).await,
            Self::Userprio(args) => userprio::run(args, connection).await,
            Self::Ad(args) => ad::run(args, connection).await,
            Self::Eval(args) => eval::run(args, connection).await,
            Self::Lend(args) => lend::run(args, connection).await,
            Self::Reclaim(args) => reclaim::run(args, connection).await,
        }
    }
}
