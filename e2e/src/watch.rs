use std::{
    fmt::Debug,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use serde::{Deserialize, de::DeserializeOwned};

use crate::{Cluster, Running};

/// The API server's stream of changes. It begins with the objects as they are, and misses none.
pub struct Watch(Running);

#[derive(Deserialize)]
struct Event<T> {
    object: T,
}

impl Watch {
    /// `query` is a collection's path with a selector.
    pub fn start(cluster: &Cluster, query: &str) -> Result<Self> {
        cluster.kubectl("get --raw").arg(format!("{query}&watch=true")).spawn().map(Self)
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
        let line = self.0.line_before(deadline)?.context("the watch ended")?;
        let event: Event<T> = serde_json::from_str(&line).context(line)?;
        Ok(event.object)
    }
}
