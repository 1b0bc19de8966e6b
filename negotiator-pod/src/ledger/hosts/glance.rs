//! The few numbers of a host that a pass reads of all of them. They lie side by side, so that
//! thousands are read in microseconds.

use super::{Contact, Horizon, Host, HostId, Machine};
use crate::{
    ledger::{Ledger, policy::GroupName},
    resources::Bulk,
};

#[derive(Clone, Default)]
pub struct Glance {
    /// The most that is free without waiting for a job to end, and after the recalled ones have.
    pub soon: Bulk,
    pub later: Bulk,
    pub free_millicpus: i64,
    pub has_spare: bool,
    pub ranks_jobs: bool,
    /// What it adds to the Pool that floors and ceilings are parts of.
    pub millicpus: i64,
    /// What other workloads leave, if it is present.
    pub usable_millicpus: i64,
    pub busy_millicpus: i64,
    pub group: Option<GroupName>,
}

impl Glance {
    fn of(host: &Host) -> Self {
        let last_group = || host.slots.iter().find_map(|slot| Some(&slot.place.as_ref()?.group));
        let group = host.machine.as_ref().map(|it| &it.group.name).or_else(last_group).cloned();
        // A daemon's restart must not shrink a ceiling, since that recalls slots.
        let is_at_work = |it: &Machine| it.contact == Contact::Silent && host.census.slots > 0;
        let counts =
            |it: &&Machine| it.is_lent() && (it.contact < Contact::Silent || is_at_work(it));
        let millicpus =
            host.machine.as_ref().filter(counts).map_or(0, |it| it.node.allocatable.cpu());
        let absent = Self {
            millicpus,
            busy_millicpus: host.census.busy_millicpus,
            group,
            ..Self::default()
        };
        let Some(machine) = host.machine.as_ref().filter(|it| it.is_present()) else {
            return absent;
        };
        let [now, soon, later] = Horizon::ALL.map(|horizon| host.room.at(horizon).bulk());
        Self {
            soon: now.max_of_each(soon),
            later,
            free_millicpus: host.room.at(Horizon::Now).cpu(),
            has_spare: host.has_spare,
            ranks_jobs: machine.group.ranks_jobs(),
            usable_millicpus: machine.capacity.cpu().max(0),
            ..absent
        }
    }

    pub fn may_soon_hold(&self, need: Bulk) -> bool {
        self.has_spare || self.soon.covers(need)
    }

    /// `takeable` is at least what the taker has a right to there by its share.
    pub fn may_later_hold(&self, need: Bulk, takeable: Bulk) -> bool {
        self.has_spare || self.ranks_jobs || (self.later + takeable).covers(need)
    }
}

impl Ledger {
    pub(in crate::ledger) fn glance_at(&mut self, host: HostId) {
        self.glances.resize_with(self.hosts.width(), Glance::default);
        self.glances[host.index()] = Glance::of(&self.hosts[host]);
    }
}
