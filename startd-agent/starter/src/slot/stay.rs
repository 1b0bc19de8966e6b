//! How long the slot may stay on its node, by the node's wall clock.

use std::time::{Duration, Instant};

use kondor_protocol::v1::Closing;

/// Processes take a moment to die, and none may be left at the close.
pub const KILL_MARGIN_MILLIS: i64 = 500;
/// The wall clock can be set, and runs on while the machine sleeps, so no wait for it is longer.
const LONGEST_WAIT_MILLIS: i64 = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Open,
    Vacating,
    Closed,
}

pub struct Stay {
    closing: Option<Closing>,
    /// It never goes back.
    phase: Phase,
    unix_millis: i64,
    read_at: Instant,
}

impl Stay {
    pub fn new(now: Instant) -> Self {
        Self { closing: None, phase: Phase::Open, unix_millis: 0, read_at: now }
    }

    pub fn set_clock(&mut self, unix_millis: i64, now: Instant) {
        (self.unix_millis, self.read_at) = (unix_millis, now);
    }

    /// Once the job has been told to leave, the close can only be brought forward.
    pub fn reschedule(&mut self, closing: Option<Closing>) {
        let close = |it: Option<Closing>| it.map_or(i64::MAX, |it| it.close_unix_millis);
        if self.phase == Phase::Open || close(closing) < close(self.closing) {
            self.closing = closing;
        }
    }

    pub fn is_open(&self) -> bool {
        self.phase == Phase::Open && self.due().is_none()
    }

    /// Enters the next phase, if its time has come.
    pub fn advance(&mut self) -> Option<Phase> {
        self.phase = self.due()?;
        Some(self.phase)
    }

    pub fn deadline(&self) -> Option<Instant> {
        let left = self.next()?.1.saturating_sub(self.unix_millis).clamp(0, LONGEST_WAIT_MILLIS);
        Some(self.read_at + Duration::from_millis(left.unsigned_abs()))
    }

    fn due(&self) -> Option<Phase> {
        self.next().filter(|(_, at)| *at <= self.unix_millis).map(|(phase, _)| phase)
    }

    fn next(&self) -> Option<(Phase, i64)> {
        let closing = self.closing?;
        let kill_at = closing.close_unix_millis.saturating_sub(KILL_MARGIN_MILLIS);
        match self.phase {
            Phase::Open => Some((Phase::Vacating, closing.vacate_unix_millis.min(kill_at))),
            Phase::Vacating => Some((Phase::Closed, kill_at)),
            Phase::Closed => None,
        }
    }
}
