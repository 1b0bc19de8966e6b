//! The queue's logic. It has no clock, disk or socket.
//!
//! The caller hands in a group of events, calls [`Queue::flush`], and stores the writes. Only then
//! may it send the messages or pass on any summary, so nobody hears of what a crash could undo.

mod batch;
mod black_holes;
mod by_shape;
mod claim;
mod dispatch;
mod grants;
pub mod items;
mod placement;
pub mod records;
mod reports;
pub mod runtimes;
mod slots;
mod submit;

use std::collections::{BTreeMap, BTreeSet};

use kondor_protocol::{
    BatchUid, ClaimId, NodeName, ShapeKey,
    v1::{AttemptId, Obstacle, ToSlot},
};

use batch::Batch;
use by_shape::ByShape;
use claim::{Claim, Work};
pub use claim::{RelayId, Route};
use placement::Rank;
use records::{ClusterId, Restored, UnixMillis, Write};
pub use reports::Totals;
use reports::Unreported;
pub use submit::Refusal;

#[derive(Debug, Default)]
pub struct Effects {
    pub writes: Vec<Write>,
    /// `None` closes the connection.
    pub messages: Vec<(Route, Option<ToSlot>)>,
}

#[derive(Default)]
pub struct Queue {
    now: UnixMillis,
    last_cluster: ClusterId,
    batches: BTreeMap<ClusterId, Batch>,
    clusters: BTreeMap<BatchUid, ClusterId>,
    claims: BTreeMap<ClaimId, Claim>,
    relays: BTreeMap<RelayId, NodeName>,
    routes: BTreeMap<Route, ClaimId>,
    /// The negotiator's word on each shape. `None` while it is out of reach.
    obstacles: Option<BTreeMap<ShapeKey, Obstacle>>,

    // Indexes, which `batch_changed` and `claim_changed` keep true.
    waiting: ByShape<ClusterId>,
    ready: ByShape<Rank>,

    // Gathered for the next flush.
    effects: Effects,
    unsaved: BTreeSet<ClusterId>,
    unanswered: BTreeMap<Route, AttemptId>,

    unreported: Unreported,
}

impl Queue {
    pub fn restore(restored: Restored) -> Self {
        let mut queue = Self { last_cluster: restored.last_cluster, ..Self::default() };
        for stored in restored.batches {
            let mut batch = Batch::new(stored.record, stored.progress, stored.requeued);
            for (id, attempt) in stored.running {
                batch.streaks.started(&attempt.node);
                let claim = Claim { work: Some(Work::Counting(attempt)), ..Claim::default() };
                queue.claims.insert(id, claim);
            }
            queue.add_batch(batch);
        }
        queue.unsaved.clear();
        queue
    }

    /// Sets the time that the events from here on are recorded at.
    pub fn set_time(&mut self, now: UnixMillis) {
        self.now = now;
    }

    fn add_batch(&mut self, batch: Batch) {
        let cluster = batch.record.cluster;
        self.clusters.insert(batch.record.uid.clone(), cluster);
        self.batches.insert(cluster, batch);
        self.batch_changed(cluster);
    }

    fn batch_changed(&mut self, cluster: ClusterId) {
        let Some(batch) = self.batches.get(&cluster) else { return };
        self.waiting.set(&batch.shape, &cluster, batch.wants_slots());
        self.unsaved.insert(cluster);
        self.unreported.batches.insert(cluster);
    }

    fn claim_changed(&mut self, id: &ClaimId) {
        let Some(claim) = self.claims.get(id) else { return };
        if let Some(granted) = &claim.granted {
            self.ready.set(&granted.shape, &Rank::new(id, granted), claim.can_take_a_job());
        }
        self.unreported.note_use(id, claim.usage());
        if claim.is_void() {
            self.claims.remove(id);
        }
    }

    fn claims_where(&self, wanted: impl Fn(&ClaimId, &Claim) -> bool) -> Vec<ClaimId> {
        self.claims.iter().filter(|(id, claim)| wanted(id, claim)).map(|it| it.0.clone()).collect()
    }
}
