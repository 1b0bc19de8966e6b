//! Why a batch's jobs wait.

use kondor_protocol::{
    ShapeKey,
    v1::{BatchSummary, Obstacle},
};

use super::{Queue, Refusal, Room, batch::Batch, placement::Turn};

impl Queue {
    /// Of a batch whose jobs wait for several shapes, it tells of the first that is in trouble.
    pub(super) fn summary(&self, batch: &Batch) -> BatchSummary {
        let places = batch.in_line.iter().map(|(turn, shape)| (shape, self.obstacle(turn, shape)));
        let is_in_trouble =
            |(_, obstacle): &(_, Option<Obstacle>)| obstacle.as_ref().is_some_and(|it| !it.is_turn);
        match places.clone().find(is_in_trouble).or_else(|| places.clone().next()) {
            Some((shape, obstacle)) => batch.summary(Some(shape), obstacle),
            None => batch.summary(None, own_obstacle(batch)),
        }
    }

    fn obstacle(&self, turn: &Turn, shape: &ShapeKey) -> Option<Obstacle> {
        if self.room == Room::Exhausted {
            let message = format!("no job starts while {}", Refusal::VolumeFull);
            return Some(Obstacle { reason: "VolumeFull".into(), message, is_turn: false });
        }
        let Some(obstacles) = &self.obstacles else { return Some(negotiator_unreachable()) };
        match obstacles.get(shape) {
            Some(obstacle) if !obstacle.is_turn => Some(obstacle.clone()),
            theirs => self.behind_another(turn, shape).or_else(|| theirs.cloned()),
        }
    }

    /// Names the batch just ahead. To name the first in line would change every waiting batch's
    /// status whenever one of them is through.
    fn behind_another(&self, turn: &Turn, shape: &ShapeKey) -> Option<Obstacle> {
        let ahead = self.waiting.before(shape, turn)?;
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

/// Of a batch that asks for no slot.
fn own_obstacle(batch: &Batch) -> Option<Obstacle> {
    let tally = batch.jobs.tally();
    if !batch.is_open() || tally.idle == 0 {
        return None;
    }
    if batch.room() == 0 {
        return batch.record.template.max_jobs_running.map(at_cap);
    }
    (tally.backing_off > 0).then(|| Obstacle {
        reason: "RetryBackoff".into(),
        message: "its idle jobs wait out their retryBackoff before they run again".into(),
        is_turn: true,
    })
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
