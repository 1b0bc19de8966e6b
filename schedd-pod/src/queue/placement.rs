//! Which job goes to which slot.

use std::cmp::Reverse;

use kondor_protocol::{ClaimId, NodeName, ShapeKey, v1::Tier};

use super::{
    Queue,
    claim::{Forecast, Granted},
    records::{ClusterId, UnixMillis},
};

/// A waiting batch's place in line.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Turn {
    pub priority: Reverse<i32>,
    pub cluster: ClusterId,
}

/// A ready slot's place in line. Always taking the first lets the others time out.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    tier: Tier,
    is_backfill: bool,
    deadline: Reverse<UnixMillis>,
    claim: ClaimId,
}

impl Rank {
    pub fn new(claim: &ClaimId, granted: &Granted) -> Self {
        Self {
            tier: granted.tier,
            is_backfill: granted.finish_by.is_some(),
            deadline: Reverse(granted.deadline()),
            claim: claim.clone(),
        }
    }

    /// Where the line goes on after the slots that differ from this one only by leaving sooner.
    fn next_kind(&self) -> Option<Self> {
        let tier = Tier::try_from(i32::from(self.tier) + i32::from(self.is_backfill)).ok()?;
        let deadline = Reverse(UnixMillis::NEVER);
        Some(Self { tier, is_backfill: !self.is_backfill, deadline, claim: "".into() })
    }
}

impl Queue {
    /// The first batch in line chooses first, and later ones get the slots that it can't use.
    pub(super) fn fill_slots(&mut self, shape: &ShapeKey) {
        let mut next = self.waiting.first(shape);
        while let Some(turn) = next.filter(|_| self.ready.has(shape)) {
            self.place_jobs(shape, turn.cluster);
            next = self.waiting.after(shape, &turn).copied();
        }
    }

    fn place_jobs(&mut self, shape: &ShapeKey, cluster: ClusterId) -> Option<()> {
        let batch = self.batches.get(&cluster)?;
        let forecast = batch.forecast(self.now);
        let choice = self.choice_of_nodes(batch, forecast);
        // Trials go first. One that finds no slot holds up no other job.
        let mut trials = batch.waiting_trials();
        loop {
            let batch = self.batches.get(&cluster).filter(|batch| batch.startable() > 0)?;
            let trial = trials.front().copied();
            let index = trial.or_else(|| batch.next_job())?;
            let slot = self.best_slot(shape, forecast, |node| match trial {
                Some(_) => batch.streaks.may_try(node, choice),
                None => batch.streaks.may_run(node, choice),
            });
            match slot {
                Some(id) if self.offer(&id) => continue,
                Some(id) => self.start(&id, cluster, index)?,
                None if trial.is_none() => return None,
                None => {}
            }
            trials.pop_front();
        }
    }

    /// The first in line that has the time, on a node that is allowed.
    fn best_slot(
        &self,
        shape: &ShapeKey,
        forecast: Forecast,
        is_allowed: impl Fn(&NodeName) -> bool,
    ) -> Option<ClaimId> {
        let mut line = self.ready.members_from(shape, self.ready.members(shape).next()?);
        loop {
            let rank = line.next()?;
            let granted = self.claims.get(&rank.claim)?.granted.as_ref()?;
            if !granted.has_time_for(forecast) {
                line = self.ready.members_from(shape, &rank.next_kind()?);
            } else if is_allowed(&granted.node) {
                return Some(rank.claim.clone());
            }
        }
    }
}
