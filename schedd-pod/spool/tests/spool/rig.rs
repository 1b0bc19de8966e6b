use std::{
    fs,
    num::NonZeroU32,
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

use futures::{FutureExt, StreamExt, TryStreamExt, future::ready, stream};
use kondor_protocol::{
    limits::{MAX_CHUNK_BYTES, MAX_MESSAGE_BYTES, MAX_UPLOAD_BYTES},
    v1::{
        AttemptId, BatchChanges, BatchSummary, Blob, CheckUploadsRequest, Chunk, End, FileEntry,
        Holder, JobAttempt, Listing, Piece, ReadOutputFileRequest, RestoreRequest, SaveRequest,
        Saved, UploadName, WriteUploadRequest, piece::Piece as Kind, spool_client::SpoolClient,
        transfers_client::TransfersClient,
    },
};
use kondor_spool::{Error, Metrics, Patience, Permits, Settings, Spool};
use prometheus::{Registry, TextEncoder};
use prost::Message;
use ring::digest::{SHA256, digest};
use tempfile::TempDir;
use tokio::net::TcpListener;
use tonic::{
    Code, Response, Status, Streaming,
    service::Routes,
    transport::{Channel, Endpoint, Server, server::TcpIncoming},
};

pub const MIB: usize = 1 << 20;
pub const QUOTA: usize = 6 * MIB;
/// What a saved file named `out` counts for, besides its content.
pub const ROW: usize = 256 + 3;
pub const NAMESPACE: &str = "ours";

pub fn content(bytes: usize, seed: usize) -> Vec<u8> {
    let pattern: Vec<_> = (0..251).map(|at| (at + seed) as u8).collect();
    pattern.repeat(bytes / pattern.len() + 1)[..bytes].to_vec()
}

pub fn blob(data: &[u8]) -> Blob {
    Blob { sha256: hex::encode(digest(&SHA256, data)), size: data.len() as u64 }
}

pub fn entry(path: &str, data: &[u8]) -> FileEntry {
    let Blob { sha256, size } = blob(data);
    FileEntry { path: path.into(), size, sha256, ..FileEntry::default() }
}

pub fn batch(cluster: u64, upload: &str) -> BatchSummary {
    let (uid, namespace, upload) = (cluster.to_string(), NAMESPACE.into(), upload.into());
    BatchSummary { uid, namespace, cluster, upload, ..BatchSummary::default() }
}

pub fn changed(batches: &[BatchSummary]) -> BatchChanges {
    BatchChanges { changed: batches.to_vec(), deleted: Vec::new() }
}

/// Of job 0 in batch 1.
pub fn attempt(number: u32) -> AttemptId {
    AttemptId { batch: 1, index: 0, number }
}

/// The queue believes every claim but `stranger`.
pub fn holder(attempt: AttemptId) -> Option<Holder> {
    Some(Holder { attempt: Some(attempt), ..Holder::default() })
}

pub fn pieces(files: &[(&str, &[u8])]) -> Vec<Piece> {
    let mut kinds = Vec::new();
    for (path, data) in files {
        kinds.push(Kind::Begin(FileEntry { sha256: String::new(), ..entry(path, data) }));
        kinds.extend(data.chunks(MAX_CHUNK_BYTES).map(|chunk| Kind::Data(chunk.to_vec())));
        kinds.push(Kind::Sha256(blob(data).sha256));
    }
    kinds.push(Kind::End(End::default()));
    kinds.into_iter().map(|kind| Piece { piece: Some(kind) }).collect()
}

#[track_caller]
pub fn assert_refused<T>(answer: Result<T, Status>, code: Code, words: &str) {
    let status = answer.err().expect("it was not refused");
    assert!(status.code() == code && status.message().contains(words), "{status:?}");
}

pub async fn eventually(condition: impl Fn() -> bool) {
    let waiting = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), waiting).await.expect("waited in vain");
}

pub async fn read_all(
    answer: Result<Response<Streaming<Chunk>>, Status>,
) -> Result<Vec<u8>, Status> {
    answer?.into_inner().map_ok(|chunk| chunk.data).try_concat().await
}

/// A spool that runs one large transfer each way.
pub struct Rig {
    pub spool: Arc<Spool>,
    pub users: SpoolClient<Channel>,
    pub nodes: TransfersClient<Channel>,
    pub data: Arc<TempDir>,
    /// The upload that the queue says each batch names: the Listing that was sealed last.
    pub named: Arc<Mutex<String>>,
    registry: Registry,
}

impl Rig {
    /// It has heard of batch 1.
    pub async fn start() -> Self {
        Self::start_with(Patience::default()).await
    }

    pub async fn start_with(patience: Patience) -> Self {
        let rig = Self::open(Arc::new(TempDir::new().unwrap()), patience).await.unwrap();
        rig.hear([changed(&[batch(1, "")])]).await;
        rig
    }

    /// As after a crash: the old one puts nothing in order. The new one has heard nothing.
    pub async fn restart(&self) -> Result<Self, Error> {
        Self::open(self.data.clone(), Patience::default()).await
    }

