//! When to dial the startd, when to hang up, and when to give up on the schedd.

use std::time::{Duration, Instant};

/// How long a slot works on without an answer from its schedd.
pub const LEASE: Duration = Duration::from_secs(40 * 60);
/// A connection to a node-local Service with no pod behind it hangs.
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
pub const ATTACH_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer, since the job's output goes first.
pub const SETTLE_TIMEOUT: Duration = Duration::from_secs(30);
pub const FIRST_PAUSE: Duration = Duration::from_millis(50);
pub const LONGEST_PAUSE: Duration = Duration::from_secs(1);

pub enum Due {
    Dial,
    HangUp,
    GiveUp,
}

#[derive(Clone, Copy, PartialEq)]
enum Link {
    Down,
    Dialling,
    Open,
}

pub struct Contact {
    link: Link,
    /// When to dial if the link is down, and otherwise when to stop waiting for the other end.
    timer: Option<Instant>,
    /// Absent while an answered connection stays open.
    lease_end: Option<Instant>,
    pause: Duration,
    jitter: fastrand::Rng,
}

impl Contact {
    pub fn new(now: Instant, jitter: fastrand::Rng) -> Self {
        let (timer, lease_end) = (Some(now), Some(now + LEASE));
        Self { link: Link::Down, timer, lease_end, pause: FIRST_PAUSE, jitter }
    }

    pub fn is_open(&self) -> bool {
        self.link == Link::Open
    }

    pub fn opened(&mut self, now: Instant) {
        self.link = Link::Open;
        self.timer = Some(now + ATTACH_TIMEOUT);
    }

    /// The schedd has spoken. It may still owe the settling of a result.
    pub fn answered(&mut self, result_is_unsettled: bool, now: Instant) {
        self.timer = result_is_unsettled.then(|| now + SETTLE_TIMEOUT);
        self.lease_end = None;
        self.pause = FIRST_PAUSE;
    }

    pub fn sent_result(&mut self, now: Instant) {
        self.timer.get_or_insert(now + SETTLE_TIMEOUT);
    }

    pub fn lost(&mut self, now: Instant) {
        self.link = Link::Down;
        self.timer = Some(now + self.pause.mul_f64(0.5 + self.jitter.f64() / 2.0));
        self.pause = LONGEST_PAUSE.min(self.pause * 2);
        self.lease_end.get_or_insert(now + LEASE);
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.timer.into_iter().chain(self.lease_end).min()
    }

    pub fn tick(&mut self, now: Instant) -> Option<Due> {
        if self.lease_end.is_some_and(|end| end <= now) {
            return Some(Due::GiveUp);
        }
        self.timer.filter(|at| *at <= now)?;
        if self.link == Link::Down {
            self.link = Link::Dialling;
            self.timer = Some(now + CONNECT_TIMEOUT);
            Some(Due::Dial)
        } else {
            self.lost(now);
            Some(Due::HangUp)
        }
    }
}
