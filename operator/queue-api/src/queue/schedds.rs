//! Calls to the schedds.

use std::time::Duration;

use kondor_crds::queue::{LogProgress, LogQuery, LogStream};
use kondor_daemon::link::Link;
use kondor_protocol::{
    AccessPointName,
    v1::{
        ActReply, ActRequest, AdPage, BatchReport, BatchSummary, GetHistoryRequest, Job,
        JobHistory, JobPage, ListAdsRequest, ListClustersRequest, ListJobsRequest,
        ReadOutputRequest, ReportBatchRequest, Scope, Stream, queue_client::QueueClient,
    },
};
use tonic::{Code, Response, Status};

use super::{Batch, Filter, describe::api_state};
use crate::{
    failure::Failure,
    peers::{Clients, Dial},
};

const CALL_TIMEOUT: Duration = Duration::from_secs(10);
/// For a call that can go through every job of a batch.
const WHOLE_BATCH_TIMEOUT: Duration = Duration::from_secs(40);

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
        filter: &Filter,
    ) -> Result<JobPage, Failure> {
        let (uid, Filter { states, constraint }) = (batch.uid.to_string(), filter.clone());
        let request = ListJobsRequest { uid, first_index, limit, states, constraint };
        let call = |mut it: Client| async move { it.list_jobs(request).await };
        self.ask(batch, CALL_TIMEOUT, call).await.map_err(|status| about_batch(batch, &status))
    }

    pub async fn job(&self, batch: &Batch, index: u32) -> Result<Job, Failure> {
        let page = self.jobs(batch, index, 1, &Filter::default()).await?;
        page.jobs.into_iter().next().ok_or_else(|| batch.lacks(index))
    }

    pub async fn ads(&self, batch: &Batch, request: ListAdsRequest) -> Result<AdPage, Failure> {
        let call = |mut it: Client| async move { it.list_ads(request).await };
        self.ask(batch, CALL_TIMEOUT, call).await.map_err(|status| about_batch(batch, &status))
    }

    pub async fn summary(&self, batch: &Batch) -> Result<BatchSummary, Failure> {
        let (namespace, clusters) = (batch.namespace.clone(), vec![batch.cluster]);
        let request = ListClustersRequest { namespace, scope: Scope::All.into(), clusters };
        let call = |mut it: Client| async move { it.list_clusters(request).await };
        let found = self.ask_of(&batch.access_point, call).await?.clusters.into_iter();
        let summary = found.filter_map(|it| it.summary).find(|it| it.uid == batch.uid.as_str());
        summary.ok_or_else(|| unknown(batch))
    }

    pub async fn history(&self, batch: &Batch, index: u32) -> Result<JobHistory, Failure> {
        if index >= batch.total {
            return Err(batch.lacks(index));
        }
        let request = GetHistoryRequest { uid: batch.uid.to_string(), index };
        let call = |mut it: Client| async move { it.get_history(request).await };
        self.ask(batch, CALL_TIMEOUT, call).await.map_err(|status| about_batch(batch, &status))
    }

    pub async fn report(&self, batch: &Batch) -> Result<BatchReport, Failure> {
        let request = ReportBatchRequest { uid: batch.uid.to_string() };
        let call = |mut it: Client| async move { it.report_batch(request).await };
        self.ask(batch, WHOLE_BATCH_TIMEOUT, call).await.map_err(|it| about_batch(batch, &it))
    }

    /// The request names no job that the batch lacks.
    pub async fn act(&self, batch: &Batch, request: ActRequest) -> Result<ActReply, Failure> {
        let call = |mut it: Client| async move { it.act(request).await };
        self.ask(batch, WHOLE_BATCH_TIMEOUT, call).await.map_err(|it| about_batch(batch, &it))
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
        let call = |mut it: Client| async move { it.read_output(request).await };
        let page = match self.ask(batch, CALL_TIMEOUT, call).await {
            Ok(page) if page.is_expired => return Err(Failure::BatchExpired(batch.name.clone())),
            Ok(page) => page,
            Err(status) => {
                if status.code() == Code::NotFound {
                    // The code is the same when the whole batch is missing. Only then does a list fail.
                    self.jobs(batch, index, 1, &Filter::default()).await?;
                }
                return Err(Failure::of_schedd(&batch.access_point, &status));
            }
        };
        let job = page.job.unwrap_or_default();
        let progress = LogProgress {
            attempt: page.attempt,
            complete: page.complete,
            next_offset: page.next_offset,
            starts: job.starts,
            state: api_state(job.state()),
        };
        Ok((progress, page.data))
    }

    /// For a call that is about no one batch.
    pub(super) async fn ask_of<Reply, Call: Future<Output = Result<Response<Reply>, Status>>>(
        &self,
        access_point: &AccessPointName,
        call: impl FnOnce(Client) -> Call,
    ) -> Result<Reply, Failure> {
        let reply = self.clients.ask(access_point.as_str(), CALL_TIMEOUT, call).await;
        reply.map_err(|status| Failure::of_schedd(access_point, &status))
    }

    async fn ask<Reply, Call: Future<Output = Result<Response<Reply>, Status>>>(
        &self,
        batch: &Batch,
        limit: Duration,
        call: impl FnOnce(Client) -> Call,
    ) -> Result<Reply, Status> {
        self.clients.ask(batch.access_point.as_str(), limit, call).await
    }
}

/// For a call in which only the batch can be missing.
fn about_batch(batch: &Batch, status: &Status) -> Failure {
    match status.code() {
        Code::NotFound => unknown(batch),
        _ => Failure::of_schedd(&batch.access_point, status),
    }
}

fn unknown(batch: &Batch) -> Failure {
    Failure::CannotRun { name: batch.name.clone(), why: "its schedd has no record of it".into() }
}
