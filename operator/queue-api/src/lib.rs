//! The aggregated API `queue.kondor.dev`, through which users reach their jobs.
//!
//! The API server proxies each call here. [`auth`] learns who made it and asks whether they may,
//! [`queue`] finds the JobBatch and asks its schedd, [`pools`] asks the negotiators, [`why`] puts
//! both together, [`spool`] moves files, and [`routes`] words the answer.

mod admission;
mod auth;
mod failure;
mod metrics;
mod peers;
mod pools;
mod queue;
mod routes;
mod server;
mod spool;
#[cfg(test)]
mod tests;
mod tls;
mod why;

use std::{io, net::Ipv4Addr};

use kondor_daemon::link;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::{auth::Gate, metrics::Metrics, pools::Pools, queue::Queue, spool::Spools};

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
    #[error("the queue API's certificate or key is not PEM: {0}")]
    Pem(#[from] rustls::pki_types::pem::Error),
    #[error("the queue API cannot use its certificate and key: {0}")]
    Tls(#[from] rustls::Error),
    #[error("the queue API cannot register its metrics: {0}")]
    Metrics(#[from] &'static prometheus::Error),
}

/// Serves until `shutdown` is cancelled.
pub async fn serve(config: Config, shutdown: CancellationToken) -> Result<(), Error> {
    let Config { client, token, certificate_pem, key_pem, port } = config;
    let tls = tls::acceptor(&certificate_pem, &key_pem)?;
    let listener = TcpListener::bind((Ipv4Addr::UNSPECIFIED, port))
        .await
        .map_err(|error| Error::Listen(port, error))?;
    let pools = Pools::new(client.clone(), {
        let token = token.clone();
        move |pool| token.negotiator(pool)
    });
    let spools = Spools::new(client.clone(), {
        let token = token.clone();
        move |access_point| token.spool(access_point)
    });
    let queue = Queue::new(client.clone(), move |access_point| token.queue(access_point));
    run(listener, tls, client, queue, pools, spools, shutdown).await
}

async fn run(
    listener: TcpListener,
    tls: tokio_rustls::TlsAcceptor,
    client: kube::Client,
    queue: Queue,
    pools: Pools,
    spools: Spools,
    shutdown: CancellationToken,
) -> Result<(), Error> {
    let (gate, follow_settings) = Gate::new(client);
    let routes =
        routes::router(gate.clone(), queue, pools, spools, Metrics::shared()?, shutdown.clone());
    tokio::join!(
        shutdown.run_until_cancelled(follow_settings),
        server::Server { tls, gate, routes, shutdown: shutdown.clone() }.run(listener),
    );
    Ok(())
}
