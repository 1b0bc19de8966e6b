//! The node's replicas of uploads, by hash. However many slots ask for one, it is downloaded once.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use kondor_protocol::{limits::MAX_CHUNK_BYTES, v1::FileEntry};
use tokio::{
    fs::File,
    io::{AsyncRead, AsyncWriteExt},
    sync::SetOnce,
};

use super::{Source, failure::Failure, lru::Lru};
use crate::{Metrics, lock};

/// No file weighs less than this share of the cache, which bounds the memory of its index.
const MAX_FILES: u64 = 1 << 17;
const BLOCK_BYTES: u64 = 4096;

pub type Reader = Box<dyn AsyncRead + Send + Unpin>;

pub struct Cache {
    folder: PathBuf,
    least_weight: u64,
    replicas: Mutex<Lru<Arc<str>, Replica>>,
    issued: AtomicU64,
    metrics: Metrics,
}

/// It is not evicted while it is held.
pub struct Replica {
    sha256: Arc<str>,
    /// Names its file. The hash would not do, as an evicted replica's file may still be there.
    number: u64,
    /// It is written and read in one step, as each step costs a change of threads.
    is_small: bool,
    outcome: SetOnce<Result<(), Miss>>,
}

/// Why there is no replica.
#[derive(Clone, Debug)]
enum Miss {
    Spool(Failure),
    Disk(String),
}

impl Cache {
    pub fn open(home: &Path, capacity: u64, metrics: Metrics) -> io::Result<Arc<Self>> {
        let folder = home.join("inputs");
        if folder.try_exists()? {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        Ok(Arc::new(Self {
            folder,
            least_weight: capacity / MAX_FILES,
            replicas: Mutex::new(Lru::new(capacity)),
            issued: AtomicU64::new(0),
            metrics,
        }))
    }

    /// Begins a download if need be, which goes on whatever becomes of the slot. Gives nothing if
    /// there is no room.
    pub fn hold(self: &Arc<Self>, source: &Source, file: &FileEntry) -> Option<Arc<Replica>> {
        let sha256: Arc<str> = file.sha256.as_str().into();
        let mut replicas = lock(&self.replicas);
        if let Some(replica) = replicas.get(&sha256) {
            self.metrics.cache_hits.inc();
            return Some(replica);
        }
        let number = self.issued.fetch_add(1, Ordering::Relaxed);
        let (is_small, outcome) = (file.size <= MAX_CHUNK_BYTES as u64, SetOnce::new());
        let replica = Arc::new(Replica { sha256: sha256.clone(), number, is_small, outcome });
        let weight = file.size.checked_next_multiple_of(BLOCK_BYTES)?.max(self.least_weight);
        let evicted = replicas.insert(sha256, replica.clone(), weight)?;
        self.metrics.cache_misses.inc();
        self.metrics.cache_bytes.set(replicas.weight() as i64);
        tokio::spawn(self.clone().fill(source.clone(), replica.clone(), evicted));
        Some(replica)
    }

    /// Waits for the download. Gives nothing if the slot had better ask the spool by itself: the
    /// disk has failed, or the download was refused, perhaps only to the job that began it.
    pub async fn read(&self, replica: &Replica) -> Result<Option<Reader>, Failure> {
        match replica.outcome.wait().await {
            Ok(()) => {}
            Err(Miss::Spool(passing @ Failure::Passing(_))) => return Err(passing.clone()),
            Err(_) => return Ok(None),
        }
        let opened = if replica.is_small {
            tokio::fs::read(self.path(replica)).await.map(|it| Box::new(io::Cursor::new(it)) as _)
        } else {
            File::open(self.path(replica)).await.map(|it| Box::new(it) as _)
        };
        if let Err(error) = &opened {
            self.discard(replica, error).await;
        }
        Ok(opened.ok())
    }

    /// For a replica that can't be read.
    pub async fn discard(&self, replica: &Replica, error: &io::Error) {
        tracing::warn!(%error, "could not read from the cache");
        self.forget(replica).await;
    }

    async fn fill(
        self: Arc<Self>,
        source: Source,
        replica: Arc<Replica>,
        evicted: Vec<Arc<Replica>>,
    ) {
        for old in evicted {
            self.remove_file(&old).await;
        }
        let outcome = self.download(&source, &replica).await;
        if let Err(miss) = &outcome {
            if let Miss::Disk(error) = miss {
                tracing::warn!(error, "could not write to the cache");
            }
            self.forget(&replica).await;
        }
        // Nobody else sets it.
        let _ = replica.outcome.set(outcome);
    }

    async fn download(&self, source: &Source, replica: &Replica) -> Result<(), Miss> {
        let disk = |error: io::Error| Miss::Disk(error.to_string());
        let mut download = source.read_input(&replica.sha256).await.map_err(Miss::Spool)?;
        if replica.is_small {
            let data = download.whole().await.map_err(Miss::Spool)?;
            return tokio::fs::write(self.path(replica), data).await.map_err(disk);
        }
        let mut file = File::create(self.path(replica)).await.map_err(disk)?;
        while let Some(data) = download.next().await.map_err(Miss::Spool)? {
            file.write_all(&data).await.map_err(disk)?;
        }
        file.flush().await.map_err(disk)
    }

    async fn forget(&self, replica: &Replica) {
        {
            let mut replicas = lock(&self.replicas);
            if replicas.get(&replica.sha256).is_some_and(|kept| kept.number == replica.number) {
                replicas.remove(&replica.sha256);
                self.metrics.cache_bytes.set(replicas.weight() as i64);
            }
        }
        self.remove_file(replica).await;
    }

    async fn remove_file(&self, replica: &Replica) {
        if let Err(error) = tokio::fs::remove_file(self.path(replica)).await
            && error.kind() != io::ErrorKind::NotFound
        {
            tracing::warn!(%error, "could not remove a file from the cache");
        }
    }

    fn path(&self, replica: &Replica) -> PathBuf {
        self.folder.join(replica.number.to_string())
    }
}
