//! Which slots must go. A slot is recalled first, and its pod is deleted only when its schedd says
//! that it holds no job and will get none.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use kondor_crds::{PoolSpec, tenure::Kind};
use kondor_protocol::v1::Use;

use super::{
    Deletion, Ledger,
    black_holes::Fault,
    clock::Clock,
    facts::{Customer, ObjectName, Phase, Trouble, TroubleKind},
    machine::Machines,
    slot::{Slot, Standing},
};

/// An order that never shows up was not carried out. If it does after all, it is taken in.
pub const ORDER_TIMEOUT: Duration = Duration::from_secs(60);
pub const DELETION_RETRY: Duration = Duration::from_secs(5);
const MAX_DELETIONS_UNDER_WAY: usize = 32;

impl Ledger {
    pub(super) fn review_slots(&mut self, pool: &PoolSpec, machines: &mut Machines) {
        self.slots.retain(|_, slot| {
            slot.phase != Phase::Ordered || !self.clock.reached(slot.since + ORDER_TIMEOUT)
        });
        self.follow_nodes(pool, machines);
        self.make_room_for_guests(machines);
        self.recall_beyond_limits(&self.limit_capacities(pool));
        self.give_up_on_troubled_slots();
        self.mark_unused_slots();
        self.recall_unused_slots(pool.unused_claim_timeout.into());
    }

    fn give_up_on_troubled_slots(&mut self) {
        let mut troubles = Vec::new();
        for (id, slot) in self.slots.iter_mut().filter(|(_, slot)| slot.is_open()) {
            let is_heard = self.schedds.contains_key(&slot.customer.access_point);
            let trouble = lasting_trouble(slot, &self.clock).filter(|_| is_heard);
            if trouble.is_some() || slot.has_ended() {
                slot.demote(Standing::Recalled);
            }
            troubles.extend(trouble.map(|trouble| (id.clone(), trouble)));
        }
        let mut unpulled = BTreeMap::new();
        for (id, trouble) in troubles {
            let Some(slot) = self.slots.get(&id) else { continue };
            let (customer, node, was_probe) =
                (slot.customer.clone(), slot.node.clone(), slot.is_probe);
            if self.is_the_nodes_fault(&trouble, slot) {
                let evidence = format!("slots that work on other nodes don't: {}", trouble.message);
                self.set_aside(node, Fault::StartsNoSlots, evidence);
            } else if let Some(demand) = self.demands.get_mut(&customer) {
                if trouble.kind == TroubleKind::NotPulled {
                    unpulled.insert(customer, trouble.message.clone());
                }
                demand.suffer(trouble, node, was_probe, self.clock.now);
            }
        }
        for (customer, message) in unpulled {
            if self.running_slot_of(&customer).is_none() {
                self.fail_jobs(&customer, message);
            }
        }
    }

    /// No slot works there, and one like this has started elsewhere since. An older one would prove
    /// nothing: its image or its Secret may be gone by now.
    fn is_the_nodes_fault(&self, trouble: &Trouble, failed: &Slot) -> bool {
        use TroubleKind::{NotAttached, NotPulled, NotStarted};
        let working = || self.slots.values().filter(|it| matches!(it.usage, Use::Busy | Use::Idle));
        matches!(trouble.kind, NotAttached | NotPulled | NotStarted)
            && working()
                .any(|it| it.customer == failed.customer && it.attached_at > Some(failed.made_at))
            && working().all(|it| it.node != failed.node)
    }

    pub(super) fn running_slot_of(&self, customer: &Customer) -> Option<&Slot> {
        self.slots.values().find(|slot| slot.customer == *customer && slot.phase == Phase::Running)
    }

    /// A vacant slot is unused unless a waiting job is left for it.
    fn mark_unused_slots(&mut self) {
        let mut waiting: BTreeMap<_, _> =
            self.demands.iter().map(|(customer, demand)| (customer, demand.idle_jobs)).collect();
        for slot in self.slots.values_mut().filter(|slot| slot.is_vacant()) {
            let demand = self.demands.get(&slot.customer);
            if demand.is_some_and(|it| !it.can_finish(slot.closing, Duration::ZERO, &self.clock)) {
                slot.demote(Standing::Recalled);
                continue;
            }
            let is_heard = self.schedds.contains_key(&slot.customer.access_point);
            slot.unused_since = match waiting.get_mut(&slot.customer) {
                Some(jobs @ 1..) => {
                    *jobs -= 1;
                    None
                }
                _ => is_heard.then(|| slot.unused_since.unwrap_or(self.clock.now)),
            };
        }
    }

    fn recall_unused_slots(&mut self, timeout: Duration) {
        // An unused slot may hold the quota that another batch was refused.
        let refused = self.demands.values().filter(|demand| demand.was_refused());
        let refused: BTreeSet<_> = refused.map(|demand| &demand.spec.namespace).collect();
        for slot in self.slots.values_mut().filter(|slot| slot.is_open()) {
            let Some(since) = slot.unused_since else { continue };
            // Kept warm, it would draw jobs that other nodes have room for, and keep its node alive.
            let is_burst = slot.place.as_ref().is_some_and(|it| it.kind == Kind::Burst);
            if is_burst || refused.contains(&slot.namespace) || self.clock.reached(since + timeout)
            {
                slot.demote(Standing::Recalled);
            }
        }
    }

    pub(super) fn deletions(&mut self) -> Vec<Deletion> {
        let awaiting = self.slots.iter_mut().filter(|(_, slot)| slot.awaits_deletion());
        let (mut due, under_way): (Vec<_>, Vec<_>) = awaiting.partition(|(_, slot)| {
            slot.deletion_asked_at.is_none_or(|at| self.clock.reached(at + DELETION_RETRY))
        });
        // Those never asked for go first, so that pods which can't be deleted hold up no others.
        due.sort_by_key(|(_, slot)| slot.deletion_asked_at.is_some());
        due.truncate(MAX_DELETIONS_UNDER_WAY.saturating_sub(under_way.len()));
        let mut deletions = Vec::new();
        for (id, slot) in due {
            slot.deletion_asked_at = Some(self.clock.now);
            self.clock.reached(self.clock.now + DELETION_RETRY);
            let pod = ObjectName { namespace: slot.namespace.clone(), name: id.to_string() };
            deletions.push(Deletion { pod, grace: slot.grace });
        }
        deletions
    }
}

/// What is wrong with a slot, once that has lasted too long to pass by itself.
fn lasting_trouble(slot: &Slot, clock: &Clock) -> Option<Trouble> {
    let trouble = match &slot.phase {
        Phase::Stuck(trouble) => trouble.clone(),
        Phase::Ended(ending) if slot.attached_at.is_none() => {
            return Some(Trouble { kind: TroubleKind::NotStarted, message: ending.detail.clone() });
        }
        Phase::Running if slot.usage == Use::Detached => Trouble {
            kind: TroubleKind::NotAttached,
            message: format!(
                "a slot on {} can't reach the schedd by way of its startd; check the startd's log, \
                 and that no NetworkPolicy keeps the slot from it",
                slot.node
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
