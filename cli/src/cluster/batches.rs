//! Calls about JobBatches.

use futures::{StreamExt, stream::BoxStream};
use http::StatusCode;
use kondor_crds::queue::{API_VERSION, BatchOutline, BatchReport, REPORTS};
use kube::{
    Api, Resource, ResourceExt,
    api::ListParams,
    core::{PartialObjectMeta, Status, request::Request},
    runtime::watcher::{self, Event, watcher},
};

use super::{Cluster, PAGE_OBJECTS, Page, Pages};
use crate::error::{Error, innermost};

/// The watch is renewed this often, which is also how soon a dead connection is noticed.
const WATCH_SECONDS: u32 = 60;

impl Cluster {
    pub fn batches(&self, limit: Option<u32>) -> Pages<'_, BatchOutline> {
        let path = BatchOutline::url_path(&(), self.namespace());
        Pages::new(self, path, ListParams::default(), PAGE_OBJECTS, limit)
    }

    pub async fn batch(&self, name: &str) -> Result<BatchOutline, Error> {
        self.get(format!("{}/{name}", BatchOutline::url_path(&(), self.namespace()))).await
    }

    /// Asks for metadata alone, as a batch's items can be large.
    pub async fn batch_names(&self) -> Result<Vec<String>, Error> {
        let request = Request::new(BatchOutline::url_path(&(), self.namespace()));
        let answer = self.call(request.list_metadata(&ListParams::default())?).await?;
        let page: Page<PartialObjectMeta<BatchOutline>> = serde_json::from_slice(answer.body())?;
        Ok(page.items.iter().map(ResourceExt::name_any).collect())
    }

    pub async fn report(&self, batch: &BatchOutline) -> Result<BatchReport, Error> {
        let (namespace, name) = (batch.namespace().unwrap_or_default(), batch.name_any());
        self.get(format!("/apis/{API_VERSION}/namespaces/{namespace}/{REPORTS}/{name}")).await
    }

    /// One batch or all of them, and then their changes.
    pub fn watch_batches(&self, name: Option<&str>) -> BatchWatch<'_> {
        let api = match self.namespace() {
            Some(namespace) => Api::namespaced(self.client.clone(), namespace),
            None => Api::all(self.client.clone()),
        };
        let config = watcher::Config {
            field_selector: name.map(|name| format!("metadata.name={name}")),
            timeout: Some(WATCH_SECONDS),
            page_size: Some(PAGE_OBJECTS),
            ..watcher::Config::default()
        };
        BatchWatch { cluster: self, events: watcher(api, config).boxed(), listing: Vec::new() }
    }

    fn watch_error(&self, error: watcher::Error) -> Error {
        use watcher::Error::{InitialListFailed, WatchError, WatchFailed, WatchStartFailed};
        match error {
            WatchError(status) => refusal(&status),
            InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error) => {
                match error {
                    kube::Error::Api(status) => refusal(&status),
                    kube::Error::SerdeError(error) => error.into(),
                    error => self.unreachable(innermost(&error)),
                }
            }
            error => self.unreachable(error.to_string()),
        }
    }
}

fn refusal(status: &Status) -> Error {
    let code = StatusCode::from_u16(status.code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    // kube wraps an answer that was no Status in one of its own, which has no reason in CamelCase.
    if status.reason.contains(' ') {
        return Error::refusal(code, status.message.as_bytes());
    }
    Error::refusal(code, &serde_json::to_vec(status).unwrap_or_default())
}

pub enum BatchChange {
    /// All that there are. It comes first, and again if the API server has forgotten the watch's place.
    Listed(Vec<BatchOutline>),
    Applied(BatchOutline),
    /// As it was last.
    Deleted(BatchOutline),
}

pub struct BatchWatch<'a> {
    cluster: &'a Cluster,
    events: BoxStream<'static, Result<Event<BatchOutline>, watcher::Error>>,
    listing: Vec<BatchOutline>,
}

impl BatchWatch<'_> {
    /// The list, which unlike a change must come in time.
    pub async fn first(&mut self) -> Result<BatchChange, Error> {
        self.cluster.in_time(self.next()).await?
    }

    /// Loses nothing if it is cancelled.
    pub async fn next(&mut self) -> Result<BatchChange, Error> {
        while let Some(event) = self.events.next().await {
            match event {
                Ok(Event::Init) => self.listing.clear(),
                Ok(Event::InitApply(batch)) => self.listing.push(batch),
                Ok(Event::InitDone) => return Ok(BatchChange::Listed(self.listing.split_off(0))),
                Ok(Event::Apply(batch)) => return Ok(BatchChange::Applied(batch)),
                Ok(Event::Delete(batch)) => return Ok(BatchChange::Deleted(batch)),
                Err(watcher::Error::WatchError(status)) if status.code == StatusCode::GONE => {}
                Err(error) => return Err(self.cluster.watch_error(error)),
            }
        }
        Err(self.cluster.unreachable("the watch has ended".into()))
    }
}
