//! Slots that don't come to work, and whose fault that is.

use std::time::Duration;

use kondor_protocol::{NodeName, v1::Use};

use super::{Fault, Host, HostId, Slot, Standing};
use crate::ledger::{
    Ledger,
    clock::Clock,
    facts::{Phase, Trouble, TroubleKind},
};

impl Ledger {
    pub(super) fn give_up_on_troubled_slots(&mut self, id: HostId) {
        let host = &mut self.hosts[id];
        let mut troubles = Vec::new();
        for (place, slot) in host.slots.iter_mut().enumerate().filter(|(_, slot)| slot.is_open()) {
            let trouble = lasting_trouble(slot, &host.name, &self.clock).filter(|_| {
                self.schedds.contains_key(&self.cohorts[slot.cohort].customer.access_point)
            });
            if trouble.is_some() || slot.has_ended() {
                slot.demote(Standing::Recalled);
            }
            troubles.extend(trouble.map(|trouble| (place, trouble)));
        }
        for (place, trouble) in troubles {
            let host = &self.hosts[id];
            let slot = &host.slots[place];
            if self.is_the_nodes_fault(&trouble, slot, host) {
                let evidence = format!("slots that work on other nodes don't: {}", trouble.message);
                self.set_aside(id, Fault::StartsNoSlots, evidence);
                continue;
            }
            let cohort = &mut self.cohorts[slot.cohort];
            let Some(demand) = cohort.demand.as_mut().filter(|it| it.backlog.idle_jobs > 0) else {
                continue;
            };
            let failure = (trouble.kind == TroubleKind::NotPulled && cohort.holdings.started == 0)
                .then(|| (cohort.customer.clone(), trouble.message.clone()));
            demand.suffer(trouble, host.name.clone(), slot.is_probe, self.clock.now);
            if let Some((customer, detail)) = failure {
                self.fail_jobs(&customer, detail);
            }
        }
    }

    /// No slot works there, and one like this has started elsewhere since. An older one would prove
    /// nothing: its image or its Secret may be gone by now.
    fn is_the_nodes_fault(&self, trouble: &Trouble, failed: &Slot, host: &Host) -> bool {
        use TroubleKind::{NotAttached, NotPulled, NotStarted};
        let mut alike = self.cohorts[failed.cohort].open.iter().filter_map(|id| self.slot(id));
        matches!(trouble.kind, NotAttached | NotPulled | NotStarted)
            && !host.slots.iter().any(Slot::is_at_work)
            && alike.any(|it| it.is_at_work() && it.attached_at > Some(failed.made_at))
    }
}

/// What is wrong with a slot, once that has lasted too long to pass by itself.
fn lasting_trouble(slot: &Slot, node: &NodeName, clock: &Clock) -> Option<Trouble> {
    let trouble = match &slot.phase {
        Phase::Stuck(trouble) => trouble.clone(),
        Phase::Ended(ending) if slot.attached_at.is_none() => {
            return Some(Trouble { kind: TroubleKind::NotStarted, message: ending.detail.clone() });
        }
        Phase::Running if slot.usage == Use::Detached => Trouble {
            kind: TroubleKind::NotAttached,
            message: format!(
                "a slot on {node} can't reach the schedd by way of its startd; check the startd's log, \
                 and that no NetworkPolicy keeps the slot from it",
            ),
        },
        _ => return None,
    };
    let patience = match trouble.kind {
        TroubleKind::Refused | TroubleKind::Unschedulable => 5,
        // The kubelet has pulled twice by then.
        TroubleKind::NotPulled | TroubleKind::NotAttached => 15,
        TroubleKind::NotStarted => 20,
        // A cloud can take minutes to make or attach a volume.
        TroubleKind::NotProvisioned | TroubleKind::NotPrepared => 300,
    };
    clock.reached(slot.since + Duration::from_secs(patience)).then_some(trouble)
}
