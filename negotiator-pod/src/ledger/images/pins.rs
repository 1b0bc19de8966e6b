//! Keeps the jobs of one architecture to one digest.

use std::{mem::take, time::Duration};

use kondor_protocol::v1::ImagePin;

use super::{Pin, can_be_pinned};
use crate::{
    ledger::{
        Ledger,
        cohorts::CohortId,
        facts::{Phase, Trouble, TroubleKind},
        hosts::{HostId, Slot, Standing},
    },
    reference,
};

/// How long the others wait for the first slot's kubelet.
const LEAD: Duration = Duration::from_secs(15);

impl Ledger {
    /// `is_revival` says that no job waited until now.
    pub(in crate::ledger) fn note_pins(
        &mut self,
        id: CohortId,
        stored: Vec<ImagePin>,
        is_revival: bool,
    ) -> Option<()> {
        let cohort = &mut self.cohorts[id];
        let pins = &mut cohort.demand.as_mut()?.image.pins;
        let mut has_changed = false;
        // A pin ends with its batches, but their slots may go on to serve the next.
        for pin in pins.values_mut() {
            if let Pin::Stored(dropped) = pin
                && !stored.contains(dropped)
            {
                (*pin, has_changed) = (Pin::Proposed(take(dropped)), true);
            }
        }
        if is_revival && cohort.open.is_empty() {
            pins.retain(|_, pin| !matches!(pin, Pin::Proposed(_)));
        }
        for pin in stored {
            let before = pins.insert(pin.architecture.clone(), Pin::Stored(pin));
            has_changed |= !matches!(before, Some(Pin::Stored(_)));
        }
        if has_changed {
            self.review_slots_of(id);
        }
        if has_changed || is_revival {
            self.repeat_proposals(id);
        }
        Some(())
    }

    pub(in crate::ledger) fn repeat_proposals(&mut self, id: CohortId) -> Option<()> {
        let cohort = &self.cohorts[id];
        let schedd = self.schedds.get_mut(&cohort.customer.access_point)?;
        for pin in cohort.demand.as_ref()?.image.pins.values() {
            if let Pin::Proposed(pin) = pin {
                schedd.propose(&cohort.customer.shape, pin);
            }
        }
        Some(())
    }

    pub(super) fn propose(&mut self, id: CohortId, pin: ImagePin) -> Option<()> {
        let pins = &mut self.cohorts[id].demand.as_mut()?.image.pins;
        pins.insert(pin.architecture.clone(), Pin::Proposed(pin));
        self.repeat_proposals(id)
    }

    pub(in crate::ledger) fn forget_lost_leads(&mut self, id: CohortId) -> Option<()> {
        let pins = &mut self.cohorts[id].demand.as_mut()?.image.pins;
        let is_lost =
            |pin: &Pin| matches!(pin, Pin::Led { claim, .. } if !self.claims.contains_key(claim));
        if pins.extract_if(.., |_, pin| is_lost(pin)).count() > 0 {
            self.review_slots_of(id);
        }
        Some(())
    }

    fn review_slots_of(&mut self, id: CohortId) {
        self.agenda.hosts.extend(self.cohorts[id].open.iter().map(|slot| slot.host));
    }

    /// Clears a slot for jobs, recalls it, or lets it wait for a pin.
    pub(super) fn vet(&mut self, id: HostId, place: usize) -> Option<()> {
        let host = &mut self.hosts[id];
        let slot = &mut host.slots[place];
        // An earlier negotiator has granted it.
        slot.is_cleared |= slot.is_busy();
        let (architecture, cohort) = (host.node.as_ref()?.architecture(), slot.cohort);
        let demand = self.cohorts[cohort].demand.as_mut()?;
        if !can_be_pinned(&demand.spec) {
            slot.is_cleared = true;
            return None;
        }
        let (name, pin) = (&demand.spec.job.image, demand.image.pins.get(architecture));
        let is_leader = matches!(pin, Some(Pin::Led { claim, .. }) if *claim == slot.claim);
        (slot.is_open() || is_leader).then_some(())?;
        match (pin, &slot.image) {
            (Some(Pin::Stored(pin)), _) => {
                if agrees(slot, pin, name)? {
                    slot.is_cleared = true;
                } else if slot.is_fallback {
                    let message = format!(
                        "{name} no longer stands for {}, which the batch began with and which \
                         can't be pulled",
                        pin.digest
                    );
                    self.give_up(id, place, Trouble { kind: TroubleKind::NotPulled, message });
                } else {
                    slot.demote(Standing::Recalled);
                }
            }
            (Some(Pin::Proposed(_)), _) => {}
            // Its scout's finding was lost before the schedd had stored it.
            _ if demand.spec.needs_entrypoint => slot.demote(Standing::Recalled),
            (Some(Pin::Led { until, .. }), _) if !is_leader && !self.clock.reached(*until) => {}
            (_, Some(image)) => {
                let pin = ImagePin {
                    architecture: architecture.into(),
                    digest: reference::pullable_digest(image, name).unwrap_or_default().into(),
                    ..ImagePin::default()
                };
                slot.is_cleared = true;
                self.propose(cohort, pin);
            }
            // A starter reports before its kubelet does, and the first job need not wait for that.
            (_, None) if slot.is_at_work() && (pin.is_none() || !slot.is_cleared) => {
                let lead = Pin::Led { claim: slot.claim.clone(), until: self.clock.now + LEAD };
                demand.image.pins.insert(architecture.into(), lead);
                slot.is_cleared = true;
            }
            (_, None) => {}
        }
        Some(())
    }

    /// An image that was put on some nodes by hand can have a digest that no registry knows.
    pub(super) fn fall_back_on_name(&mut self, id: HostId, place: usize) -> Option<()> {
        let host = &mut self.hosts[id];
        let slot = &mut host.slots[place];
        let Phase::Stuck(Trouble { kind: TroubleKind::NotPulled, .. }) = slot.phase else {
            return None;
        };
        let demand = self.cohorts[slot.cohort].demand.as_mut()?;
        let pin = demand.image.pin(host.node.as_ref()?.architecture())?;
        let is_by_pin = reference::digest(slot.image.as_ref()?)? == pin.digest && !slot.is_fallback;
        // A scout's digest is not the one that a node reports, so nothing could be checked.
        let can_fall_back = can_be_pinned(&demand.spec) && !demand.spec.needs_entrypoint;
        if slot.is_open() && is_by_pin && can_fall_back {
            demand.image.fallbacks.insert(host.name.clone(), slot.made_at);
            slot.demote(Standing::Recalled);
        }
        Some(())
    }
}

/// `None` until its kubelet has said what it runs.
fn agrees(slot: &Slot, pin: &ImagePin, name: &str) -> Option<bool> {
    if pin.digest.is_empty() {
        return Some(true);
    }
    let image = slot.image.as_ref()?;
    let was_put_there = || slot.is_fallback && reference::pullable_digest(image, name).is_none();
    Some(reference::digest(image) == Some(&pin.digest) || was_put_there())
}
