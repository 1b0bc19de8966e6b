//! Attempts begin and end.

use std::mem::take;

use kondor_protocol::{
    ClaimId, ShapeKey,
    v1::{Finished, Stop, ToSlot, to_slot::Message},
};

use super::{
    Effects, Queue, Route,
    claim::Work,
    records::{Attempt, Write},
};

const STOP_GRACE_MILLIS: u32 = 10_000;

impl Queue {
    /// Gives waiting jobs to the slots that are ready, and hands over all that is to be done.
    pub fn flush(&mut self) -> Effects {
        for shape in self.ready.shapes().cloned().collect::<Vec<_>>() {
            while self.start_one(&shape).is_some() {}
        }
        for (route, attempt) in take(&mut self.unanswered) {
            self.send(route, Message::Settled(attempt));
        }
        for cluster in take(&mut self.unsaved) {
            let progress = self.batches.get(&cluster).map(|batch| batch.progress.clone());
            self.effects.writes.extend(progress.map(|it| Write::Progress(cluster, it)));
        }
        take(&mut self.effects)
    }

    /// Starts the oldest batch's next job. Always taking the first slot lets the others time out.
    fn start_one(&mut self, shape: &ShapeKey) -> Option<()> {
        let (cluster, id) = (self.waiting.first(shape)?, self.ready.first(shape)?);
        let (batch, claim) = (self.batches.get_mut(&cluster)?, self.claims.get_mut(&id)?);
        let attached = claim.attached.as_ref()?;
        let (attempt, job) = batch.start(attached.node.clone())?;
        let (route, run) = (attached.route, batch.run(attempt.id));
        claim.work = Some(Work::Counting(attempt.clone()));
        let start = Write::Start { claim: id.clone(), attempt, at: self.now };
        self.effects.writes.extend([Write::Job(job), start]);
        self.unanswered.remove(&route);
        self.send(route, Message::Run(run));
        self.batch_changed(cluster);
        self.claim_changed(&id);
        Some(())
    }

    pub(super) fn settle(&mut self, attempt: &Attempt, result: &Finished) {
        let Some(batch) = self.batches.get_mut(&attempt.cluster()) else { return };
        let end = Write::End {
            id: attempt.id,
            outcome: result.outcome(),
            exit_code: result.exit_code,
            at: self.now,
        };
        self.effects.writes.extend([Write::Job(batch.finish(attempt, result)), end]);
        self.batch_changed(attempt.cluster());
    }

    /// Tells the slot to stop its job. One that is out of reach is told when it attaches.
    pub(super) fn stop(&mut self, id: &ClaimId) {
        let Some(claim) = self.claims.get(id) else { return };
        if let (Some(attached), Some(work)) = (&claim.attached, &claim.work) {
            let stop = Stop { attempt: Some(work.id()), grace_millis: STOP_GRACE_MILLIS };
            self.send(attached.route, Message::Stop(stop));
        }
    }

    pub(super) fn retire(&mut self, id: &ClaimId) {
        if let Some(claim) = self.claims.get_mut(id) {
            claim.retired = true;
            self.claim_changed(id);
        }
    }

    pub(super) fn send(&mut self, route: Route, message: Message) {
        self.effects.messages.push((route, Some(ToSlot { message: Some(message) })));
    }

    pub(super) fn hang_up(&mut self, route: Route) {
        self.routes.remove(&route);
        self.effects.messages.push((route, None));
    }
}
