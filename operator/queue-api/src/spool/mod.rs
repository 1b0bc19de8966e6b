//! Files on their way to the schedds' spools and back. They have a connection of their own to each
//! schedd, so that no transfer delays a question about jobs.

mod outputs;
mod uploads;

use std::{sync::Arc, time::Duration};

use kondor_daemon::link::Link;
use kondor_protocol::{AccessPointName, limits::MAX_DOWNLOAD_BYTES, v1::spool_client::SpoolClient};
use tokio::sync::Semaphore;
use tonic::{Response, Status};

use crate::{
    failure::Failure,
    peers::{Clients, Dial},
};

/// A spool may read a large upload back to check its hash.
const CALL_TIMEOUT: Duration = Duration::from_secs(40);
/// The most bytes of outputs that are in memory at once.
const DOWNLOAD_BUDGET_BYTES: usize = 3 * MAX_DOWNLOAD_BYTES;

type Spool = SpoolClient<Link>;

pub struct Spools {
    client: kube::Client,
    spools: Clients<Spool>,
    download_budget: Arc<Semaphore>,
}

impl Spools {
    pub fn new(client: kube::Client, dial: impl Dial<Spool>) -> Self {
        let download_budget = Arc::new(Semaphore::new(DOWNLOAD_BUDGET_BYTES));
        Self { client, spools: Clients::new(dial), download_budget }
    }

    async fn ask<Reply, Call: Future<Output = Result<Response<Reply>, Status>>>(
        &self,
        access_point: &AccessPointName,
        call: impl FnOnce(Spool) -> Call,
    ) -> Result<Reply, Failure> {
        let reply = self.spools.ask(access_point.as_str(), CALL_TIMEOUT, call).await;
        reply.map_err(|status| Failure::of_schedd(access_point, &status))
    }
}
