//! What the negotiator says.

use std::collections::BTreeSet;

use kondor_protocol::{
    ClaimId, ShapeKey,
    v1::{Cause, Ending, Finished, Grant, Grants, Outcome, ShapeFailure, ShapeObstacle},
};

use super::{
    Queue,
    claim::{Granted, Work},
    records::Write,
};

impl Queue {
    /// The claims already granted go on taking jobs.
    pub fn negotiator_lost(&mut self) {
        self.obstacles = None;
        self.unreported.batches.extend(self.batches.keys());
    }

    pub fn negotiator_said(&mut self, grants: Grants) {
        if grants.complete {
            self.obstacles = Some(Default::default());
            self.unreported.batches.extend(self.batches.keys());
            self.end_claims_other_than(&grants.grants);
        }
        grants.grants.into_iter().for_each(|grant| self.accept(grant));
        grants.obstacles.into_iter().for_each(|obstacle| self.note_obstacle(obstacle));
        grants.failures.into_iter().for_each(|failure| self.fail_shape(failure));
    }

    fn end_claims_other_than(&mut self, grants: &[Grant]) {
        let listed: BTreeSet<_> = grants.iter().map(|grant| grant.claim.as_str()).collect();
        for id in self.claims_where(|id, _| !listed.contains(id.as_str())) {
            self.end_claim(&id, Ending { detail: "its slot is gone".into(), ..Ending::default() });
        }
    }

    fn accept(&mut self, grant: Grant) {
        let id = ClaimId::from(grant.claim);
        let claim = self.claims.entry(id.clone()).or_default();
        if let Some(ending) = grant.ending {
            return self.end_claim(&id, ending);
        }
        if claim.granted.is_none() {
            claim.granted = Some(Granted { shape: grant.shape.into(), node: grant.node.into() });
            // The negotiator ignores news of a claim until it knows the claim.
            self.unreported.repeat_use(&id);
        }
        claim.retired |= grant.recalled;
        claim.recalled |= grant.recalled;
        match claim.unexplained.take_if(|_| grant.recalled) {
            Some(result) => self.take_result(&id, &result),
            None => self.claim_changed(&id),
        }
    }

    fn end_claim(&mut self, id: &ClaimId, ending: Ending) {
        self.retire(id);
        let Some(claim) = self.claims.get_mut(id) else { return };
        claim.granted = None;
        let may_run_on = claim.attached.is_some() && claim.unexplained.is_none();
        let fenced = claim.work.as_ref().filter(|_| may_run_on).map(Work::id);
        let attempt = claim.take_attempt();
        claim.work = fenced.map(Work::Fenced);
        if let Some(attempt) = attempt {
            let outcome = match ending.cause() {
                Cause::Lost => Outcome::Vacated,
                Cause::OutOfMemory => Outcome::OutOfMemory,
                Cause::OutOfDisk => Outcome::OutOfDisk,
            };
            let result =
                Finished { outcome: outcome.into(), detail: ending.detail, ..Finished::default() };
            self.settle(&attempt, &result);
        }
        self.stop(id);
        self.claim_changed(id);
    }

    fn note_obstacle(&mut self, ShapeObstacle { shape, obstacle }: ShapeObstacle) {
        let Some(obstacles) = &mut self.obstacles else { return };
        let shape = ShapeKey::from(shape);
        self.unreported.batches.extend(self.waiting.members(&shape));
        match obstacle {
            Some(obstacle) => obstacles.insert(shape, obstacle),
            None => obstacles.remove(&shape),
        };
    }

    fn fail_shape(&mut self, ShapeFailure { shape, detail }: ShapeFailure) {
        for cluster in self.waiting.members(&shape.into()).copied().collect::<Vec<_>>() {
            if let Some(batch) = self.batches.get_mut(&cluster) {
                self.effects.writes.extend(batch.fail_idle(&detail).into_iter().map(Write::Job));
            }
            self.batch_changed(cluster);
        }
    }
}
