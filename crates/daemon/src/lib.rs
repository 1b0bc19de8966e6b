//! What every daemon needs: logs, metrics, health probes, a clean shutdown, and links to its peers.

mod backoff;
pub mod inbox;
pub mod link;
mod monitor;

use std::{io, net::Ipv4Addr};

use kondor_protocol::address::MONITOR_PORT;
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};
use tokio_util::sync::CancellationToken;
use tracing_subscriber::{filter::Targets, prelude::*};

pub use backoff::Backoff;
pub use monitor::Readiness;

#[derive(Debug, clap::Args)]
pub struct LogArgs {
    /// What to log, such as `info` or `info,kondor_schedd=debug`.
    #[arg(long, env = "KONDOR_LOG", default_value = "info")]
    log: Targets,
}

/// The settings of a daemon that is given the token.
#[derive(Debug, clap::Args)]
pub struct DaemonArgs {
    #[command(flatten)]
    log: LogArgs,
    /// The secret that Kondor's daemons show each other.
    #[arg(long, env = "KONDOR_TOKEN", hide_env_values = true)]
    token: link::Token,
}

/// A daemon before it has the token. The operator starts as this, since it makes the token.
pub struct Lifecycle {
    /// Cancelled by SIGTERM or SIGINT.
    pub shutdown: CancellationToken,
    pub readiness: Readiness,
}

impl Lifecycle {
    /// Starts logging, and serves the probes and prometheus' default registry.
    pub async fn start(args: LogArgs) -> io::Result<Self> {
        tracing_subscriber::registry().with(tracing_subscriber::fmt::layer()).with(args.log).init();
        exit_on_panic();
        let readiness = Readiness::default();
        let listener = TcpListener::bind((Ipv4Addr::UNSPECIFIED, MONITOR_PORT)).await?;
        tokio::spawn(axum::serve(listener, monitor::routes(readiness.clone())).into_future());
        tracing::info!(version = env!("CARGO_PKG_VERSION"), "starting");
        Ok(Self { shutdown: on_termination()?, readiness })
    }
}

/// A [`Lifecycle`] and the token.
#[derive(Clone)]
pub struct Daemon {
    /// Cancelled by SIGTERM or SIGINT.
    pub shutdown: CancellationToken,
    pub readiness: Readiness,
    pub token: link::Token,
}

impl Daemon {
    pub async fn start(args: DaemonArgs) -> io::Result<Self> {
        let Lifecycle { shutdown, readiness } = Lifecycle::start(args.log).await?;
        Ok(Self { shutdown, readiness, token: args.token })
    }
}

/// A daemon that has lost a task would pass its probes and do nothing. A restart loses no job.
fn exit_on_panic() {
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!("{panic}");
        std::process::exit(101);
    }));
}

fn on_termination() -> io::Result<CancellationToken> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let shutdown = CancellationToken::new();
    let trigger = shutdown.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("shutting down");
        trigger.cancel();
    });
    Ok(shutdown)
}
