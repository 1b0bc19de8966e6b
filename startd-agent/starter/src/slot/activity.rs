//! Whether a job runs or is suspended, and how long it has done each.

use std::time::{Duration, Instant};

use kondor_protocol::v1::JobStatus;

/// How long an order to suspend holds. It outlasts the restart of a startd.
pub const SUSPENSION_LEASE: Duration = Duration::from_secs(60);

pub struct Activity {
    began: Instant,
    changed: Instant,
    /// Up to `changed`.
    suspended_for: Duration,
    /// Present while the job is suspended.
    lapses_at: Option<Instant>,
}

impl Activity {
    pub fn new(now: Instant) -> Self {
        Self { began: now, changed: now, suspended_for: Duration::ZERO, lapses_at: None }
    }

    pub fn suspend(&mut self, now: Instant) {
        if self.lapses_at.replace(now + SUSPENSION_LEASE).is_none() {
            self.changed = now;
        }
    }

    /// Says whether the job was suspended.
    pub fn resume(&mut self, now: Instant) -> bool {
        let was_suspended = self.lapses_at.take().is_some();
        if was_suspended {
            self.suspended_for += now - self.changed;
            self.changed = now;
        }
        was_suspended
    }

    pub fn lapses_at(&self) -> Option<Instant> {
        self.lapses_at
    }

    /// When the runtime reaches `limit`, unless the job is suspended.
    pub fn will_have_run(&self, limit: Duration) -> Option<Instant> {
        (self.began + self.suspended_for).checked_add(limit).filter(|_| self.lapses_at.is_none())
    }

    pub fn status(&self, now: Instant) -> JobStatus {
        let (is_suspended, current) = (self.lapses_at.is_some(), now - self.changed);
        let suspended = self.suspended_for + if is_suspended { current } else { Duration::ZERO };
        JobStatus {
            is_suspended,
            activity_millis: current.as_millis() as u64,
            runtime_millis: (now - self.began).saturating_sub(suspended).as_millis() as u64,
            suspended_millis: suspended.as_millis() as u64,
            ..JobStatus::default()
        }
    }
}
