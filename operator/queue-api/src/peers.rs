//! Calls to Kondor's daemons, over one connection to each.

use std::{collections::HashMap, time::Duration};

use kondor_daemon::link::Links;
use tokio::{sync::Mutex, time::timeout};
use tonic::{Response, Status, transport};

/// Nothing says when an AccessPoint or a Pool is gone, so the cache starts over at this size.
const MAX_CLIENTS: usize = 256;

/// Makes the client for the daemon of an AccessPoint, or of a Pool.
pub trait Dial<C>: Fn(&str) -> Result<C, transport::Error> + Send + Sync + 'static {}

impl<C, F: Fn(&str) -> Result<C, transport::Error> + Send + Sync + 'static> Dial<C> for F {}

pub fn dial<C: 'static>(
    links: &Links,
    client: fn(&Links, &str) -> Result<C, transport::Error>,
) -> impl Dial<C> + use<C> {
    let links = links.clone();
    move |name: &str| client(&links, name)
}

pub struct Clients<C> {
    dial: Box<dyn Dial<C>>,
    by_name: Mutex<HashMap<String, C>>,
}

impl<C: Clone> Clients<C> {
    pub fn new(dial: impl Dial<C>) -> Self {
        Self { dial: Box::new(dial), by_name: Mutex::default() }
    }

    pub async fn ask<Reply, Call: Future<Output = Result<Response<Reply>, Status>>>(
        &self,
        name: &str,
        limit: Duration,
        call: impl FnOnce(C) -> Call,
    ) -> Result<Reply, Status> {
        let late = |_| Status::deadline_exceeded(format!("it did not answer in {limit:?}"));
        Ok(timeout(limit, call(self.get(name).await?)).await.map_err(late)??.into_inner())
    }

    async fn get(&self, name: &str) -> Result<C, Status> {
        let mut clients = self.by_name.lock().await;
        if let Some(client) = clients.get(name) {
            return Ok(client.clone());
        }
        let client = (self.dial)(name).map_err(|error| Status::unavailable(error.to_string()))?;
        if clients.len() >= MAX_CLIENTS {
            clients.clear();
        }
        clients.insert(name.into(), client.clone());
        Ok(client)
    }
}
