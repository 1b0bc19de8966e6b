//! Watches, sockets and clocks around the ledger.

mod engine;
mod history;
mod metrics;
mod pods;
mod service;
mod watches;

use kondor_daemon::{Daemon, link};
use kondor_lease::{Election, Lost};
use kondor_protocol::{
    address, limits::MAX_MESSAGE_BYTES, v1::negotiator_server::NegotiatorServer,
};
use tonic::service::Routes;

use crate::slot_pod::Installation;
use engine::Engine;
use history::Store;
use metrics::Metrics;
use pods::Pods;
use service::NegotiatorService;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Serve(#[from] link::ServeError),
    #[error(transparent)]
    Lease(#[from] Lost),
    #[error(transparent)]
    Metrics(#[from] prometheus::Error),
}

/// Matches only while it holds its Pool's Lease: the pod of a lost node may run on beside its successor.
pub async fn run(
    daemon: Daemon,
    client: kube::Client,
    pool: &str,
    pod_name: String,
    installation: Installation,
) -> Result<(), Error> {
    let election = Election::new(&client, address::negotiator(pool), pod_name);
    let outcome = match daemon.shutdown.run_until_cancelled(election.win()).await {
        None => Ok(()),
        Some(()) => tokio::select! {
            biased;
            lost = election.hold() => return Err(lost.into()),
            served = lead(&daemon, client, pool, installation) => served,
        },
    };
    election.resign().await;
    outcome
}

/// Runs until the daemon is told to stop, and then saves the usage history.
async fn lead(
    daemon: &Daemon,
    client: kube::Client,
    pool: &str,
    installation: Installation,
) -> Result<(), Error> {
    let opened = daemon.shutdown.run_until_cancelled(Store::open(client.clone(), pool)).await;
    let Some((store, history)) = opened else { return Ok(()) };
    let (inbox, requests) = engine::inbox();
    let pods = Pods::new(client.clone(), inbox.clone());
    let watches = watches::spawn_all(&client, pool, installation.clone(), &inbox);
    let mut engine = Engine::new(requests, pods, installation, history, Metrics::register()?);
    let keeper = store.clone().map(|store| tokio::spawn(store.keep(engine.histories())));
    let service = NegotiatorServer::new(NegotiatorService::new(inbox, engine.summaries()))
        .max_decoding_message_size(MAX_MESSAGE_BYTES);
    let work = async {
        engine.catch_up(watches).await;
        tracing::info!("the ledger is built");
        let (listener, pool) = (link::listen().await?, pool.to_owned());
        let admits = move |caller: &_, method: &_| service::admits(&pool, caller, method);
        daemon.readiness.set(true);
        tokio::select! {
            () = engine.run() => Ok(()),
            served = daemon.links.serve(listener, Routes::new(service), admits) => served,
        }
    };
    let served = daemon.shutdown.run_until_cancelled(work).await;
    keeper.inspect(|keeper| keeper.abort());
    if let (Some(store), Some(history)) = (store, engine.last_history()) {
        store.save(&history).await;
    }
    Ok(served.unwrap_or(Ok(()))?)
}
