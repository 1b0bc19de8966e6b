//! Calls about what has happened to jobs.

use kondor_crds::queue::{EVENTS, EventPage, EventsQuery};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::Cluster;
use crate::error::Error;

impl Cluster {
    /// The API server's URL.
    pub fn server(&self) -> &str {
        &self.server
    }

    pub async fn events(&self, query: &EventsQuery) -> Result<EventPage, Error> {
        let EventsQuery { access_point, cluster, after, wait } = query;
        let access_point = utf8_percent_encode(access_point, NON_ALPHANUMERIC);
        let query = format!("cluster={cluster}&after={after}&wait={wait}");
        self.get(format!("{}/{access_point}/log?{query}", self.queue_path(EVENTS))).await
    }
}
