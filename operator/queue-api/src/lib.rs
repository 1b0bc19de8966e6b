//! The aggregated API `queue.kondor.dev`, through which users reach their jobs.
//!
//! The API server proxies each call here. [`auth`] learns who made it and asks whether they may,
//! [`queue`] finds the JobBatch and asks its schedd, [`pools`] asks the negotiators, [`why`] puts
//! both together, [`spool`] moves files, [`backups`] whole queues, and [`routes`] words the answer.

mod admission;
mod auth;
mod backups;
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

use kondor_daemon::link::Links;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::{
    auth::Gate, backups::Backups, metrics::Metrics, peers::dial, pools::Pools, queue::Queue,
    spool::Spools,
};

pub struct Config {
    pub client: kube::Client,
    pub links: Links,
    pub port: u16,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the queue API cannot listen on port {0}: {1}")]
    Listen(u16, io::Error),
    #[error("the queue API cannot use its certificate and key: {0}")]
    Tls(#[from] rustls::Error),
    #[error("the queue API cannot register its metrics: {0}")]
    Metrics(#[from] &'static prometheus::Error),
}

/// Serves until `shutdown` is cancelled.
pub async fn serve(config: Config, shutdown: CancellationToken) -> Result<(), Error> {
    let Config { client, links, port } = config;
    let tls = tls::acceptor(links.certificate())?;
    let listener = TcpListener::bind((Ipv4Addr::UNSPECIFIED, port))
        .await
        .map_err(|error| Error::Listen(port, error))?;
    let daemons = Daemons {
        pools: Pools::new(client.clone(), dial(&links, Links::negotiator)),
        spools: Spools::new(client.clone(), dial(&links, Links::spool)),
        backups: Backups::new(client.clone(), dial(&links, Links::backups)),
        queue: Queue::new(client.clone(), dial(&links, Links::queue)),
    };
    run(listener, tls, client, daemons, shutdown).await
}

struct Daemons {
    queue: Queue,
    pools: Pools,
    spools: Spools,
    backups: Backups,
}

async fn run(
    listener: TcpListener,
    tls: tokio_rustls::TlsAcceptor,
    client: kube::Client,
    daemons: Daemons,
    shutdown: CancellationToken,
) -> Result<(), Error> {
    let (gate, follow_settings) = Gate::new(client);
    let routes = routes::router(gate.clone(), daemons, Metrics::shared()?, shutdown.clone());
    tokio::join!(
        shutdown.run_until_cancelled(follow_settings),
        server::Server { tls, gate, routes, shutdown: shutdown.clone() }.run(listener),
    );
    Ok(())
}
