use clap::Parser;
use kondor_daemon::{Daemon, DaemonArgs};
use kondor_schedd::shell::{self, Settings};

/// Keeps an AccessPoint's queue, and gives its jobs to slots.
#[derive(Parser)]
#[command(version)]
struct Args {
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    daemon: DaemonArgs,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let Args { settings, daemon } = Args::parse();
    let Some(daemon) = Daemon::start(daemon).await? else { return Ok(()) };
    Ok(shell::run(daemon, settings).await?)
}
