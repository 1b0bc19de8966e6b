//! Watches, sockets and clocks around the ledger.

mod engine;
mod metrics;
mod pods;
mod service;
mod watches;

use kondor_daemon::{Daemon, link};
use kondor_protocol::{limits::MAX_MESSAGE_BYTES, v1::negotiator_server::NegotiatorServer};
use tonic::service::Routes;

use crate::slot_pod::Installation;
use engine::Engine;
use metrics::Metrics;
use pods::Pods;
use service::NegotiatorService;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Transport(#[from] tonic::transport::Error),
    #[error(transparent)]
    Metrics(#[from] prometheus::Error),
}

/// Runs until the daemon is told to stop. There is nothing to save.
pub async fn run(
    daemon: Daemon,
    client: kube::Client,
    pool: &str,
    installation: Installation,
) -> Result<(), Error> {
    let (inbox, requests) = engine::inbox();
    let pods = Pods::new(client.clone(), inbox.clone());
    let watches = watches::spawn_all(&client, pool, &inbox);
    let mut engine = Engine::new(requests, pods, installation, Metrics::register()?);
    let service = NegotiatorServer::new(NegotiatorService::new(inbox, engine.summaries()))
        .max_decoding_message_size(MAX_MESSAGE_BYTES);
    let work = async {
        engine.catch_up(watches).await;
        tracing::info!("the ledger is built");
        daemon.readiness.set(true);
        tokio::select! {
            () = engine.run() => Ok(()),
            served = link::serve(Routes::new(service), daemon.token.clone()) => served,
        }
    };
    Ok(daemon.shutdown.run_until_cancelled(work).await.unwrap_or(Ok(()))?)
}