    async fn open(data: Arc<TempDir>, patience: Patience) -> Result<Self, Error> {
        let settings = Settings {
            namespace_quota_bytes: QUOTA as u64,
            max_concurrent_uploads: NonZeroU32::MIN,
            max_concurrent_downloads: NonZeroU32::MIN,
            patience,
        };
        let registry = Registry::new();
        let spool = Spool::open(data.path(), settings, Metrics::register(&registry).unwrap())?;
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let endpoint = Endpoint::from_shared(format!("http://{}", listener.local_addr().unwrap()));
        let channel = endpoint.unwrap().initial_stream_window_size(128 << 10).connect_lazy();
        let named = Arc::<Mutex<String>>::default();
        let upload = named.clone();
        let permits: Permits = Arc::new(move |_, holder| {
            let permit = (holder.claim != "stranger").then(|| upload.lock().unwrap().clone());
            ready(permit.ok_or_else(|| Status::permission_denied("no such slot"))).boxed()
        });
        let server = Server::builder().add_routes(spool.add_services(Routes::default(), permits));
        let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
        tokio::spawn(server.serve_with_incoming(incoming));
        let users = SpoolClient::new(channel.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES);
        Ok(Self { spool, users, nodes: TransfersClient::new(channel), data, named, registry })
    }

    /// A whole feed, whose first message lists every batch.
    pub async fn hear<const N: usize>(&self, feed: [BatchChanges; N]) {
        self.spool.follow(stream::iter(feed)).await;
    }

    pub async fn sweep_in(&self, hours: u64) {
        self.spool.sweep(SystemTime::now() + Duration::from_hours(hours)).await.unwrap();
    }

    pub fn metric(&self, name: &str) -> usize {
        let page = TextEncoder.encode_to_string(&self.registry.gather()).unwrap();
        page.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok()).unwrap_or(0)
    }

    pub fn used(&self) -> usize {
        self.metric("kondor_spool_used_bytes{namespace=\"ours\"}")
    }

    pub fn files(&self) -> usize {
        fs::read_dir(self.data.path().join("spool/files")).unwrap().count()
    }

    /// The offset from which it is missing.
    pub async fn check(&mut self, blob: Blob) -> Result<Option<usize>, Status> {
        let request = CheckUploadsRequest { namespace: NAMESPACE.into(), blobs: vec![blob] };
        let missing = self.users.check_uploads(request).await?.into_inner();
        Ok(missing.uploads.first().map(|upload| upload.offset as usize))
    }

    pub async fn write(&mut self, blob: &Blob, offset: usize, data: &[u8]) -> Result<(), Status> {
        let (namespace, blob, data) = (NAMESPACE.into(), Some(blob.clone()), data.to_vec());
        let request = WriteUploadRequest { namespace, blob, offset: offset as u64, data };
        self.users.write_upload(request).await.map(drop)
    }

    pub async fn upload(&mut self, data: &[u8]) -> Result<String, Status> {
        let blob = blob(data);
        for (at, part) in data.chunks(MAX_UPLOAD_BYTES).enumerate() {
            self.write(&blob, at * MAX_UPLOAD_BYTES, part).await?;
        }
        Ok(blob.sha256)
    }

    pub async fn seal(&mut self, files: Vec<FileEntry>) -> Result<String, Status> {
        let sha256 = self.upload(&Listing { files }.encode_to_vec()).await?;
        let name = UploadName { namespace: NAMESPACE.into(), sha256: sha256.clone() };
        self.named.lock().unwrap().clone_from(&sha256);
        self.users.seal_listing(name).await.map(|_| sha256)
    }

    /// Uploads one file and a Listing of it, whose hash it gives.
    pub async fn submit(&mut self, data: &[u8]) -> String {
        self.upload(data).await.unwrap();
        self.seal(vec![entry("input", data)]).await.unwrap()
    }

    pub async fn read_upload(&mut self, data: &[u8]) -> Result<Vec<u8>, Status> {
        let name = UploadName { namespace: NAMESPACE.into(), sha256: blob(data).sha256 };
        read_all(self.users.read_upload(name).await).await
    }

    /// Saves one file, named `out`.
    pub async fn save(&self, number: u32, kind: Saved, data: &[u8]) -> Result<(), Status> {
        self.save_pieces(attempt(number), kind, pieces(&[("out", data)])).await
    }

    pub async fn save_pieces(
        &self,
        attempt: AttemptId,
        kind: Saved,
        pieces: Vec<Piece>,
    ) -> Result<(), Status> {
        let mut nodes = self.nodes.clone();
        let first = SaveRequest { holder: holder(attempt), kind: kind.into(), pieces: Vec::new() };
        if pieces.iter().map(Message::encoded_len).sum::<usize>() < MAX_CHUNK_BYTES {
            return nodes.save_small(SaveRequest { pieces, ..first }).await.map(drop);
        }
        let bundles = stream::iter(pieces).chunks(3);
        let rest = bundles.map(|pieces| SaveRequest { pieces, ..SaveRequest::default() });
        let mut replies = nodes.save(stream::iter([first]).chain(rest)).await?.into_inner();
        replies.message().await.map(|reply| assert!(reply.is_some()))
    }

    pub async fn output(
        &mut self,
        number: u32,
        path: &str,
        offset: u64,
    ) -> Result<Vec<u8>, Status> {
        let job = Some(JobAttempt { index: 0, attempt: number });
        let request = ReadOutputFileRequest { batch: 1, job, path: path.into(), offset };
        Ok(self.users.read_output_file(request).await?.into_inner().data)
    }

    pub async fn restore(&mut self, number: u32) -> Vec<Piece> {
        let bundles = self
            .nodes
            .restore(RestoreRequest { holder: holder(attempt(u32::MAX)), saved_by: number })
            .await;
        bundles.unwrap().into_inner().map_ok(|bundle| bundle.pieces).try_concat().await.unwrap()
    }
}
