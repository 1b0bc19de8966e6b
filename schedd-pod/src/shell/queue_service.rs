//! Serves the operator: changes go to the engine, and queries straight to the store.

use std::sync::Arc;

use futures::{StreamExt, stream::BoxStream};
use kondor_daemon::inbox::{deliver, stopping};
use kondor_protocol::v1::{
    BatchChanges, BatchSummary, DeleteBatchReply, DeleteBatchRequest, JobPage, ListJobsRequest,
    OutputPage, PutBatchRequest, ReadOutputRequest, WatchBatchesRequest, queue_server::Queue,
};
use tokio::sync::{Semaphore, mpsc, oneshot};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request as Call, Response, Status};

use super::engine::{Inbox, Request};
use crate::store::{Error, Reader};

const CONCURRENT_QUERIES: usize = 4;
const UNSENT_CHANGES: usize = 64;

type Answer<T> = Result<Response<T>, Status>;

pub struct QueueService {
    inbox: Inbox,
    reader: Reader,
    queries: Arc<Semaphore>,
}

impl QueueService {
    pub fn new(inbox: Inbox, reader: Reader) -> Self {
        Self { inbox, reader, queries: Arc::new(Semaphore::new(CONCURRENT_QUERIES)) }
    }

    async fn ask<T>(
        &self,
        request: impl FnOnce(oneshot::Sender<T>) -> Request,
    ) -> Result<T, Status> {
        let (reply, answer) = oneshot::channel();
        deliver(&self.inbox, request(reply)).await?;
        answer.await.map_err(|_| stopping())
    }

    async fn query<T: Send + 'static>(
        &self,
        query: impl FnOnce(Reader) -> Result<T, Error> + Send + 'static,
    ) -> Answer<T> {
        let turn = self.queries.clone().acquire_owned().await.map_err(|_| stopping())?;
        let reader = self.reader.clone();
        let result = tokio::task::spawn_blocking(move || (query(reader), turn));
        match result.await.map_err(|_| stopping())?.0 {
            Ok(answer) => Ok(Response::new(answer)),
            Err(
                error
                @ (Error::NoSuchBatch | Error::NoSuchJob { .. } | Error::NoSuchAttempt { .. }),
            ) => Err(Status::not_found(error.to_string())),
            Err(error) => Err(Status::internal(error.to_string())),
        }
    }
}

#[tonic::async_trait]
impl Queue for QueueService {
    type WatchBatchesStream = BoxStream<'static, Result<BatchChanges, Status>>;

    async fn put_batch(&self, call: Call<PutBatchRequest>) -> Answer<BatchSummary> {
        let batch = Box::new(call.into_inner());
        let summary = self
            .ask(|reply| Request::PutBatch(batch, reply))
            .await?
            .map_err(|refusal| Status::invalid_argument(refusal.to_string()))?;
        let BatchSummary { namespace, name, cluster, generation, .. } = &summary;
        tracing::info!(namespace, name, cluster, generation, "stored a batch");
        Ok(Response::new(summary))
    }

    async fn delete_batch(&self, call: Call<DeleteBatchRequest>) -> Answer<DeleteBatchReply> {
        let uid = call.into_inner().uid;
        self.ask(|reply| Request::DeleteBatch(uid.as_str().into(), reply)).await?;
        tracing::info!(uid, "deleted a batch");
        Ok(Response::new(DeleteBatchReply {}))
    }

    async fn watch_batches(
        &self,
        _: Call<WatchBatchesRequest>,
    ) -> Answer<Self::WatchBatchesStream> {
        let (watcher, changes) = mpsc::channel(UNSENT_CHANGES);
        deliver(&self.inbox, Request::WatchBatches(watcher)).await?;
        Ok(Response::new(ReceiverStream::new(changes).map(Ok).boxed()))
    }

    async fn list_jobs(&self, call: Call<ListJobsRequest>) -> Answer<JobPage> {
        self.query(move |reader| reader.list_jobs(call.get_ref())).await
    }

    async fn read_output(&self, call: Call<ReadOutputRequest>) -> Answer<OutputPage> {
        self.query(move |reader| reader.read_output(call.get_ref())).await
    }
}
