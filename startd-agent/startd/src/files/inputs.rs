//! Sends a job the inputs that were uploaded for it.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use kondor_protocol::{
    limits::MAX_CHUNK_BYTES,
    paths::is_sha256,
    v1::{FetchInputs, FileEntry, piece::Piece as Kind},
};
use tokio::io::AsyncReadExt;

use super::{
    Files, Source,
    cache::{Reader, Replica},
    failure::{Failure, Fault},
    link::Outgoing,
    resolve::resolve,
};

/// How many of a job's files are downloaded at once, so that small ones share their round trips.
const DOWNLOADS_AT_ONCE: usize = 8;

/// A slot that runs short jobs asks this often, and not for each.
const PERMIT_LIFE: Duration = Duration::from_secs(2);

/// The schedd's word that a link may read a Listing. That is what lets it read those files from the
/// cache, whoever's job brought them there.
pub struct Permit {
    batch: u64,
    listing: String,
    given: Instant,
}

impl Files {
    pub(super) async fn send_inputs(
        &self,
        source: &Source,
        asked: FetchInputs,
        permit: &mut Option<Permit>,
        outgoing: &mut Outgoing,
    ) -> Result<(), Fault> {
        if !is_sha256(&asked.upload) {
            let why = "an input has a path, but job.upload names no upload; \
                       submit the batch with kubectl kondor submit";
            return Err(Failure::Lasting(why.into()).into());
        }
        let batch = source.attempt.batch;
        let is_valid = |it: &Permit| {
            (it.batch, &it.listing) == (batch, &asked.upload) && it.given.elapsed() < PERMIT_LIFE
        };
        if !permit.as_ref().is_some_and(is_valid) {
            source.permit(&asked.upload).await?;
            *permit = Some(Permit { batch, listing: asked.upload.clone(), given: Instant::now() });
        }
        let listing = self.listings.get(source, &asked.upload).await?;
        let files = resolve(&listing.files, &asked.inputs)?;
        for group in files.chunks(DOWNLOADS_AT_ONCE) {
            let replicas: Vec<_> = group.iter().map(|(_, file)| self.hold(source, file)).collect();
            for ((name, file), replica) in group.iter().zip(replicas) {
                let begin = FileEntry { path: name.clone(), sha256: String::new(), ..**file };
                outgoing.send(Kind::Begin(begin)).await?;
                if file.size > 0 {
                    // The files before it may have taken the room.
                    let replica = replica.or_else(|| self.hold(source, file));
                    self.send_data(source, file, replica, outgoing).await?;
                }
                if !file.is_folder {
                    outgoing.send(Kind::Sha256(file.sha256.clone())).await?;
                }
            }
        }
        Ok(())
    }

    fn hold(&self, source: &Source, file: &FileEntry) -> Option<Arc<Replica>> {
        (file.size > 0).then(|| self.cache.hold(source, file))?
    }

    async fn send_data(
        &self,
        source: &Source,
        file: &FileEntry,
        replica: Option<Arc<Replica>>,
        outgoing: &mut Outgoing,
    ) -> Result<(), Fault> {
        if let Some(replica) = replica
            && let Some(cached) = self.cache.read(&replica).await?
        {
            return self.send_cached(&replica, cached, file.size, outgoing).await;
        }
        self.metrics.cache_bypasses.inc();
        let mut download = source.read_input(&file.sha256).await?;
        while let Some(data) = download.next().await? {
            outgoing.send(Kind::Data(data)).await?;
        }
        Ok(())
    }

    async fn send_cached(
        &self,
        replica: &Replica,
        mut cached: Reader,
        size: u64,
        outgoing: &mut Outgoing,
    ) -> Result<(), Fault> {
        for start in (0..size).step_by(MAX_CHUNK_BYTES) {
            let mut data = vec![0; (size - start).min(MAX_CHUNK_BYTES as u64) as usize];
            if let Err(error) = cached.read_exact(&mut data).await {
                self.cache.discard(replica, &error).await;
                return Err(Failure::Passing(format!("the node's cache failed: {error}")).into());
            }
            outgoing.send(Kind::Data(data)).await?;
        }
        Ok(())
    }
}
