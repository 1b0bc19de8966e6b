//! Calls to the API server, which passes those for the queue API on.

mod matching;
mod nodes;

use std::{marker::PhantomData, time::Duration};

use http::{Request, Response};
use kondor_crds::queue::{
    API_VERSION, BATCH_LABEL, BatchJob, BatchOutline, JobName, JobState, LOG_PROGRESS_HEADER,
    LogProgress, LogQuery, PLURAL, STATE_FIELD,
};
use kube::{
    Client, Config, Resource,
    api::ListParams,
    client::Body,
    core::{ListMeta, request},
};
use serde::{Deserialize, de::DeserializeOwned};
use tokio::time::timeout;

use crate::error::{Error, innermost};

/// Longer than the API server's own limit, whose error says more.
const CALL_TIMEOUT: Duration = Duration::from_secs(70);
const PAGE_JOBS: u32 = 5_000;
const PAGE_OBJECTS: u32 = 200;

pub struct Cluster {
    client: Client,
    server: String,
    /// `None` is every namespace.
    namespace: Option<String>,
}

impl Cluster {
    pub fn new(mut config: Config, namespace: Option<String>) -> Result<Self, Error> {
        // kube would retry a 503 for minutes, in silence.
        config.default_retry = false;
        let server = config.cluster_url.to_string();
        let client =
            config.try_into().map_err(|error: kube::Error| Error::Kubeconfig(error.to_string()))?;
        Ok(Self { client, server, namespace })
    }

    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    pub fn batches(&self, limit: Option<u32>) -> Pages<'_, BatchOutline> {
        let path = BatchOutline::url_path(&(), self.namespace());
        Pages::new(self, path, ListParams::default(), PAGE_OBJECTS, limit)
    }

    pub fn jobs(
        &self,
        batch: &str,
        state: Option<JobState>,
        limit: Option<u32>,
    ) -> Pages<'_, BatchJob> {
        let params = ListParams {
            label_selector: Some(format!("{BATCH_LABEL}={batch}")),
            field_selector: state.map(|state| format!("{STATE_FIELD}={state}")),
            ..ListParams::default()
        };
        Pages::new(self, self.queue_path(PLURAL), params, PAGE_JOBS, limit)
    }

    pub async fn log(
        &self,
        job: &JobName,
        query: LogQuery,
    ) -> Result<(LogProgress, Vec<u8>), Error> {
        let request = Request::get(format!("{}/{job}/log?{query}", self.queue_path(PLURAL)))
            .body(Vec::new())
            .map_err(request::Error::BuildRequest)?;
        let (head, data) = self.call(request).await?.into_parts();
        let progress = head.headers.get(LOG_PROGRESS_HEADER).map(|value| value.as_bytes());
        Ok((serde_json::from_slice(progress.unwrap_or_default())?, data))
    }

    fn queue_path(&self, resource: &str) -> String {
        match &self.namespace {
            Some(namespace) => format!("/apis/{API_VERSION}/namespaces/{namespace}/{resource}"),
            None => format!("/apis/{API_VERSION}/{resource}"),
        }
    }

    async fn call(&self, request: Request<Vec<u8>>) -> Result<Response<Vec<u8>>, Error> {
        let exchange = async {
            let (head, body) = self.client.send(request.map(Body::from)).await?.into_parts();
            Ok::<_, kube::Error>(Response::from_parts(head, Vec::from(body.collect_bytes().await?)))
        };
        let unreachable = |why| Error::Unreachable { server: self.server.clone(), why };
        let response = timeout(CALL_TIMEOUT, exchange)
            .await
            .map_err(|_| unreachable(format!("no answer in {CALL_TIMEOUT:?}")))?
            .map_err(|error| unreachable(innermost(&error)))?;
        if response.status().is_success() {
            Ok(response)
        } else {
            Err(Error::refusal(response.status(), response.body()))
        }
    }
}

/// A list, of which only one page is in memory at a time.
pub struct Pages<'a, T> {
    cluster: &'a Cluster,
    request: request::Request,
    params: ListParams,
    page_size: u32,
    /// How many more items are wanted. 0 once the list has ended.
    wanted: u64,
    item: PhantomData<T>,
}

#[derive(Deserialize)]
struct Page<T> {
    metadata: ListMeta,
    items: Vec<T>,
}

impl<'a, T: DeserializeOwned> Pages<'a, T> {
    fn new(
        cluster: &'a Cluster,
        path: String,
        params: ListParams,
        page_size: u32,
        limit: Option<u32>,
    ) -> Self {
        let (request, wanted) = (request::Request::new(path), limit.map_or(u64::MAX, u64::from));
        Self { cluster, request, params, page_size, wanted, item: PhantomData }
    }

    /// A page may be empty although more follow.
    pub async fn next(&mut self) -> Result<Option<Vec<T>>, Error> {
        if self.wanted == 0 {
            return Ok(None);
        }
        self.params.limit = self.wanted.min(self.page_size.into()).try_into().ok();
        let response = self.cluster.call(self.request.list(&self.params)?).await?;
        let page: Page<T> = serde_json::from_slice(response.body())?;
        self.params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
        self.wanted = match self.params.continue_token {
            Some(_) => self.wanted.saturating_sub(page.items.len() as u64),
            None => 0,
        };
        Ok(Some(page.items))
    }
}
