use std::{
    collections::VecDeque,
    fmt::Debug,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{Cluster, Running};

/// The API server's stream of changes. It begins with the objects as they are, and misses none.
pub struct Watch {
    listed: VecDeque<Value>,
    changes: Running,
}

#[derive(Deserialize)]
struct Event<T> {
    object: T,
}

impl Watch {
    /// `query` is a collection's path with a selector.
    pub fn start(cluster: &Cluster, query: &str) -> Result<Self> {
        // A watch with no version fails now and then, when the API server's cache lags behind etcd.
        let mut list: Value = cluster.kubectl("get --raw").arg(query).json()?;
        let listed = serde_json::from_value(list["items"].take())?;
        let version =
            list["metadata"]["resourceVersion"].as_str().context("a list has no version")?;
        let watch = format!("{query}&watch=true&resourceVersion={version}");
        Ok(Self { listed, changes: cluster.kubectl("get --raw").arg(watch).spawn()? })
    }

    /// The first version of an object that is `wanted`.
    pub fn until<T: DeserializeOwned + Debug>(
        &mut self,
        limit: Duration,
        mut wanted: impl FnMut(&T) -> bool,
    ) -> Result<T> {
        let deadline = Instant::now() + limit;
        let mut last = None;
        loop {
            let object = self.next(deadline).with_context(|| format!("last seen: {last:?}"))?;
            if wanted(&object) {
                return Ok(object);
            }
            last = Some(object);
        }
    }

    fn next<T: DeserializeOwned>(&mut self, deadline: Instant) -> Result<T> {
        if let Some(object) = self.listed.pop_front() {
            return Ok(serde_json::from_value(object)?);
        }
        let line = self.changes.line_before(deadline)?.context("the watch ended")?;
        let event: Event<T> = serde_json::from_str(&line).context(line)?;
        Ok(event.object)
    }
}
