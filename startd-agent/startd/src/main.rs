use std::{net::Ipv4Addr, path::PathBuf};

use anyhow::Context;
use clap::Parser;
use kondor_daemon::{Daemon, DaemonArgs};
use kondor_protocol::{NodeName, address::PEER_PORT};
use kondor_startd::{Files, Metrics, ScheddClients, Schedds, Warden, cpu, heartbeat, starters};
use tokio::net::TcpListener;

/// Relays between a node's starters and their schedds, reports to the negotiator, and applies the
/// node's policy to running jobs.
#[derive(Parser)]
#[command(version)]
struct Args {
    #[arg(long)]
    pool: String,
    /// The name of this Node.
    #[arg(long)]
    node: NodeName,
    /// The folder in which inputs are kept for later jobs.
    #[arg(long)]
    cache: PathBuf,
    /// The most that is kept there.
    #[arg(long)]
    cache_bytes: u64,
    #[command(flatten)]
    daemon: DaemonArgs,
}

fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(run(args));
    // Dropping the runtime would wait for name lookups.
    runtime.shutdown_background();
    result
}

async fn run(args: Args) -> anyhow::Result<()> {
    let Daemon { shutdown, readiness, token } = Daemon::start(args.daemon).await?;
    let metrics = Metrics::register(prometheus::default_registry())?;
    let negotiator = token.negotiator(&args.pool).context("--pool is not a valid name")?;
    let listener = TcpListener::bind((Ipv4Addr::UNSPECIFIED, PEER_PORT))
        .await
        .with_context(|| format!("could not listen on port {PEER_PORT}"))?;
    let schedds = Schedds::new(args.node.clone(), metrics.clone(), move |name| {
        let name = name.as_str();
        Ok(ScheddClients { relay: token.relay(name)?, spool: token.transfers(name)? })
    });
    let files = Files::new(schedds.clone(), &args.cache, args.cache_bytes, metrics.clone())
        .with_context(|| format!("could not empty the cache in {}", args.cache.display()))?;
    let (warden, limits) = (Warden::new(metrics.clone()), starters::Limits::default());
    readiness.set(true);
    // There is nothing to drain: starters keep their results, and attach again.
    tokio::select! {
        () = starters::serve(listener, schedds, files, warden.clone(), metrics.clone(), limits) => {}
        () = heartbeat::maintain(negotiator, args.node, warden.clone(), metrics) => {}
        () = cpu::sample(warden) => {}
        () = shutdown.cancelled() => {}
    }
    Ok(())
}
