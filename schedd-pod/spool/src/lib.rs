//! The files that an access point keeps for its jobs: what users upload, and what jobs save.
//!
//! It shares the schedd's process and volume, but neither the queue's store nor its thread. All it
//! knows of the queue is the feed of batches. It answers a change only once that is on disk.

mod batches;
mod contents;
pub mod database;
mod error;
mod intake;
mod listing;
mod metrics;
mod outflow;
mod quota;
mod spool_service;
mod store;
mod transfers_service;
mod turns;
mod upkeep;
mod uploads;
mod volume;

use std::{
    num::NonZeroU32,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use kondor_protocol::v1::{spool_server::SpoolServer, transfers_server::TransfersServer};
use tokio::sync::{Semaphore, watch};
use tonic::{Response, Status, service::Routes};

use batches::Batches;
pub use error::Error;
pub use metrics::Metrics;
use spool_service::SpoolService;
use store::Store;
pub use store::{DATABASE, FILES};
pub use transfers_service::Permits;
use transfers_service::TransfersService;
use turns::Turns;
use uploads::Progresses;
pub use volume::Volume;

/// How much of small saves may wait for a commit. Those past it are refused, and come again.
const SMALL_SAVES_BYTES: usize = 8 << 20;

type Answer<T> = Result<Response<T>, Status>;

#[derive(Clone, Copy, clap::Args)]
pub struct Settings {
    /// The most that one namespace may keep in the spool.
    #[arg(long)]
    pub namespace_quota_bytes: u64,
    /// How many large inputs and checkpoints are sent to nodes at once.
    #[arg(long)]
    pub max_concurrent_uploads: NonZeroU32,
    /// How many jobs' large outputs and checkpoints are received at once.
    #[arg(long)]
    pub max_concurrent_downloads: NonZeroU32,
    #[arg(skip)]
    pub patience: Patience,
}

#[derive(Clone, Copy)]
pub struct Patience {
    /// How long a transfer may stand still before it loses its turn.
    pub stall: Duration,
    /// How long a call waits for the feed to tell of its batch.
    pub unknown_batch: Duration,
}

impl Default for Patience {
    fn default() -> Self {
        Self { stall: Duration::from_mins(1), unknown_batch: Duration::from_secs(5) }
    }
}

pub struct Spool {
    store: Store,
    batches: watch::Sender<Batches>,
    doing_chores: tokio::sync::Mutex<()>,
    progresses: Progresses,
    to_nodes: Turns,
    from_nodes: Turns,
    small_saves: Semaphore,
    patience: Patience,
    metrics: Metrics,
}

impl Spool {
    /// Opens the spool below `data`. The caller must see to it that no other process has it open.
    pub fn open(data: &Path, settings: Settings, metrics: Metrics) -> Result<Arc<Self>, Error> {
        Ok(Arc::new(Self {
            store: Store::open(data, settings.namespace_quota_bytes, &metrics)?,
            batches: watch::Sender::default(),
            doing_chores: tokio::sync::Mutex::default(),
            progresses: Progresses::default(),
            to_nodes: Turns::new(settings.max_concurrent_uploads, "upload", &metrics.transfers),
            from_nodes: Turns::new(
                settings.max_concurrent_downloads,
                "download",
                &metrics.transfers,
            ),
            small_saves: Semaphore::new(SMALL_SAVES_BYTES),
            patience: settings.patience,
            metrics,
        }))
    }

    pub fn add_services(self: &Arc<Self>, routes: Routes, permits: Permits) -> Routes {
        routes
            .add_service(SpoolServer::new(SpoolService(self.clone())))
            .add_service(TransfersServer::new(TransfersService { spool: self.clone(), permits }))
    }

    /// For a backup: puts links to the spool's files below `folder`, and gives a snapshot of their
    /// rows. The spool stands still from then until `meanwhile` has ended.
    pub async fn snapshot<T: Send + 'static>(
        &self,
        folder: PathBuf,
        meanwhile: impl FnOnce() -> T + Send + 'static,
    ) -> Result<(rusqlite::Connection, T), Error> {
        self.store.snapshot(folder, meanwhile).await
    }
}

/// Keeps disks and hashing off the thread that serves the queue's streams.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|_| Error::Stopping)?
}

/// A panic ends the process, so no lock is ever found poisoned.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
