//! Why a batch's jobs wait.

use kondor_protocol::v1::Obstacle;

use super::{Queue, batch::Batch};

impl Queue {
    pub(super) fn obstacle(&self, batch: &Batch) -> Option<Obstacle> {
        if !batch.has_waiting_jobs() {
            return None;
        }
        if batch.startable() == 0 {
            return batch.record.template.max_jobs_running.map(at_cap);
        }
        let Some(obstacles) = &self.obstacles else { return Some(negotiator_unreachable()) };
        match obstacles.get(&batch.group.shape) {
            Some(obstacle) if !obstacle.is_turn => Some(obstacle.clone()),
            turn => self.behind_another(batch).or_else(|| turn.cloned()),
        }
    }

    /// Names the batch just ahead. To name the first in line would change every waiting batch's
    /// status whenever one of them is through.
    fn behind_another(&self, batch: &Batch) -> Option<Obstacle> {
        let turn = batch.turn();
        let ahead = self.waiting.before(&batch.group.shape, &turn)?;
        let name = self.batches.get(&ahead.cluster)?.full_name();
        let why =
            if ahead.priority == turn.priority { "is older" } else { "has a higher priority" };
        Some(Obstacle {
            reason: "BehindBatch".into(),
            message: format!("it is behind {name}, which waits for the same slots and {why}"),
            is_turn: true,
        })
    }
}

fn at_cap(cap: u32) -> Obstacle {
    let message = format!("it has reached its maxJobsRunning of {cap}");
    Obstacle { reason: "BatchCap".into(), message, is_turn: cap > 0 }
}

fn negotiator_unreachable() -> Obstacle {
    Obstacle {
        reason: "NegotiatorUnreachable".into(),
        message: "the schedd can't reach its Pool's negotiator, so it gets no new slots; \
                  check that the Pool exists and is Ready"
            .into(),
        is_turn: false,
    }
}
