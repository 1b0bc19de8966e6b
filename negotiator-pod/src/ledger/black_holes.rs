//! Nodes that fail what others finish. Such a node gets no slot until a pause has passed, and then
//! one at a time, until one works.

use std::time::Duration;

use kondor_protocol::{NodeName, v1::Verdict};

use super::{Ledger, Moment, slot::Standing};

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
    pub(super) fn note_verdict(&mut self, verdict: Verdict) {
        let node = NodeName::from(verdict.node);
        if verdict.is_sound {
            self.set_aside.remove(&node);
        } else {
            self.set_aside(node, Fault::FailsJobs, verdict.evidence);
        }
    }

    pub(super) fn set_aside(&mut self, node: NodeName, fault: Fault, evidence: String) {
        let pause = match self.set_aside.get(&node) {
            _ if !self.nodes.contains_key(&node) => return,
            Some(aside) if self.clock.now < aside.probe_at => return,
            Some(aside) => LONGEST_PAUSE.min(aside.pause * 2),
            None => FIRST_PAUSE,
        };
        for slot in self.slots.values_mut().filter(|slot| slot.node == node) {
            slot.demote(Standing::Recalled);
        }
        self.set_aside
            .insert(node, Aside { fault, evidence, probe_at: self.clock.now + pause, pause });
    }

    pub(super) fn is_resting(&self, node: &NodeName) -> bool {
        self.set_aside.get(node).is_some_and(|aside| !self.clock.reached(aside.probe_at))
    }
}
