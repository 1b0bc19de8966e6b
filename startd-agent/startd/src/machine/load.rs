//! The node's load and its slots' part of it, both over the very same seconds. Were one to lag
//! behind the other, jobs that start or continue would pass for the owner's load, and be suspended
//! for it.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use kondor_protocol::v1::Load;

const WINDOW: Duration = Duration::from_secs(10);
/// By then every slot has reported on a moment.
const SETTLING_TIME: Duration = Duration::from_secs(2);
/// No load is given for less. After a restart, the starters find their startd again in this time.
const SHORTEST_WINDOW: Duration = Duration::from_secs(3);

/// So that no report fills the sum, after which every job would pass for the owner's load.
const MOST_IN_ONE_REPORT: Duration = Duration::from_hours(24);

/// The CPU time that had been used at one moment.
struct Sample {
    at: Instant,
    node: Duration,
    slots: Duration,
}

#[derive(Default)]
pub struct Meter {
    /// Oldest first.
    samples: VecDeque<Sample>,
    slots: Duration,
}

impl Meter {
    pub fn sample(&mut self, node: Duration, now: Instant) {
        self.samples.push_back(Sample { at: now, node, slots: self.slots });
        while self.samples.get(1).is_some_and(|next| now - next.at >= WINDOW + SETTLING_TIME) {
            self.samples.pop_front();
        }
    }

    /// Spreads the time evenly over the period that ends now. Only differences between samples
    /// count, so a period may begin before the first.
    pub fn credit(&mut self, cpu_time: Duration, period: Duration, now: Instant) {
        let cpu_time = cpu_time.min(MOST_IN_ONE_REPORT);
        self.slots = self.slots.saturating_add(cpu_time);
        for sample in self.samples.iter_mut().rev().take_while(|it| now - it.at < period) {
            let part = 1.0 - (now - sample.at).div_duration_f64(period);
            sample.slots = sample.slots.saturating_add(cpu_time.mul_f64(part));
        }
    }

    pub fn load(&self) -> Option<Load> {
        let (first, newest) = (self.samples.front()?, self.samples.back()?);
        let last = self.samples.iter().rfind(|it| newest.at - it.at >= SETTLING_TIME)?;
        let window = Some(last.at - first.at).filter(|it| *it >= SHORTEST_WINDOW)?;
        let rate = |used: Duration| (used.div_duration_f64(window) * 1000.0).round() as u32;
        let millicpus = rate(last.node.saturating_sub(first.node));
        let job_millicpus = rate(last.slots.saturating_sub(first.slots)).min(millicpus);
        Some(Load { millicpus, job_millicpus })
    }
}
