//! Calls to the schedds.

use std::time::Duration;

use kondor_crds::queue::{BatchJob, JobState, LogProgress, LogQuery, LogStream};
use kondor_daemon::link::Link;
use kondor_protocol::v1::{
    BatchSummary, JobPage, ListJobsRequest, ReadOutputRequest, Stream, WatchBatchesRequest,
    queue_client::QueueClient,
};
use tonic::{Code, Response, Status};

use super::batch::{Batch, api_state, schedd_state};
use crate::{
    failure::Failure,
    peers::{Clients, Dial, cause, within},
};

const CALL_TIMEOUT: Duration = Duration::from_secs(10);

pub type Client = QueueClient<Link>;

pub struct Schedds {
    clients: Clients<Client>,
}

impl Schedds {
    pub(super) fn new(dial: impl Dial<Client>) -> Self {
        Self { clients: Clients::new(dial) }
    }

    pub async fn jobs(
        &self,
        batch: &Batch,
        first_index: u32,
        limit: u32,
        state: Option<JobState>,
    ) -> Result<JobPage, Failure> {
        let states = state.into_iter().map(|state| schedd_state(state).into()).collect();
        let (uid, constraint) = (batch.uid.to_string(), String::new());
        let request = ListJobsRequest { uid, first_index, limit, states, constraint };
        let mut client = self.client(batch).await?;
        within(CALL_TIMEOUT, client.list_jobs(request)).await.map_err(|status| {
            match status.code() {
                Code::NotFound => unknown(batch),
                _ => unavailable(batch, cause(&status)),
            }
        })
    }

    pub async fn job(&self, batch: &Batch, index: u32) -> Result<BatchJob, Failure> {
        let page = self.jobs(batch, index, 1, None).await?;
        let job = page.jobs.into_iter().next().ok_or_else(|| batch.lacks(index))?;
        Ok(batch.describe(job))
    }

    /// Taken from the first message of a watch, which has every batch.
    pub async fn summary(&self, batch: &Batch) -> Result<BatchSummary, Failure> {
        let mut client = self.client(batch).await?;
        let first = async {
            let mut changes = client.watch_batches(WatchBatchesRequest {}).await?.into_inner();
            let all = changes.message().await?;
            all.map(Response::new).ok_or_else(|| Status::unavailable("it closed the connection"))
        };
        let all = within(CALL_TIMEOUT, first).await.map_err(|it| unavailable(batch, cause(&it)))?;
        all.changed
            .into_iter()
            .find(|it| it.uid == batch.uid.as_str())
            .ok_or_else(|| unknown(batch))
    }

    pub async fn output(
        &self,
        batch: &Batch,
        index: u32,
        query: LogQuery,
    ) -> Result<(LogProgress, Vec<u8>), Failure> {
        let stream = match query.stream {
            LogStream::Stdout => Stream::Stdout,
            LogStream::Stderr => Stream::Stderr,
        };
        let request = ReadOutputRequest {
            uid: batch.uid.to_string(),
            index,
            stream: stream.into(),
            attempt: query.attempt,
            offset: query.offset,
        };
        let page = match within(CALL_TIMEOUT, self.client(batch).await?.read_output(request)).await
        {
            Ok(page) => page,
            Err(status) if status.code() == Code::NotFound => {
                // The code is the same when the whole batch is missing. Only then does a list fail.
                self.jobs(batch, index, 1, None).await?;
                return Err(Failure::NotInBatch(status.message().into()));
            }
            Err(status) => return Err(unavailable(batch, cause(&status))),
        };
        let job = page.job.unwrap_or_default();
        let progress = LogProgress {
            attempt: page.attempt,
            complete: page.complete,
            starts: job.starts,
            state: api_state(job.state()),
        };
        Ok((progress, page.data))
    }

    async fn client(&self, batch: &Batch) -> Result<Client, Failure> {
        let client = self.clients.get(batch.access_point.as_str()).await;
        client.map_err(|error| unavailable(batch, error.to_string()))
    }
}

fn unknown(batch: &Batch) -> Failure {
    Failure::CannotRun { name: batch.name.clone(), why: "its schedd has no record of it".into() }
}

fn unavailable(batch: &Batch, why: String) -> Failure {
    Failure::ScheddUnavailable { access_point: batch.access_point.to_string(), why }
}
