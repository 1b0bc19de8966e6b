use std::{path::PathBuf, time::Duration};

use clap::Parser;
use kondor_daemon::{Daemon, DaemonArgs};

/// Keeps an AccessPoint's queue, and gives its jobs to slots.
#[derive(Parser)]
#[command(version)]
struct Args {
    #[arg(long)]
    access_point: String,
    #[arg(long)]
    pool: String,
    /// The folder of the store and the spool.
    #[arg(long)]
    data: PathBuf,
    /// How long a batch's logs and files are kept after it ends.
    #[arg(long)]
    expire_after_secs: u64,
    #[command(flatten)]
    spool: kondor_spool::Settings,
    #[command(flatten)]
    daemon: DaemonArgs,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let Args { access_point, pool, data, expire_after_secs, spool, daemon } = Args::parse();
    let daemon = Daemon::start(daemon).await?;
    let expire_after = Duration::from_secs(expire_after_secs);
    Ok(kondor_schedd::shell::run(daemon, &access_point, &pool, &data, expire_after, spool).await?)
}
