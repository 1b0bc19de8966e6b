//! Nodes that fail what others finish. Such a node gets no slot until a pause has passed, and then
//! one at a time, until one works.

use std::time::Duration;

use kondor_protocol::{NodeName, v1::Verdict};

use super::{HostId, Standing};
use crate::ledger::{Ledger, Moment};

const FIRST_PAUSE: Duration = Duration::from_secs(60);
const LONGEST_PAUSE: Duration = Duration::from_secs(30 * 60);

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    FailsJobs,
    StartsNoSlots,
}

pub struct Aside {
    pub fault: Fault,
    pub evidence: String,
    pub probe_at: Moment,
    pause: Duration,
}

impl Ledger {
    pub(in crate::ledger) fn note_verdict(&mut self, verdict: Verdict) {
        let Some(host) = self.hosts.id(&NodeName::from(verdict.node)) else { return };
        if verdict.is_sound {
            self.edit_machine(host).aside = None;
        } else {
            self.set_aside(host, Fault::FailsJobs, verdict.evidence);
        }
    }

    pub(super) fn set_aside(&mut self, id: HostId, fault: Fault, evidence: String) {
        let (host, now) = (&self.hosts[id], self.clock.now);
        let pause = match &host.aside {
            _ if host.node.is_none() => return,
            Some(aside) if now < aside.probe_at => return,
            Some(aside) => LONGEST_PAUSE.min(aside.pause * 2),
            None => FIRST_PAUSE,
        };
        let host = self.edit_machine(id);
        host.slots.iter_mut().for_each(|slot| slot.demote(Standing::Recalled));
        host.aside = Some(Aside { fault, evidence, probe_at: now + pause, pause });
    }
}
