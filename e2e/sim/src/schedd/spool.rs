//! The real spool. Each call is waited for, so its threads add no chance to a run.

use std::{
    fs,
    num::NonZeroU32,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use anyhow::Result;
use futures::{
    FutureExt,
    channel::mpsc::{UnboundedSender, unbounded},
    future::{LocalBoxFuture, ready},
};
use kondor_protocol::{
    limits::MAX_CHUNK_BYTES,
    v1::{
        AttemptId, BatchChanges, End, FileEntry, Holder, JobAttempt, Piece, ReadOutputFileRequest,
        SaveRequest, Saved, piece::Piece as Kind, spool_client::SpoolClient,
        transfers_client::TransfersClient,
    },
};
use kondor_spool::{FILES, Metrics, Patience, Permits, Settings};
use prometheus::Registry;
use ring::digest::{SHA256, digest};
use tokio::runtime::{Builder, Runtime};
use tonic::{Status, service::Routes};

const FILE: &str = "result";

pub struct Spool {
    real: Arc<kondor_spool::Spool>,
    routes: Routes,
    feed: UnboundedSender<BatchChanges>,
    following: LocalBoxFuture<'static, ()>,
    metrics: Registry,
    files: PathBuf,
    runtime: Runtime,
}

impl Spool {
    pub fn open(folder: &Path, batches: BatchChanges) -> Result<Self> {
        let settings = Settings {
            namespace_quota_bytes: 1 << 30,
            max_concurrent_uploads: NonZeroU32::MIN,
            max_concurrent_downloads: NonZeroU32::MIN,
            patience: Patience { unknown_batch: Duration::ZERO, ..Patience::default() },
        };
        let metrics = Registry::new();
        let runtime =
            Builder::new_current_thread().enable_time().max_blocking_threads(1).build()?;
        let _within = runtime.enter();
        let real = kondor_spool::Spool::open(folder, settings, Metrics::register(&metrics)?)?;
        // The queue is asked earlier, so that a save can land after its attempt has ceased to count.
        let permits: Permits = Arc::new(|_, _| ready(Ok(String::new())).boxed());
        let ((feed, changes), follower) = (unbounded(), real.clone());
        let mut spool = Self {
            routes: real.add_services(Routes::default(), permits),
            real,
            feed,
            following: async move { follower.follow(changes).await }.boxed_local(),
            metrics,
            files: folder.join(FILES),
            runtime,
        };
        spool.hear(batches)?;
        Ok(spool)
    }

    pub fn hear(&mut self, changes: BatchChanges) -> Result<()> {
        self.feed.unbounded_send(changes)?;
        (&mut self.following).now_or_never();
        Ok(())
    }

    pub fn tidy(&self) -> Result<()> {
        Ok(self.runtime.block_on(self.real.sweep(SystemTime::now()))?)
    }

    pub fn save(&self, attempt: AttemptId, kind: Saved, data: &[u8]) -> Result<(), Status> {
        let entry =
            FileEntry { path: FILE.into(), size: data.len() as u64, ..FileEntry::default() };
        let chunks = data.chunks(MAX_CHUNK_BYTES).map(|chunk| Kind::Data(chunk.into()));
        let ending = [Kind::Sha256(hex::encode(digest(&SHA256, data))), Kind::End(End::default())];
        let pieces = [Kind::Begin(entry)].into_iter().chain(chunks).chain(ending);
        let request = SaveRequest {
            holder: Some(Holder { attempt: Some(attempt), ..Holder::default() }),
            kind: kind.into(),
            pieces: pieces.map(|it| Piece { piece: Some(it) }).collect(),
        };
        let mut client = TransfersClient::new(self.routes.clone());
        self.runtime.block_on(client.save_small(request)).map(drop)
    }

    pub fn output(&self, attempt: AttemptId) -> Result<Vec<u8>> {
        let job = Some(JobAttempt { index: attempt.index, attempt: attempt.number });
        let request =
            ReadOutputFileRequest { batch: attempt.batch, job, path: FILE.into(), offset: 0 };
        let mut client = SpoolClient::new(self.routes.clone());
        Ok(self.runtime.block_on(client.read_output_file(request))?.into_inner().data)
    }

    /// The files in its folder, and the bytes that count against quotas.
    pub fn contents(&self) -> Result<(usize, f64)> {
        // Files are removed in the background, on the one thread that this waits for.
        self.runtime.block_on(self.runtime.spawn_blocking(|| ()))?;
        let families = self.metrics.gather();
        let used = families.iter().filter(|it| it.name() == "kondor_spool_used_bytes");
        let bytes = used.flat_map(|it| it.get_metric()).map(|it| it.get_gauge().get_value()).sum();
        Ok((fs::read_dir(&self.files)?.count(), bytes))
    }
}
