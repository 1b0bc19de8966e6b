//! The aggregated API `queue.kondor.dev`, through which users reach their jobs.

use std::{io, net::Ipv4Addr};

use kondor_daemon::link;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub struct Config {
    pub client: kube::Client,
    pub token: link::Token,
    /// The serving certificate, followed by any intermediates.
    pub certificate_pem: String,
    pub key_pem: String,
    pub port: u16,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the queue API cannot listen on port {0}: {1}")]
    Listen(u16, io::Error),
}

/// Serves until `shutdown` is cancelled.
pub async fn serve(config: Config, shutdown: CancellationToken) -> Result<(), Error> {
    let _listener = TcpListener::bind((Ipv4Addr::UNSPECIFIED, config.port))
        .await
        .map_err(|error| Error::Listen(config.port, error))?;
    shutdown.cancelled().await;
    Ok(())
}
