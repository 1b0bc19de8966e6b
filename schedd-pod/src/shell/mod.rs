//! Threads, sockets and clocks around the queue.

mod engine;
mod metrics;
mod negotiator_link;
mod queue_service;
mod relay_service;
mod spool_feed;

use std::{path::Path, time::Duration};

use kondor_daemon::{Backoff, Daemon, link};
use kondor_protocol::{
    limits::MAX_MESSAGE_BYTES,
    v1::{queue_server::QueueServer, relay_server::RelayServer},
};
use kondor_spool::Spool;
use tonic::service::Routes;

use crate::store::{self, Store};
use engine::Engine;
use metrics::Metrics;
use queue_service::QueueService;
use relay_service::RelayService;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Spool(#[from] kondor_spool::Error),
    #[error(transparent)]
    Transport(#[from] tonic::transport::Error),
    #[error(transparent)]
    Metrics(#[from] prometheus::Error),
    #[error(transparent)]
    Engine(#[from] tokio::task::JoinError),
}

/// Runs until the daemon is told to stop, or the store fails. A failed commit leaves memory ahead
/// of the disk, and a restart is the way back.
pub async fn run(
    daemon: Daemon,
    access_point: &str,
    pool: &str,
    data: &Path,
    expire_after: Duration,
    spool: kondor_spool::Settings,
) -> Result<(), Error> {
    let Some(store) = daemon.shutdown.run_until_cancelled(open_when_free(data)).await else {
        return Ok(());
    };
    let store = store?;
    // The store's lock guards the spool too.
    let spool_metrics = kondor_spool::Metrics::register(prometheus::default_registry())?;
    let spool = Spool::open(data, spool, spool_metrics)?;
    let reader = store.reader();
    let (engine, inbox) = Engine::new(store, access_point, expire_after, Metrics::register()?)?;
    let runtime = tokio::runtime::Handle::current();
    let shutdown = daemon.shutdown.clone();
    let mut engine = tokio::task::spawn_blocking(move || engine.run(&runtime, &shutdown));

    tokio::spawn(negotiator_link::maintain(daemon.token.negotiator(pool)?, inbox.clone()));
    tokio::spawn(spool_feed::maintain(spool.clone(), inbox.clone()));
    tokio::spawn(spool.clone().keep_tidy());
    let queue = QueueServer::new(QueueService::new(inbox.clone(), reader))
        .max_decoding_message_size(MAX_MESSAGE_BYTES);
    let routes = Routes::new(queue).add_service(RelayServer::new(RelayService::new(inbox)));
    daemon.readiness.set(true);
    tokio::select! {
        ended = &mut engine => Ok(ended??),
        served = link::serve(spool.add_services(routes), daemon.token) => {
            daemon.shutdown.cancel();
            engine.await??;
            Ok(served?)
        }
    }
}

/// A deleted pod's replacement can start before the old schedd has exited.
async fn open_when_free(data: &Path) -> Result<Store, store::Error> {
    let mut backoff = Backoff::default();
    loop {
        match Store::open(data) {
            Err(error @ store::Error::InUse) => tracing::info!("waiting: {error}"),
            opened => return opened,
        }
        backoff.pause().await;
    }
}
