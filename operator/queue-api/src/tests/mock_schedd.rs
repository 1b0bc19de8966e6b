use std::{
    collections::HashMap,
    net::SocketAddr,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
};

use futures::stream::{self, BoxStream, StreamExt};
use kondor_protocol::v1::{
    queue_server::{Queue, QueueServer},
    *,
};
use tonic::{
    Request, Response, Status,
    transport::{Server, server::TcpIncoming},
};

type Answer<T> = Result<Response<T>, Status>;

#[derive(Default)]
pub struct Schedd {
    /// By UID.
    pub jobs: Mutex<HashMap<String, Vec<Job>>>,
    /// By attempt and stream, for every job alike.
    pub output: Mutex<HashMap<(u32, Stream), Vec<u8>>>,
    /// Of every batch alike.
    pub obstacle: Mutex<Option<Obstacle>>,
    pub is_down: AtomicBool,
    pub calls: AtomicUsize,
}

impl Schedd {
    pub async fn start() -> (Arc<Self>, SocketAddr) {
        let schedd = Arc::new(Self::default());
        let (listener, address) = super::listen().await;
        let server = Server::builder().add_service(QueueServer::from_arc(schedd.clone()));
        tokio::spawn(
            server.serve_with_incoming(TcpIncoming::from(listener).with_nodelay(Some(true))),
        );
        (schedd, address)
    }

    pub fn put_job(&self, uid: &str, job: Job) {
        let index = job.index as usize;
        self.jobs.lock().unwrap().get_mut(uid).unwrap()[index] = job;
    }

    fn serve(&self) -> Result<(), Status> {
        self.calls.fetch_add(1, SeqCst);
        if self.is_down.load(SeqCst) { Err(Status::unavailable("stopping")) } else { Ok(()) }
    }

    /// A batch's shape is its UID.
    fn summary(&self, uid: &str, jobs: &[Job]) -> BatchSummary {
        let count = |state| jobs.iter().filter(|job| job.state() == state).count() as u32;
        let counts = Counts {
            total: jobs.len() as u32,
            idle: count(JobState::Idle),
            running: count(JobState::Running),
            succeeded: count(JobState::Succeeded),
            failed: count(JobState::Failed),
            ..Counts::default()
        };
        let failed = jobs.iter().find(|job| job.state() == JobState::Failed);
        BatchSummary {
            uid: uid.into(),
            generation: 1,
            counts: Some(counts),
            obstacle: self.obstacle.lock().unwrap().clone(),
            first_failure: failed.map(|job| format!("job {}", job.index)).unwrap_or_default(),
            shape: uid.into(),
            ..BatchSummary::default()
        }
    }

    fn batch(&self, uid: &str) -> Result<Vec<Job>, Status> {
        self.serve()?;
        self.jobs.lock().unwrap().get(uid).cloned().ok_or_else(|| Status::not_found("no batch"))
    }
}

#[tonic::async_trait]
impl Queue for Schedd {
    type WatchBatchesStream = BoxStream<'static, Result<BatchChanges, Status>>;

    async fn list_jobs(&self, call: Request<ListJobsRequest>) -> Answer<JobPage> {
        let ListJobsRequest { uid, first_index, limit, state } = call.into_inner();
        assert_ne!(limit, 0, "a schedd reads 0 as the largest page");
        let mut selected = self
            .batch(&uid)?
            .into_iter()
            .filter(|job| job.index >= first_index && state.is_none_or(|state| job.state == state));
        let jobs = selected.by_ref().take(limit as usize).collect();
        Ok(Response::new(JobPage { jobs, next_index: selected.next().map(|job| job.index) }))
    }

    async fn read_output(&self, call: Request<ReadOutputRequest>) -> Answer<OutputPage> {
        let request = call.into_inner();
        let job = self.batch(&request.uid)?.into_iter().nth(request.index as usize);
        let job = job.ok_or_else(|| Status::not_found("there is no such job"))?;
        let attempt = if request.attempt == 0 { job.starts } else { request.attempt };
        let stored = self.output.lock().unwrap().get(&(attempt, request.stream())).cloned();
        let data = stored.into_iter().flatten().skip(request.offset as usize).collect();
        let complete = attempt < job.starts || job.ended_unix_millis.is_some();
        Ok(Response::new(OutputPage { attempt, data, complete, job: Some(job) }))
    }

    async fn put_batch(&self, _: Request<PutBatchRequest>) -> Answer<BatchSummary> {
        panic!("the queue API only reads")
    }

    async fn delete_batch(&self, _: Request<DeleteBatchRequest>) -> Answer<DeleteBatchReply> {
        panic!("the queue API only reads")
    }

    async fn watch_batches(
        &self,
        _: Request<WatchBatchesRequest>,
    ) -> Answer<Self::WatchBatchesStream> {
        self.serve()?;
        let jobs = self.jobs.lock().unwrap();
        let changed = jobs.iter().map(|(uid, jobs)| self.summary(uid, jobs)).collect();
        let all = BatchChanges { changed, deleted: Vec::new() };
        Ok(Response::new(stream::iter([Ok(all)]).chain(stream::pending()).boxed()))
    }
}
