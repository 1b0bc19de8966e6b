use clap::Parser;
use kondor_daemon::{Daemon, DaemonArgs};

/// Keeps a Pool's ledger, and makes the slots that its queues need.
#[derive(Parser)]
#[command(version)]
struct Args {
    #[arg(long)]
    pool: String,
    /// Kondor's image, from which slots copy the starter.
    #[arg(long)]
    image: String,
    #[command(flatten)]
    daemon: DaemonArgs,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    let daemon = Daemon::start(args.daemon).await?;
    let client = kube::Client::try_default().await?;
    Ok(kondor_negotiator::shell::run(daemon, client, args.pool, args.image).await?)
}
