use std::path::PathBuf;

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
    /// The folder of the store.
    #[arg(long)]
    data: PathBuf,
    #[command(flatten)]
    daemon: DaemonArgs,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    let daemon = Daemon::start(args.daemon).await?;
    Ok(kondor_schedd::shell::run(daemon, &args.access_point, &args.pool, &args.data).await?)
}
