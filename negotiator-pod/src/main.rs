use clap::Parser;
use kondor_daemon::{Daemon, DaemonArgs};
use kondor_negotiator::slot_pod::Installation;

/// Keeps a Pool's ledger, and makes the slots that its queues need.
#[derive(Parser)]
#[command(version)]
struct Args {
    #[arg(long)]
    pool: String,
    /// Kondor's image, from which slots copy the starter.
    #[arg(long)]
    image: String,
    /// A Secret with which placeholders pull that image. It may be repeated.
    #[arg(long = "image-pull-secret")]
    image_pull_secrets: Vec<String>,
    #[command(flatten)]
    daemon: DaemonArgs,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    let daemon = Daemon::start(args.daemon).await?;
    let client = kube::Client::try_default().await?;
    let namespace = client.default_namespace().to_owned();
    let installation =
        Installation { namespace, image: args.image, image_pull_secrets: args.image_pull_secrets };
    Ok(kondor_negotiator::shell::run(daemon, client, &args.pool, installation).await?)
}
