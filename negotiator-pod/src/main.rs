use clap::Parser;
use kondor_daemon::{Daemon, DaemonArgs};
use kondor_negotiator::slot_pod::{Installation, Seal};

/// Keeps a Pool's ledger, and makes the slots that its queues need.
#[derive(Parser)]
#[command(version)]
struct Args {
    #[arg(long)]
    pool: String,
    /// This replica's name in the Pool's Lease.
    #[arg(long, env = "POD_NAME")]
    identity: String,
    /// Kondor's image, from which slots copy the starter.
    #[arg(long)]
    image: String,
    /// A Secret with which placeholders pull that image. It may be repeated.
    #[arg(long = "image-pull-secret")]
    image_pull_secrets: Vec<String>,
    #[command(flatten)]
    daemon: DaemonArgs,
}

/// The ledger has the main thread, so that a long pass does not lose the Lease.
#[tokio::main(worker_threads = 1)]
async fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    let Some(daemon) = Daemon::start(args.daemon).await? else { return Ok(()) };
    let client = kondor_lease::client().await?;
    let installation = Installation {
        namespace: client.default_namespace().to_owned(),
        image: args.image,
        image_pull_secrets: args.image_pull_secrets,
        authorities: daemon.links.trust().pem().to_owned(),
        seal: Seal::new(daemon.links.seal_key()),
    };
    Ok(kondor_negotiator::shell::run(daemon, client, &args.pool, args.identity, installation)
        .await?)
}
