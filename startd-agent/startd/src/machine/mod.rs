//! The node's load and its policy for running jobs. Readings and the time go in; rulings come out.

mod job;
mod load;
mod policy;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use kondor_classad::ParseError;
use kondor_protocol::v1::{JobPolicy, Load, Measure};

pub use job::Job;
use load::Meter;
use policy::Policy;

#[derive(Default)]
pub struct Machine {
    meter: Meter,
    /// The starters whose reports are stuck behind a message for their schedd.
    hold_ups: usize,
    /// Absent until the negotiator has been heard.
    policy: Option<Policy>,
}

impl Machine {
    /// After an error the earlier policy stays.
    pub fn set_policy(&mut self, policy: JobPolicy) -> Result<(), ParseError> {
        self.policy = Some(Policy::parse(policy)?);
        Ok(())
    }

    /// `total` is all the CPU time that the node has used.
    pub fn node_has_used(&mut self, total: Duration, now: Instant) {
        self.meter.sample(total, now);
    }

    /// A slot has used this CPU time in the period that ends now.
    pub fn slot_used(&mut self, cpu_time: Duration, period: Duration, now: Instant) {
        self.meter.credit(cpu_time, period, now);
    }

    /// What that slot uses would pass for the owner's load, so none is given.
    pub fn begin_hold_up(&mut self) {
        self.hold_ups += 1;
    }

    /// Its reports of that time may be lost, so measuring starts afresh.
    pub fn end_hold_up(&mut self) {
        self.hold_ups = self.hold_ups.saturating_sub(1);
        self.meter = Meter::default();
    }

    pub fn load(&self) -> Option<Load> {
        self.meter.load().filter(|_| self.hold_ups == 0)
    }

    /// Nothing if the job is to run on. A startd that has just started, and lacks the policy or
    /// the load, leaves every job as it is.
    pub fn judge(&self, job: &Job, unix_millis: i64) -> Option<Measure> {
        let policy = self.policy.as_ref()?;
        let measure = if policy.can_interrupt() {
            policy.judge(job, self.load()?, unix_millis)
        } else {
            Measure::Continue
        };
        (measure != Measure::Continue || job.status().is_suspended).then_some(measure)
    }
}
