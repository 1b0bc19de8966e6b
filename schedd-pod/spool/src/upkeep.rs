//! Follows the queue's batches, and frees what they no longer need.

use std::{
    pin::pin,
    sync::Arc,
    time::{Duration, SystemTime},
};

use futures::{Stream, StreamExt};
use kondor_protocol::v1::BatchChanges;
use tokio::time::timeout;

use crate::{
    Error, Spool,
    batches::{Chore, ClusterId},
    quota::Charge,
    store::Change,
};

/// Looking for old uploads reads every one that a batch keeps beyond its day.
const SWEEP_INTERVAL: Duration = Duration::from_mins(10);

impl Spool {
    /// Reads one feed of `WatchBatches` to its end.
    pub async fn follow(&self, feed: impl Stream<Item = BatchChanges>) {
        let mut feed = pin!(feed);
        let Some(all) = feed.next().await else { return };
        self.batches.send_modify(|batches| batches.hear_all(all));
        while let Some(changes) = feed.next().await {
            self.batches.send_if_modified(|batches| batches.hear(changes));
        }
    }

    /// Never ends. What fails is tried again with the next news or the next sweep.
    pub async fn keep_tidy(self: Arc<Self>) {
        let mut news = self.batches.subscribe();
        let mut sweeps = tokio::time::interval(SWEEP_INTERVAL);
        loop {
            let outcome = tokio::select! {
                Ok(()) = news.changed() => self.do_chores().await,
                _ = sweeps.tick() => self.sweep(SystemTime::now()).await,
            };
            if let Err(error) = outcome {
                tracing::warn!(%error, "could not tidy the spool");
            }
        }
    }

    /// Removes the files of batches that are gone, and the uploads that have expired by `now`.
    pub async fn sweep(&self, now: SystemTime) -> Result<(), Error> {
        self.purge_uploads(move |change| change.purge_old_uploads(now)).await
    }

    /// A job can start before the feed has told of its batch.
    pub(crate) async fn namespace_of(&self, cluster: ClusterId) -> Result<String, Error> {
        let mut batches = self.batches.subscribe();
        let known = batches.wait_for(|batches| batches.namespace(cluster).is_some());
        let known = timeout(self.patience.unknown_batch, known).await.ok().and_then(Result::ok);
        let namespace = known.and_then(|batches| batches.namespace(cluster).map(str::to_owned));
        namespace.ok_or(Error::UnknownBatch(cluster.0))
    }

    /// Before it refuses, it frees all that the namespace's deleted batches have left.
    pub(crate) async fn grow(&self, charge: &mut Charge, bytes: u64) -> Result<(), Error> {
        let namespace = charge.namespace().to_owned();
        let mut grow = || self.store.folder.check_room(bytes).and_then(|()| charge.grow(bytes));
        if grow().is_ok() {
            return Ok(());
        }
        self.purge_uploads(move |change| change.purge_spent_uploads(&namespace)).await?;
        grow()
    }

    async fn purge_uploads(&self, step: impl Step) -> Result<(), Error> {
        // Only once the chores are done does the store know which uploads are in use.
        if self.batches.borrow().has_heard {
            self.do_chores().await?;
            self.repeat(step).await?;
        }
        Ok(())
    }

    async fn do_chores(&self) -> Result<(), Error> {
        let _alone = self.doing_chores.lock().await;
        loop {
            let Some(chore) = self.batches.borrow().chores.front().cloned() else { return Ok(()) };
            self.do_chore(chore).await?;
            self.batches.send_if_modified(|batches| {
                batches.chores.pop_front();
                false
            });
        }
    }

    async fn do_chore(&self, chore: Chore) -> Result<(), Error> {
        match chore {
            Chore::Audit => {
                for cluster in self.store.read(|view| view.batches_with_files()).await? {
                    self.purge_if_gone(cluster).await?;
                }
                Ok(())
            }
            Chore::AddUse(cluster, listing) => {
                self.store.write(move |change| change.add_use(cluster, &listing)).await
            }
            Chore::PurgeCheckpoints(cluster) => {
                self.repeat(move |change| change.purge_checkpoints(cluster)).await
            }
            Chore::Purge(cluster) => self.purge_if_gone(cluster).await,
        }
    }

    async fn purge_if_gone(&self, cluster: ClusterId) -> Result<(), Error> {
        // A retry can bring an expired batch back at any step.
        let batches = self.batches.clone();
        self.repeat(move |change| {
            let is_gone = batches.borrow().namespace(cluster).is_none();
            Ok(is_gone && change.purge_batch(cluster)?)
        })
        .await
    }

    async fn repeat(&self, step: impl Step) -> Result<(), Error> {
        while self.store.write(step.clone()).await? {}
        Ok(())
    }
}

/// A step of a purge, which says whether another may be needed.
trait Step: FnOnce(&mut Change) -> Result<bool, Error> + Clone + Send + 'static {}

impl<F: FnOnce(&mut Change) -> Result<bool, Error> + Clone + Send + 'static> Step for F {}
