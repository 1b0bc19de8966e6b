use std::{
    collections::HashMap,
    net::SocketAddr,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
};

use futures::stream::BoxStream;
use kondor_protocol::{
    limits::MAX_DOWNLOAD_BYTES,
    v1::{spool_server::SpoolServer, *},
};
use tokio::sync::RwLock;
use tonic::{
    Request, Response, Status,
    transport::{Server, server::TcpIncoming},
};

type Answer<T> = Result<Response<T>, Status>;

#[derive(Default)]
pub struct Spool {
    /// What has arrived, by `NAMESPACE/SHA256`.
    pub uploads: Mutex<HashMap<String, Vec<u8>>>,
    pub sealed: Mutex<Vec<String>>,
    pub largest_write: AtomicUsize,
    /// Of the file `out`, which is every job's only output.
    pub output: Mutex<Vec<u8>>,
    pub failure: Mutex<Option<Status>>,
    /// Calls wait while a test holds this for writing.
    pub pause: RwLock<()>,
    pub calls: AtomicUsize,
}

impl Spool {
    pub async fn start() -> (Arc<Self>, SocketAddr) {
        let spool = Arc::new(Self::default());
        let (listener, address) = super::listen().await;
        let server = Server::builder().add_service(SpoolServer::from_arc(spool.clone()));
        tokio::spawn(
            server.serve_with_incoming(TcpIncoming::from(listener).with_nodelay(Some(true))),
        );
        (spool, address)
    }

    async fn serve<T>(&self, call: Request<T>) -> Result<T, Status> {
        self.calls.fetch_add(1, SeqCst);
        drop(self.pause.read().await);
        self.failure.lock().unwrap().clone().map_or(Ok(call.into_inner()), Err)
    }
}

#[tonic::async_trait]
impl spool_server::Spool for Spool {
    type ReadUploadStream = BoxStream<'static, Result<Chunk, Status>>;

    async fn check_uploads(&self, call: Request<CheckUploadsRequest>) -> Answer<MissingUploads> {
        let CheckUploadsRequest { namespace, blobs } = self.serve(call).await?;
        let uploads = self.uploads.lock().unwrap();
        let missing = blobs.into_iter().filter_map(|Blob { sha256, size }| {
            let offset = uploads.get(&format!("{namespace}/{sha256}")).map_or(0, Vec::len) as u64;
            (offset < size).then_some(MissingUpload { sha256, offset })
        });
        Ok(Response::new(MissingUploads { uploads: missing.collect() }))
    }

    async fn write_upload(&self, call: Request<WriteUploadRequest>) -> Answer<WriteUploadReply> {
        let WriteUploadRequest { namespace, blob, offset, data } = self.serve(call).await?;
        self.largest_write.fetch_max(data.len(), SeqCst);
        let mut uploads = self.uploads.lock().unwrap();
        let upload = uploads.entry(format!("{namespace}/{}", blob.unwrap().sha256)).or_default();
        if offset as usize > upload.len() {
            return Err(Status::out_of_range("it would leave a gap"));
        }
        upload.truncate(offset as usize);
        upload.extend_from_slice(&data);
        Ok(Response::new(WriteUploadReply {}))
    }

    async fn seal_listing(&self, call: Request<UploadName>) -> Answer<SealListingReply> {
        let UploadName { namespace, sha256 } = self.serve(call).await?;
        self.sealed.lock().unwrap().push(format!("{namespace}/{sha256}"));
        Ok(Response::new(SealListingReply {}))
    }

    async fn read_upload(&self, _: Request<UploadName>) -> Answer<Self::ReadUploadStream> {
        panic!("users can't read uploads back")
    }

    /// It ends early, after two jobs.
    async fn list_outputs(&self, call: Request<ListOutputsRequest>) -> Answer<OutputList> {
        let size = self.output.lock().unwrap().len() as u64;
        let file = FileEntry { path: "out".into(), size, is_remapped: true, ..Default::default() };
        let jobs = self.serve(call).await?.jobs.into_iter().take(2);
        let jobs = jobs.map(|job| JobOutputs { job: Some(job), files: vec![file.clone()] });
        Ok(Response::new(OutputList { jobs: jobs.collect() }))
    }

    async fn read_output_file(&self, call: Request<ReadOutputFileRequest>) -> Answer<Chunk> {
        let request = self.serve(call).await?;
        if (request.batch, request.path.as_str()) != (1, "out") {
            return Err(Status::not_found("there is no such file"));
        }
        let output = self.output.lock().unwrap();
        let rest = &output[request.offset as usize..];
        Ok(Response::new(Chunk { data: rest[..rest.len().min(MAX_DOWNLOAD_BYTES)].into() }))
    }
}
