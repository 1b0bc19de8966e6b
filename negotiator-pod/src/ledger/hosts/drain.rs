//! A node on which room is being cleared for a job: when that will be done, which short jobs may
//! use the gap, and which running ones are preempted.

use std::time::Duration;

use super::{Horizon, Host, HostId, Slot, Standing};
use crate::ledger::{Ledger, matching::Promise, policy::Policy};

/// A job that overruns is looked at no more often than this.
const SHORTEST_ESTIMATE: Duration = Duration::from_secs(1);

impl Ledger {
    pub(super) fn follow_drain(&mut self, id: HostId, policy: &Policy) {
        let preemption = &policy.spec().preemption;
        let guarantee = preemption.enabled.then(|| preemption.guaranteed_runtime.into());
        match guarantee {
            Some(guarantee) => self.preempt(id, guarantee),
            // Its schedd may have yet to hear.
            None => self.hosts[id].slots.iter_mut().for_each(|slot| slot.preempted = None),
        }
        let time_left = self.time_to_drain(&self.hosts[id], guarantee);
        time_left.inspect(|left| self.clock.wake_in(SHORTEST_ESTIMATE.max(*left)));
        let host = &mut self.hosts[id];
        host.drain_ends = time_left.map(|left| self.clock.after(left));
        for slot in &mut host.slots {
            match (&mut slot.finish_by, host.drain_ends) {
                (Some(finish_by), Some(end)) => *finish_by = end.min(*finish_by),
                (Some(_), None) => slot.demote(Standing::Recalled),
                (None, _) => {}
            }
        }
    }

    fn promises_on<'a>(&'a self, host: &'a Host) -> impl Iterator<Item = &'a Promise> {
        host.promises.iter().filter_map(|id| self.promises.get(id))
    }

    /// Until the first promise could be kept. `None` if that waits for no job but those in the gap.
    fn time_to_drain(&self, host: &Host, guarantee: Option<Duration>) -> Option<Duration> {
        let waiting: Vec<_> =
            self.promises_on(host).filter(|promise| promise.horizon == Horizon::Later).collect();
        waiting.first()?;
        let mut free = host.machine.as_ref()?.capacity.clone();
        let mut leaving = Vec::new();
        for slot in host.slots.iter().filter(|it| !it.has_ended() && it.finish_by.is_none()) {
            if slot.is_open() || slot.is_busy() {
                free -= &slot.requests;
            }
            if !slot.is_open() && slot.is_busy() {
                let is_marked = waiting.iter().any(|it| it.preemptible.contains(&slot.claim));
                leaving.push((self.time_to_leave(slot, guarantee.filter(|_| is_marked)), slot));
            }
        }
        leaving.sort_by_key(|(time, _)| *time);
        let mut waited = None;
        for (time, slot) in leaving {
            if waiting.iter().any(|promise| free.covers(&promise.requests)) {
                break;
            }
            free += &slot.requests;
            waited = Some(time);
        }
        waited
    }

    /// If it were recalled now. `guarantee` is set if its job may be preempted.
    pub(in crate::ledger) fn time_to_leave(
        &self,
        slot: &Slot,
        guarantee: Option<Duration>,
    ) -> Duration {
        let Some(job) = slot.job else { return Duration::ZERO };
        let guaranteed = guarantee.and_then(|it| job.guaranteed_until(it));
        job.time_left(&self.clock).min(guaranteed.map_or(Duration::MAX, |it| self.clock.until(it)))
    }

    /// All the jobs that are in a promise's way are stopped together, so none is stopped in vain.
    fn preempt(&mut self, id: HostId, guarantee: Duration) {
        let host = &self.hosts[id];
        let has_had_its_time = |slot: &&Slot| {
            let end = slot.job.and_then(|job| job.guaranteed_until(guarantee));
            end.is_some_and(|end| self.clock.reached_time(end))
        };
        let mut doomed = Vec::new();
        for promise in self.promises_on(host).filter(|it| it.horizon == Horizon::Later) {
            let marked = promise.preemptible.iter().filter_map(|claim| host.slot(claim));
            let ripe: Vec<_> = marked.filter(|it| it.is_busy()).filter(has_had_its_time).collect();
            let Some(mut free) = host.machine.as_ref().map(|it| it.capacity.clone()) else {
                return;
            };
            let stays = |it: &&Slot| {
                (it.is_busy() || (it.is_open() && it.finish_by.is_none()))
                    && !(it.has_ended() || it.preempted.is_some())
            };
            host.slots.iter().filter(stays).for_each(|slot| free -= &slot.requests);
            let is_needed = !free.covers(&promise.requests);
            ripe.iter().copied().filter(stays).for_each(|slot| free += &slot.requests);
            if is_needed && free.covers(&promise.requests) {
                doomed.extend(ripe.into_iter().map(|slot| slot.claim.clone()));
            }
        }
        for claim in doomed {
            let Some(slot) = self.hosts[id].slot_mut(&claim) else { continue };
            slot.preempted = slot.job.map(|job| job.started);
        }
    }
}
