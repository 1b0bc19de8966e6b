//! Shares the [`Machine`] between the startd's tasks, and gives it the time.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant, SystemTime},
};

use kondor_protocol::{
    ClaimId,
    v1::{JobPolicy, Load, Measure, Ruling, SlotStatus},
};

use crate::{
    Metrics, lock,
    machine::{Job, Machine},
};

#[derive(Clone)]
pub struct Warden {
    machine: Arc<Mutex<Machine>>,
    metrics: Metrics,
}

impl Warden {
    pub fn new(metrics: Metrics) -> Self {
        Self { machine: Arc::default(), metrics }
    }

    /// `total` is all the CPU time that the node has used.
    pub fn node_has_used(&self, total: Duration, now: Instant) {
        lock(&self.machine).node_has_used(total, now);
    }

    pub(crate) fn load(&self) -> Option<Load> {
        lock(&self.machine).load()
    }

    pub(crate) fn set_policy(&self, policy: JobPolicy) {
        if let Err(error) = lock(&self.machine).set_policy(policy) {
            tracing::warn!(%error, "the new policy does not parse, so the last one stays");
        }
    }

    pub(crate) fn watch(&self, claim: ClaimId) -> Watch<'_> {
        Watch { warden: self, claim, job: None }
    }

    pub(crate) fn hold_up(&self) -> HoldUp<'_> {
        lock(&self.machine).begin_hold_up();
        HoldUp(self)
    }
}

/// Lasts for as long as a starter's reports go unread.
pub(crate) struct HoldUp<'a>(&'a Warden);

impl Drop for HoldUp<'_> {
    fn drop(&mut self) {
        lock(&self.0.machine).end_hold_up();
    }
}

/// The warden's eye on one starter's connection.
pub(crate) struct Watch<'a> {
    warden: &'a Warden,
    claim: ClaimId,
    job: Option<Job>,
}

impl Watch<'_> {
    pub fn look(&mut self, status: SlotStatus) -> Option<Ruling> {
        let Warden { machine, metrics } = self.warden;
        let mut machine = lock(machine);
        let [cpu_time, period] =
            [status.cpu_micros, status.period_micros].map(Duration::from_micros);
        machine.slot_used(cpu_time, period, Instant::now());

        let earlier = self.take_job();
        let job = self.job.insert(Job::following(earlier, status.job?));
        let is_suspended = job.status().is_suspended;
        metrics.suspended.add(is_suspended.into());

        let measure = machine.judge(job, unix_millis())?;
        if measure == Measure::Preempt {
            metrics.preemptions.inc();
        }
        if !(is_suspended && measure == Measure::Suspend) {
            tracing::info!(claim = self.claim.as_str(), ?measure, "the policy acts on a job");
        }
        Some(Ruling { attempt: job.status().attempt, measure: measure.into() })
    }

    fn take_job(&mut self) -> Option<Job> {
        let job = self.job.take()?;
        self.warden.metrics.suspended.sub(job.status().is_suspended.into());
        Some(job)
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        self.take_job();
    }
}

fn unix_millis() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64)
}
