//! Calls to the schedds, over one connection to each.

use std::{collections::HashMap, error::Error, iter, time::Duration};

use kondor_crds::queue::{JobState, LogProgress, LogQuery, LogStream};
use kondor_daemon::link::Link;
use kondor_protocol::{
    AccessPointName,
    v1::{JobPage, ListJobsRequest, ReadOutputRequest, Stream, queue_client::QueueClient},
};
use tokio::{sync::Mutex, time::timeout};
use tonic::{Code, Response, Status, transport};

use super::batch::{Batch, api_state, schedd_state};
use crate::failure::Failure;

const CALL_TIMEOUT: Duration = Duration::from_secs(10);
/// Nothing says when an AccessPoint is gone, so the cache starts over at this size.
const MAX_CLIENTS: usize = 256;

type Client = QueueClient<Link>;

/// Makes the client for an AccessPoint's schedd.
pub trait Dial: Fn(&str) -> Result<Client, transport::Error> + Send + Sync + 'static {}

impl<F: Fn(&str) -> Result<Client, transport::Error> + Send + Sync + 'static> Dial for F {}

pub struct Schedds {
    dial: Box<dyn Dial>,
    clients: Mutex<HashMap<AccessPointName, Client>>,
}

impl Schedds {
    pub(super) fn new(dial: impl Dial) -> Self {
        Self { dial: Box::new(dial), clients: Mutex::default() }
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
        in_time(client.list_jobs(request)).await.map_err(|status| match status.code() {
            Code::NotFound => Failure::CannotRun {
                name: batch.name.clone(),
                why: "its schedd has no record of it".into(),
            },
            _ => unavailable(batch, cause(&status)),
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
        let page = match in_time(self.client(batch).await?.read_output(request)).await {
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
        let mut clients = self.clients.lock().await;
        if let Some(client) = clients.get(&batch.access_point) {
            return Ok(client.clone());
        }
        let client = (self.dial)(batch.access_point.as_str())
            .map_err(|error| unavailable(batch, error.to_string()))?;
        if clients.len() >= MAX_CLIENTS {
            clients.clear();
        }
        clients.insert(batch.access_point.clone(), client.clone());
        Ok(client)
    }
}

async fn in_time<T>(call: impl Future<Output = Result<Response<T>, Status>>) -> Result<T, Status> {
    let late = |_| Status::deadline_exceeded(format!("it did not answer in {CALL_TIMEOUT:?}"));
    Ok(timeout(CALL_TIMEOUT, call).await.map_err(late)??.into_inner())
}

/// A transport's own message says only that it failed. The innermost error says why.
fn cause(status: &Status) -> String {
    let innermost = iter::successors(status.source(), |&error| error.source()).last();
    innermost.map_or_else(|| status.message().into(), ToString::to_string)
}

fn unavailable(batch: &Batch, why: String) -> Failure {
    Failure::ScheddUnavailable { access_point: batch.access_point.to_string(), why }
}
