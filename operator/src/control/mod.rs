//! What the reconcilers share: caches, links to the daemons, and ways to write to the API server.

mod cache;
pub mod conditions;
mod driver;
mod metrics;
mod objects;
mod peers;
pub mod status;

use std::sync::{Mutex, MutexGuard, PoisonError};

use k8s_openapi::api::core::v1::{Namespace, Node};
use kondor_crds::{AccessPoint, JobBatch, Pool};
use kondor_daemon::link::Token;
use kondor_protocol::v1::PoolSummary;
use kube::{
    Client,
    core::{DeserializeGuard, PartialObjectMeta},
    runtime::events::{Recorder, Reporter},
};
use tokio::sync::Notify;

use crate::{
    access_point::Queue, batch::Throttle, credentials::Credentials, digest, workload::Installation,
};
pub use cache::{Cache, Change};
pub use driver::drive;
use metrics::Metrics;
pub use objects::Objects;
pub use peers::{Peers, Sight};

/// The operator's name as a field manager, in labels and in Events.
pub const MANAGER: &str = "kondor-operator";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Kube(#[from] kube::Error),
    #[error("the schedd failed: {}", .0.message())]
    Schedd(#[from] tonic::Status),
    #[error("a daemon's address is not valid: {0}")]
    Address(#[from] tonic::transport::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("no answer in time")]
    Timeout(#[from] tokio::time::error::Elapsed),
}

impl Error {
    /// The API server's words, if it has judged a request rather than failed to serve it.
    pub fn refusal(&self) -> Option<&str> {
        match self {
            Self::Kube(kube::Error::Api(status)) if matches!(status.code, 400 | 403 | 422) => {
                Some(&status.message)
            }
            _ => None,
        }
    }
}

pub struct Context {
    pub client: Client,
    pub installation: Installation,
    pub token: Token,
    pub token_digest: String,
    pub recorder: Recorder,
    pub metrics: Metrics,

    pub pools: Cache<DeserializeGuard<Pool>>,
    pub access_points: Cache<DeserializeGuard<AccessPoint>>,
    pub batches: Cache<DeserializeGuard<JobBatch>>,
    pub nodes: Cache<PartialObjectMeta<Node>>,
    pub namespaces: Cache<PartialObjectMeta<Namespace>>,

    pub negotiators: Peers<PoolSummary>,
    pub schedds: Peers<Queue>,
    /// Signalled when a schedd may hold a batch whose JobBatch is gone.
    pub sweep: Notify,
    pub batch_writes: Mutex<Throttle>,
}

impl Context {
    pub fn new(
        client: Client,
        installation: Installation,
        credentials: &Credentials,
        identity: &str,
    ) -> anyhow::Result<Self> {
        let reporter = Reporter { controller: MANAGER.into(), instance: Some(identity.into()) };
        Ok(Self {
            recorder: Recorder::new(client.clone(), reporter),
            client,
            installation,
            token: credentials.token.parse()?,
            token_digest: digest::of(&credentials.token),
            metrics: Metrics::register()?,
            pools: Cache::new(),
            access_points: Cache::new(),
            batches: Cache::new(),
            nodes: Cache::new(),
            namespaces: Cache::new(),
            negotiators: Peers::new(),
            schedds: Peers::new(),
            sweep: Notify::new(),
            batch_writes: Mutex::default(),
        })
    }
}

/// A panic ends the process, so no lock is ever seen poisoned.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
