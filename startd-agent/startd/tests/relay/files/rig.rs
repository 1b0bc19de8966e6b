use std::{
    collections::BTreeMap,
    num::NonZeroU32,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::{FutureExt, future::ready, stream};
use kondor_daemon::link::Link;
use kondor_protocol::{
    limits::{MAX_CHUNK_BYTES, MAX_UPLOAD_BYTES},
    v1::{
        AttemptId, BatchChanges, BatchSummary, Blob, End, FetchInputs, FileEntry, InputFile,
        Listing, OpenFiles, Piece, Run, Saved, Transfer, UploadName, WriteUploadRequest,
        from_slot::Message as Said, input_file::Source, piece::Piece as Kind,
        spool_client::SpoolClient, to_slot::Message as Order, transfer::Transfer as Asked,
    },
};
use kondor_spool::{Metrics, Patience, Permits, Settings, Spool};
use kondor_startd::starters::Limits;
use prometheus::Registry;
use prost::Message;
use ring::digest::{SHA256, digest};
use tempfile::TempDir;
use tokio::net::TcpListener;
use tonic::{
    service::Routes,
    transport::{Server, server::TcpIncoming},
};

use crate::fakes::{KEY, LOOPBACK, Node, RelayCall, Starter, link, metric, soon};

pub const QUOTA: usize = 8 << 20;

/// Contents by name.
pub type Set = BTreeMap<String, Vec<u8>>;

pub fn set<const N: usize>(files: [(&str, &[u8]); N]) -> Set {
    files.into_iter().map(|(name, data)| (name.to_owned(), data.to_vec())).collect()
}

fn sha256(data: &[u8]) -> String {
    hex::encode(digest(&SHA256, data))
}

/// A startd and a real spool, which runs one large transfer each way. Batch 1 is in the namespace
/// `ours`, and batch 2 in `theirs`.
pub struct Rig {
    pub node: Node,
    pub data: TempDir,
    stream: RelayCall,
    _first: Starter,
    spool: SpoolClient<Link>,
    registry: Registry,
    slots: u32,
    /// The upload that both batches name.
    named: Arc<Mutex<String>>,
}

impl Rig {
    pub async fn start(cache_bytes: u64) -> Self {
        Self::start_with(cache_bytes, true).await
    }

    pub async fn start_with(cache_bytes: u64, reaches_spool: bool) -> Self {
        let (data, registry) = (TempDir::new().unwrap(), Registry::new());
        let settings = Settings {
            namespace_quota_bytes: QUOTA as u64,
            max_concurrent_uploads: NonZeroU32::MIN,
            max_concurrent_downloads: NonZeroU32::MIN,
            patience: Patience { stall: Duration::from_hours(1), ..Patience::default() },
        };
        let metrics = Metrics::register(&registry).unwrap();
        let spool = Spool::open(data.path(), settings, metrics).unwrap();
        let batch = |(cluster, namespace): (u64, &str)| BatchSummary {
            cluster,
            uid: namespace.into(),
            namespace: namespace.into(),
            ..BatchSummary::default()
        };
        let changed = [(1, "ours"), (2, "theirs")].map(batch).into();
        spool.follow(stream::iter([BatchChanges { changed, deleted: Vec::new() }])).await;
        let listener = TcpListener::bind(LOOPBACK).await.unwrap();
        let address = listener.local_addr().unwrap();
        let named = Arc::<Mutex<String>>::default();
        let upload = named.clone();
        let permits: Permits =
            Arc::new(move |_, _| ready(Ok(upload.lock().unwrap().clone())).boxed());
        let server = Server::builder().add_routes(spool.add_services(Routes::default(), permits));
        let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
        tokio::spawn(server.serve_with_incoming(incoming));

        let reached = reaches_spool.then_some(address);
        let mut node = Node::with_spool(Limits::default(), reached, cache_bytes).await;
        let (_first, stream, _) = node.attach_first("a").await;
        let spool = SpoolClient::new(link(address));
        Self { node, data, stream, _first, spool, registry, slots: 0, named }
    }

    pub fn sent_bytes(&self) -> usize {
        metric(&self.registry, "kondor_spool_sent_bytes_total") as usize
    }

    pub async fn until_a_save_has_the_turn(&self) {
        let running = "kondor_spool_transfers{direction=\"download\",state=\"running\"}";
        soon(async {
            while metric(&self.registry, running) == 0 {
                tokio::time::sleep(Duration::from_millis(2)).await;
            }
        })
        .await;
    }

    /// Gives the hash of the sealed Listing.
    pub async fn upload(&mut self, files: &Set) -> String {
        let mut listing = Listing::default();
        for (path, data) in files {
            let (path, size, sha256) = (path.clone(), data.len() as u64, self.write(data).await);
            listing.files.push(FileEntry { path, size, sha256, ..FileEntry::default() });
        }
        let sha256 = self.write(&listing.encode_to_vec()).await;
        let name = UploadName { namespace: "ours".into(), sha256: sha256.clone() };
        self.spool.seal_listing(name).await.unwrap();
        self.named.lock().unwrap().clone_from(&sha256);
        sha256
    }

    async fn write(&mut self, whole: &[u8]) -> String {
        let blob = Blob { sha256: sha256(whole), size: whole.len() as u64 };
        for (data, offset) in whole.chunks(MAX_UPLOAD_BYTES).zip((0..).step_by(MAX_UPLOAD_BYTES)) {
            let (namespace, blob, data) = ("ours".into(), Some(blob.clone()), data.to_vec());
            let request = WriteUploadRequest { namespace, blob, offset, data };
            self.spool.write_upload(request).await.unwrap();
        }
        blob.sha256
    }

    /// A new slot that has been given the first attempt of a job of its own.
    pub async fn slot(&mut self, batch: u64) -> Slot {
        self.slots += 1;
        let claim = format!("slot-{}", self.slots);
        let (mut starter, id) = self.node.attach_next(&mut self.stream, "a", &claim).await;
        let attempt = AttemptId { batch, index: self.slots, number: 1 };
        let run = Run { attempt: Some(attempt), ..Run::default() };
        self.stream.tell(id, Some(Order::Run(run))).await;
        starter.next().await.unwrap();
        Slot { files: self.open_files(&claim).await, attempt, _starter: starter }
    }

    pub async fn open_files(&self, claim: &str) -> Starter {
        let mut files = self.node.connect().await;
        let open = OpenFiles { access_point: "a".into(), claim: claim.into(), key: KEY.into() };
        files.say(Said::OpenFiles(open)).await;
        files
    }
}

pub struct Slot {
    pub files: Starter,
    pub attempt: AttemptId,
    _starter: Starter,
}

impl Slot {
    pub async fn fetch(&mut self, upload: &str, paths: &[&str]) -> Result<Set, End> {
        self.ask_for(upload, paths).await;
        self.answer().await
    }

    pub async fn ask_for(&mut self, upload: &str, paths: &[&str]) {
        let input = |path: &&str| InputFile {
            source: Some(Source::Path(path.to_string())),
            ..InputFile::default()
        };
        let inputs = paths.iter().map(input).collect();
        self.ask(Asked::Inputs(FetchInputs { upload: upload.into(), inputs })).await;
    }

    pub async fn restore(&mut self, number: u32) -> Result<Set, End> {
        self.ask(Asked::Restore(number)).await;
        self.answer().await
    }

    pub async fn save(&mut self, saved: Saved, files: &Set) -> Result<(), End> {
        self.ask(Asked::Save(saved.into())).await;
        for (path, data) in files {
            self.send(Kind::Begin(FileEntry { path: path.clone(), ..FileEntry::default() })).await;
            for chunk in data.chunks(MAX_CHUNK_BYTES) {
                self.send(Kind::Data(chunk.to_vec())).await;
            }
            self.send(Kind::Sha256(sha256(data))).await;
        }
        self.send(Kind::End(End::default())).await;
        self.answer().await.map(|answer| assert!(answer.is_empty()))
    }

    pub async fn ask(&mut self, asked: Asked) {
        self.files.send(Transfer { attempt: Some(self.attempt), transfer: Some(asked) }).await;
    }

    pub async fn send(&mut self, kind: Kind) {
        self.files.send(Piece { piece: Some(kind) }).await;
    }

    pub async fn answer(&mut self) -> Result<Set, End> {
        let (mut files, mut entry, mut data) = (Set::new(), FileEntry::default(), Vec::new());
        loop {
            match self.files.receive::<Piece>().await.unwrap().piece.unwrap() {
                Kind::Begin(begun) => entry = begun,
                Kind::Data(chunk) => data.extend(chunk),
                Kind::Sha256(hash) => {
                    assert_eq!((hash, entry.size), (sha256(&data), data.len() as u64));
                    files.insert(entry.path.clone(), std::mem::take(&mut data));
                }
                Kind::End(end) if end.error.is_empty() => return Ok(files),
                Kind::End(end) => return Err(end),
            }
        }
    }
}
