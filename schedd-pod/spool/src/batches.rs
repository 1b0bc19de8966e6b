//! What the spool has heard of the queue's batches, and what it has yet to do about that.

use std::{
    collections::{HashMap, VecDeque},
    mem::take,
};

use kondor_protocol::{
    BatchUid,
    v1::{BatchChanges, BatchSummary},
};

use crate::store::uploads::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClusterId(pub u64);

#[derive(Clone, Debug, PartialEq)]
pub enum Chore {
    /// Purges the batches that went while the spool was not listening.
    Audit,
    AddUse(ClusterId, Name),
    /// Every job has succeeded, so none can run again.
    PurgeCheckpoints(ClusterId),
    Purge(ClusterId),
}

#[derive(Default)]
pub struct Batches {
    pub has_heard: bool,
    /// Those that have not expired.
    live: HashMap<ClusterId, Batch>,
    clusters: HashMap<BatchUid, ClusterId>,
    /// Each stays until it is done.
    pub chores: VecDeque<Chore>,
}

#[derive(PartialEq)]
struct Batch {
    namespace: String,
    upload: String,
    has_succeeded: bool,
}

impl Batches {
    /// None for a batch that is gone, or has not been heard of yet.
    pub fn namespace(&self, cluster: ClusterId) -> Option<&str> {
        self.live.get(&cluster).map(|batch| batch.namespace.as_str())
    }

    /// Takes the first message of a feed.
    pub fn hear_all(&mut self, all: BatchChanges) {
        self.has_heard = true;
        self.live.clear();
        self.clusters.clear();
        self.hear(all);
        self.chores.push_back(Chore::Audit);
    }

    /// Says whether anything that matters here has changed.
    pub fn hear(&mut self, changes: BatchChanges) -> bool {
        let mut has_changed = false;
        for uid in changes.deleted {
            let cluster = self.clusters.remove(&uid.into());
            has_changed |= cluster.is_some_and(|cluster| self.forget(cluster));
        }
        for summary in changes.changed {
            has_changed |= self.update(summary);
        }
        has_changed
    }

    fn update(&mut self, mut summary: BatchSummary) -> bool {
        let cluster = ClusterId(summary.cluster);
        // A batch that was deleted and put back between two messages has a new number.
        let earlier = self.clusters.insert(take(&mut summary.uid).into(), cluster);
        let is_replaced = earlier.is_some_and(|earlier| earlier != cluster && self.forget(earlier));
        if summary.is_expired {
            return self.forget(cluster) || is_replaced;
        }
        let has_succeeded = summary.counts.is_some_and(|counts| counts.succeeded == counts.total);
        let batch = Batch { namespace: summary.namespace, upload: summary.upload, has_succeeded };
        if self.live.get(&cluster) == Some(&batch) {
            return false;
        }
        if !batch.upload.is_empty() {
            let listing = Name { namespace: batch.namespace.clone(), sha256: batch.upload.clone() };
            self.chores.push_back(Chore::AddUse(cluster, listing));
        }
        if has_succeeded {
            self.chores.push_back(Chore::PurgeCheckpoints(cluster));
        }
        self.live.insert(cluster, batch);
        true
    }

    fn forget(&mut self, cluster: ClusterId) -> bool {
        let was_live = self.live.remove(&cluster).is_some();
        self.chores.extend(was_live.then_some(Chore::Purge(cluster)));
        was_live
    }
}
