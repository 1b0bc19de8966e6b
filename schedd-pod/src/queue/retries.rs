//! Where a job goes that has just failed: to another node, if that keeps no slot idle and does not
//! keep the job waiting for long.

use std::collections::BTreeSet;

use kondor_protocol::{NodeName, ShapeKey};

use super::{Queue, batch::Batch, claim::Claim, placement::Line, records::UnixMillis};

/// For how long after its back-off a job lets others have the slots on the node that it shuns.
const PATIENCE_MILLIS: u64 = 60_000;

impl Line<'_> {
    /// The job that has waited longest of those that shun the node, and since when.
    fn first_shunning(&self, batch: &Batch, node: &NodeName) -> Option<(UnixMillis, u32)> {
        batch.lane(self.turn.variant)?.shunning.get(node)?.first().copied()
    }
}

impl Queue {
    /// These go ahead of the jobs that have not failed.
    pub(super) fn place_retries(&mut self, line: &Line) {
        for shunned in self.shunned_nodes(line) {
            let next = |batch: &Batch| Some(line.first_shunning(batch, &shunned)?.1);
            self.place(line, next, |batch, node, _| *node != shunned && line.allows(batch, node));
            let Some(batch) = self.batches.get(&line.turn.cluster) else { return };
            if !self.ready.has(line.shape) {
                return;
            }
            // If the jobs behind it have got no slot on another node, it won't get one either.
            let is_hopeless = batch.lane(line.turn.variant).is_some_and(|it| !it.plain.is_empty())
                && next(batch).is_some()
                && self.open_nodes(line.shape, line.forecast).all(|node| *node == shunned);
            let now = self.now;
            let impatient = |batch: &Batch| {
                let (since, index) = line.first_shunning(batch, &shunned)?;
                (is_hopeless || now.since(since) >= PATIENCE_MILLIS).then_some(index)
            };
            self.place(line, impatient, |batch, node, _| line.allows(batch, node));
        }
    }

    /// Gives retries the slots that the rest of their batch has left, unless a new slot might be
    /// made elsewhere. The nodes of such slots are added to `unwanted`.
    pub(super) fn place_leftover_retries(
        &mut self,
        line: &Line,
        unwanted: &mut BTreeSet<NodeName>,
    ) {
        let can_get_new_slots = self.obstacles.is_some();
        for shunned in self.shunned_nodes(line) {
            let next = |batch: &Batch| Some(line.first_shunning(batch, &shunned)?.1);
            let will_do = |batch: &Batch, node: &NodeName, claim: &Claim| {
                let policy = batch.record.policy(line.turn.variant.template);
                let can_wait = can_get_new_slots && policy.retry_backoff_millis > 0;
                !(can_wait && claim.is_replaceable) && line.allows(batch, node)
            };
            self.place(line, next, will_do);
            let Some(batch) = self.batches.get(&line.turn.cluster) else { return };
            let would_do = |node: &NodeName, _: &Claim| line.allows(batch, node);
            if batch.room() > 0 && next(batch).is_some() && self.best_slot(line, would_do).is_some()
            {
                unwanted.insert(shunned);
            }
        }
    }

    /// The negotiator makes no slot for a job while one of its shape is vacant.
    pub(super) fn give_up_slots(&mut self, shape: &ShapeKey, nodes: &BTreeSet<NodeName>) {
        if nodes.is_empty() {
            return;
        }
        let is_unwanted = |claim: &Claim| {
            claim.is_replaceable && claim.node().is_some_and(|it| nodes.contains(it))
        };
        let unwanted: Vec<_> = (self.ready.members(shape).map(|rank| rank.claim.clone()))
            .filter(|id| self.claims.get(id).is_some_and(is_unwanted))
            .collect();
        unwanted.iter().for_each(|id| self.retire(id));
    }

    fn shunned_nodes(&self, line: &Line) -> Vec<NodeName> {
        let batch = self.batches.get(&line.turn.cluster).filter(|_| self.ready.has(line.shape));
        let lane = batch.and_then(|it| it.lane(line.turn.variant));
        lane.into_iter().flat_map(|it| it.shunning.keys().cloned()).collect()
    }
}
