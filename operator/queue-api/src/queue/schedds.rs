//! Calls to the schedds.

use std::time::Duration;

use kondor_crds::queue::{JobState, LogProgress, LogQuery, LogStream};
use kondor_daemon::link::Link;
use kondor_protocol::v1::{
    JobPage, ListJobsRequest, ReadOutputRequest, Stream, queue_client::QueueClient,
};
use tonic::Code;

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
        let state = state.map(|state| schedd_state(state).into());
        let request = ListJobsRequest { uid: batch.uid.to_string(), first_index, limit, state };
        let mut client = self.client(batch).await?;
        within(CALL_TIMEOUT, client.list_jobs(request)).await.map_err(|status| {
            match status.code() {
                Code::NotFound => Failure::CannotRun {
                    name: batch.name.clone(),
                    why: "its schedd has no record of it".into(),
                },
                _ => unavailable(batch, cause(&status)),
            }
        })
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

fn unavailable(batch: &Batch, why: String) -> Failure {
    Failure::ScheddUnavailable { access_point: batch.access_point.to_string(), why }
}
