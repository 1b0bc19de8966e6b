//! Finds a JobBatch, and asks its schedd about its jobs.

mod batch;
mod cursor;
mod listing;
mod schedds;

use std::time::Duration;

use kondor_crds::queue::{BatchJob, BatchOutline, JobName};
use kube::{Api, Client};
use tokio::time::{Instant, sleep};

pub use batch::Batch;
pub use cursor::Cursor;
pub use listing::{Page, Selection};

use crate::{failure::Failure, peers::Dial};
use schedds::Schedds;

/// How long a JobBatch that was applied a moment ago gets to reach the queue.
const SUBMIT_GRACE: Duration = Duration::from_secs(3);
const SUBMIT_POLL: Duration = Duration::from_millis(250);

pub struct Queue {
    client: Client,
    pub schedds: Schedds,
}

impl Queue {
    pub fn new(client: Client, dial: impl Dial<schedds::Client>) -> Self {
        Self { client, schedds: Schedds::new(dial) }
    }

    pub async fn batch(&self, namespace: &str, name: &str) -> Result<Batch, Failure> {
        self.outline(namespace, name).await?.try_into()
    }

    /// The JobBatch, once the operator has queued or refused it, or has had its time.
    pub async fn outline(&self, namespace: &str, name: &str) -> Result<BatchOutline, Failure> {
        let api = Api::<BatchOutline>::namespaced(self.client.clone(), namespace);
        let deadline = Instant::now() + SUBMIT_GRACE;
        loop {
            let outline = api.get_opt(name).await?.ok_or_else(|| Failure::NoSuchBatch {
                namespace: namespace.into(),
                name: name.into(),
            })?;
            let is_settled =
                outline.status.cluster.is_some() || outline.condition("Accepted", false).is_some();
            if is_settled || Instant::now() >= deadline {
                return Ok(outline);
            }
            sleep(SUBMIT_POLL).await;
        }
    }

    pub async fn job(&self, namespace: &str, name: &JobName) -> Result<BatchJob, Failure> {
        let batch = self.batch(namespace, &name.batch).await?;
        self.schedds.job(&batch, name.index).await
    }
}
