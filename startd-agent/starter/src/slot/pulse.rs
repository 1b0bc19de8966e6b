//! When the startd is told how the slot is doing. It goes by the clock, so a job costs nothing, and
//! a stream of short jobs is looked at as often as one long one.

use std::{
    mem::{replace, take},
    time::{Duration, Instant},
};

use kondor_protocol::v1::SlotStatus;

pub const INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Pulse {
    /// The start of the time that no status has covered. Absent while the slot rests.
    since: Option<Instant>,
    is_due: bool,
    reported_cpu_time: Duration,
}

impl Pulse {
    pub fn wake(&mut self, now: Instant) {
        self.since.get_or_insert(now);
    }

    /// Whatever is unreported is to go with the next messages.
    pub fn hurry(&mut self) {
        self.is_due = self.since.is_some();
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.since.filter(|_| !self.is_due).map(|since| since + INTERVAL)
    }

    pub fn tick(&mut self, now: Instant) {
        self.is_due |= self.deadline().is_some_and(|at| at <= now);
    }

    /// The CPU's part of a status, if one is due.
    pub fn beat(
        &mut self,
        has_job: bool,
        now: Instant,
        cpu_time: impl FnOnce() -> Duration,
    ) -> Option<SlotStatus> {
        if !take(&mut self.is_due) {
            return None;
        }
        let since = replace(&mut self.since, has_job.then_some(now))?;
        let used = cpu_time().saturating_sub(self.reported_cpu_time);
        self.reported_cpu_time += used;
        let [cpu_micros, period_micros] = [used, now - since].map(|it| it.as_micros() as u64);
        Some(SlotStatus { cpu_micros, period_micros, job: None })
    }
}
