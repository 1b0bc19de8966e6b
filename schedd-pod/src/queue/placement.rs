//! Which job goes to which slot.

use std::cmp::Reverse;

use kondor_protocol::{ClaimId, NodeName, ShapeKey, v1::Tier};

use super::{
    Queue,
    claim::Granted,
    records::{ClusterId, UnixMillis},
};

/// A ready slot's place in line. Always taking the first lets the others time out.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    tier: Tier,
    vacate_at: Reverse<UnixMillis>,
    claim: ClaimId,
}

impl Rank {
    pub fn new(claim: &ClaimId, granted: &Granted) -> Self {
        Self { tier: granted.tier, vacate_at: Reverse(granted.vacate_at()), claim: claim.clone() }
    }
}

impl Queue {
    /// The oldest batch chooses first, and later ones get the slots that it can't use.
    pub(super) fn fill_slots(&mut self, shape: &ShapeKey) {
        let mut next = self.waiting.first(shape);
        while let Some(cluster) = next.filter(|_| self.ready.has(shape)) {
            self.place_jobs(shape, cluster);
            next = self.waiting.members_from(shape, &ClusterId(cluster.0 + 1)).next().copied();
        }
    }

    fn place_jobs(&mut self, shape: &ShapeKey, cluster: ClusterId) -> Option<()> {
        let batch = self.batches.get(&cluster)?;
        let due = self.now.after(batch.expected_runtime_millis());
        let choice = self.choice_of_nodes(batch, due);
        for index in batch.waiting_trials() {
            let streaks = &self.batches.get(&cluster)?.streaks;
            if let Some(id) = self.best_slot(shape, due, |node| streaks.may_try(node, choice)) {
                self.start(&id, cluster, index);
            }
        }
        loop {
            let batch = self.batches.get(&cluster)?;
            let index = batch.next_job()?;
            let id = self.best_slot(shape, due, |node| batch.streaks.may_run(node, choice))?;
            self.start(&id, cluster, index)?;
        }
    }

    /// The first in line that stays past `due`, on a node that is allowed.
    fn best_slot(
        &self,
        shape: &ShapeKey,
        due: UnixMillis,
        is_allowed: impl Fn(&NodeName) -> bool,
    ) -> Option<ClaimId> {
        let mut line = self.ready.members_from(shape, self.ready.members(shape).next()?);
        loop {
            let rank = line.next()?;
            if rank.vacate_at.0 < due {
                // The rest of its tier leaves sooner still.
                let tier = Tier::try_from(i32::from(rank.tier) + 1).ok()?;
                let first = Rank { tier, vacate_at: Reverse(UnixMillis::NEVER), claim: "".into() };
                line = self.ready.members_from(shape, &first);
            } else if self.claims.get(&rank.claim)?.node().is_some_and(&is_allowed) {
                return Some(rank.claim.clone());
            }
        }
    }
}
