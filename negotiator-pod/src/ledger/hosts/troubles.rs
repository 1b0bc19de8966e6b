//! Slots that don't come to work, and whose fault that is.

use std::time::Duration;

use kondor_protocol::{NodeName, v1::Use};

use super::{Fault, Host, HostId, Slot, Standing};
use crate::ledger::{
    Ledger, Moment,
    clock::Clock,
    facts::{Phase, Trouble, TroubleKind},
};

impl Ledger {
    pub(super) fn give_up_on_troubled_slots(&mut self, id: HostId) {
        for place in 0..self.hosts[id].slots.len() {
            let host = &mut self.hosts[id];
            let Some(slot) = host.slots.get_mut(place).filter(|it| it.is_open()) else { continue };
            let trouble = lasting_trouble(slot, &host.name, &self.clock).filter(|_| {
                self.schedds.contains_key(&self.cohorts[slot.cohort].customer.access_point)
            });
            if let Some(trouble) = trouble {
                self.give_up(id, place, trouble);
            } else if slot.has_ended() {
                slot.demote(Standing::Recalled);
            }
        }
    }

    pub(in crate::ledger) fn give_up(&mut self, id: HostId, place: usize, trouble: Trouble) {
        self.hosts[id].slots[place].demote(Standing::Recalled);
        let host = &self.hosts[id];
        let slot @ &Slot { cohort, is_probe, .. } = &host.slots[place];
        let image = self.cohorts[cohort].demand.as_mut().map(|it| &mut it.image);
        let first_try =
            image.filter(|_| slot.is_fallback).and_then(|it| it.end_fallback(&host.name));
        if self.is_the_nodes_fault(&trouble, slot, first_try.unwrap_or(slot.made_at), host) {
            let evidence = format!("slots that work on other nodes {}", symptom(trouble.kind));
            return self.set_aside(id, Fault::StartsNoSlots, evidence);
        }
        if self.cohorts[cohort].waiting().is_none()
            || (trouble.kind == TroubleKind::NoPlatform && self.rule_out_architecture(cohort, id))
        {
            return;
        }
        if trouble.kind == TroubleKind::Throttled {
            // No room is kept idle for as long as that may last.
            self.break_promises_to(cohort);
        }
        let hold = self.hold_for(id, place, &trouble);
        if let Some(demand) = &mut self.cohorts[cohort].demand {
            demand.suffer(trouble, self.hosts[id].name.clone(), is_probe, self.clock.now);
        }
        if let Some((code, reason)) = hold {
            self.hold_jobs(cohort, code, reason);
        }
    }

    /// No slot works there, and one like this has started elsewhere since. An older one would prove
    /// nothing: its image or its Secret may be gone by now.
    fn is_the_nodes_fault(
        &self,
        trouble: &Trouble,
        failed: &Slot,
        since: Moment,
        host: &Host,
    ) -> bool {
        use TroubleKind::{CannotStart, NotAttached, NotPulled, NotStarted};
        let mut alike = self.cohorts[failed.cohort].open.iter().filter_map(|id| self.slot(id));
        // The node did pull the tag, which stands for another digest by now.
        let has_moved = trouble.kind == NotPulled && !matches!(failed.phase, Phase::Stuck(_));
        matches!(trouble.kind, CannotStart | NotAttached | NotPulled | NotStarted)
            && !has_moved
            && !host.slots.iter().any(Slot::is_at_work)
            && alike.any(|it| it.is_at_work() && it.attached_at > Some(since))
    }
}

/// Every tenant can read this, and a trouble's own message may name one tenant's image, files or command.
fn symptom(kind: TroubleKind) -> &'static str {
    match kind {
        TroubleKind::NotAttached => "can't reach their schedd by way of this one's startd",
        TroubleKind::NotPulled => "can't pull their image here",
        _ => "don't start here",
    }
}

/// What is wrong with a slot, once that has lasted too long to pass by itself.
fn lasting_trouble(slot: &Slot, node: &NodeName, clock: &Clock) -> Option<Trouble> {
    let trouble = match &slot.phase {
        Phase::Stuck(trouble) => trouble.clone(),
        Phase::Ended(ending) if slot.attached_at.is_none() && !slot.has_succeeded => {
            return Some(Trouble { kind: TroubleKind::NotStarted, message: ending.detail.clone() });
        }
        Phase::Running if slot.usage == Use::Detached => Trouble {
            kind: TroubleKind::NotAttached,
            message: format!(
                "a slot on {node} can't reach the schedd by way of its startd; check the startd's log, \
                 and that no NetworkPolicy keeps the slot from it",
            ),
        },
        Phase::Starting if slot.is_scout() => Trouble {
            kind: TroubleKind::NotLookedUp,
            message: format!("the lookup of the image on {node} does not end"),
        },
        _ => return None,
    };
    let patience = match trouble.kind {
        TroubleKind::CannotStart | TroubleKind::NoPlatform => 0,
        TroubleKind::Refused | TroubleKind::Unschedulable => 5,
        // The kubelet has pulled twice by then.
        TroubleKind::NotPulled | TroubleKind::NotAttached => 15,
        TroubleKind::NotStarted => 20,
        TroubleKind::Throttled => 30,
        TroubleKind::NotLookedUp => 60,
        // A cloud can take minutes to make or attach a volume.
        TroubleKind::NotProvisioned | TroubleKind::NotPrepared => 300,
    };
    clock.reached(slot.since + Duration::from_secs(patience)).then_some(trouble)
}
