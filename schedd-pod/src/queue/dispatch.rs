//! Attempts begin and end.

use std::mem::take;

use kondor_protocol::{
    ClaimId,
    v1::{Finished, Outcome, Reschedule, Stop, ToSlot, to_slot::Message},
};

use super::{
    Effects, Queue, Route,
    batch::describe,
    claim::Work,
    records::{Attempt, ClusterId, Write},
};

const STOP_GRACE_MILLIS: u32 = 10_000;
const PREEMPTED: &str = "was preempted for another job";

impl Queue {
    /// Gives waiting jobs to the slots that are ready, and hands over all that is to be done.
    pub fn flush(&mut self) -> Effects {
        self.ring_alarms();
        for shape in self.ready.shapes().cloned().collect::<Vec<_>>() {
            self.fill_slots(&shape);
        }
        self.just_freed.clear();
        for (route, attempt) in take(&mut self.unanswered) {
            self.send(route, Message::Settled(attempt));
        }
        for cluster in take(&mut self.unsaved) {
            let progress = self.batches.get(&cluster).map(|batch| batch.progress.clone());
            self.effects.writes.extend(progress.map(|it| Write::Progress(cluster, it)));
        }
        take(&mut self.effects)
    }

    pub(super) fn start(&mut self, id: &ClaimId, cluster: ClusterId, index: u32) -> Option<()> {
        let (batch, claim) = (self.batches.get_mut(&cluster)?, self.claims.get_mut(id)?);
        let (attached, granted) = (claim.attached.as_ref()?, claim.granted.as_ref()?);
        let attempt = batch.start(index, attached.node.clone(), self.now)?;
        let (route, run) = (attached.route, batch.record.run(attempt.id, granted.closing));
        claim.work = Some(Work::Counting(attempt.clone()));
        let job = Write::Job(batch.running_job(&attempt));
        self.effects.writes.extend([job, Write::Start { claim: id.clone(), attempt }]);
        self.unanswered.remove(&route);
        self.send(route, Message::Run(run));
        self.batch_changed(cluster);
        self.claim_changed(id);
        Some(())
    }

    /// Records the end of an attempt, which has been taken out of claim `id`.
    pub(super) fn settle(&mut self, id: &ClaimId, attempt: &Attempt, result: &Finished) {
        let cluster = attempt.cluster();
        let (Some(batch), Some(claim)) = (self.batches.get_mut(&cluster), self.claims.get(id))
        else {
            return;
        };
        let (index, tries) = (attempt.id.index, attempt.tries());
        let is_probe = claim.granted.as_ref().is_some_and(|it| it.probe);
        let job = match (result.outcome(), result.exit_code) {
            (Outcome::Exited, Some(0)) => {
                let job = batch.succeed(attempt, result.runtime_millis);
                if is_probe {
                    self.probe_ended(id, None);
                }
                job
            }
            (Outcome::Vacated, _) => {
                if let Some(granted) = claim.granted.as_ref().filter(|_| !attempt.suspended) {
                    self.unreported.note_loss(granted, result.runtime_millis);
                }
                let detail = if attempt.preempted { PREEMPTED.into() } else { describe(result) };
                batch.requeue(index, tries, detail)
            }
            _ if is_probe || claim.distrusted => {
                let (what, name) = (describe(result), batch.full_name());
                let detail = format!("failed on node {}, which is set aside: {what}", attempt.node);
                let job = batch.requeue(index, tries, detail);
                if is_probe {
                    self.probe_ended(id, Some(format!("its probe, job {index} of {name}, {what}")));
                }
                job
            }
            _ => batch.charge(attempt, describe(result)),
        };
        let (outcome, exit_code) = (result.outcome(), result.exit_code);
        let end = Write::End { id: attempt.id, outcome, exit_code, at: self.now };
        self.effects.writes.extend([Write::Job(job), end]);
        self.review_streaks(cluster);
        if let Some(batch) = self.batches.get_mut(&cluster).filter(|it| it.is_finished()) {
            batch.forget_streaks();
        }
        self.batch_changed(cluster);
    }

    /// Passes the granted closing on. A slot that is out of reach is told when it attaches.
    pub(super) fn reschedule(&mut self, id: &ClaimId) {
        let Some(claim) = self.claims.get(id) else { return };
        if let (Some(attached), Some(granted)) = (&claim.attached, &claim.granted) {
            self.send(attached.route, Message::Reschedule(Reschedule { closing: granted.closing }));
        }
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
