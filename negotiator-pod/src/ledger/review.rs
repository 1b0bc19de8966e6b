//! Which slots must go. A slot is recalled first, and its pod is deleted only when its schedd says
//! that it holds no job and will get none.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use kondor_crds::PoolSpec;
use kondor_protocol::v1::Use;

use super::{
    Ledger,
    clock::Clock,
    eligibility::untolerated_taint,
    facts::{Customer, ObjectName, Phase, Trouble, TroubleKind},
    machine::Machines,
    slot::{Deletion, Slot, Standing},
};

/// An order that never shows up was not carried out. If it does after all, it is taken in.
const ORDER_TIMEOUT: Duration = Duration::from_secs(60);
const DELETION_RETRY: Duration = Duration::from_secs(5);
const MAX_DELETIONS_UNDER_WAY: usize = 32;

impl Ledger {
    pub(super) fn review_slots(&mut self, pool: &PoolSpec, machines: &Machines) {
        self.slots.retain(|_, slot| {
            slot.phase != Phase::Ordered || !self.clock.reached(slot.since + ORDER_TIMEOUT)
        });
        self.follow_the_cluster(machines);
        self.give_up_on_troubled_slots();
        self.mark_unused_slots();
        self.recall_unused_slots(pool.unused_claim_timeout.into());
    }

    fn follow_the_cluster(&mut self, machines: &Machines) {
        for slot in self.slots.values_mut() {
            if !self.nodes.contains_key(&slot.node) {
                slot.lose("its node was deleted", self.clock.now);
            }
            if matches!(slot.deletion, Some(Deletion::DueAt(due)) if self.clock.reached(due)) {
                slot.lose("its slot was deleted", self.clock.now);
            }
            let has_queue = self.access_points.contains(&slot.customer.access_point);
            let Some(machine) = machines.get(&slot.node).filter(|_| has_queue) else {
                // With no startd or no schedd, its job could never report.
                slot.demote(Standing::Dismissed);
                continue;
            };
            if machine.node.cordoned || untolerated_taint(machine, &slot.tolerations).is_some() {
                slot.demote(Standing::Recalled);
            }
        }
    }

    fn give_up_on_troubled_slots(&mut self) {
        let mut unpulled = BTreeMap::new();
        for slot in self.slots.values_mut().filter(|slot| slot.is_open()) {
            let is_heard = self.schedds.contains_key(&slot.customer.access_point);
            let trouble = lasting_trouble(slot, &self.clock).filter(|_| is_heard);
            if trouble.is_some() || slot.has_ended() {
                slot.demote(Standing::Recalled);
            }
            if let (Some(trouble), Some(demand)) = (trouble, self.demands.get_mut(&slot.customer)) {
                if trouble.kind == TroubleKind::NotPulled {
                    unpulled.insert(slot.customer.clone(), trouble.message.clone());
                }
                demand.suffer(trouble, slot.node.clone(), slot.is_probe, self.clock.now);
            }
        }
        for (customer, message) in unpulled {
            if self.running_slot_of(&customer).is_none() {
                self.fail_jobs(&customer, message);
            }
        }
    }

    pub(super) fn running_slot_of(&self, customer: &Customer) -> Option<&Slot> {
        self.slots.values().find(|slot| slot.customer == *customer && slot.phase == Phase::Running)
    }

    /// A vacant slot is unused unless a waiting job is left for it.
    fn mark_unused_slots(&mut self) {
        let mut waiting: BTreeMap<_, _> =
            self.demands.iter().map(|(customer, demand)| (customer, demand.idle_jobs)).collect();
        for slot in self.slots.values_mut().filter(|slot| slot.is_vacant()) {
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
            if refused.contains(&slot.namespace) || self.clock.reached(since + timeout) {
                slot.demote(Standing::Recalled);
            }
        }
    }

    pub(super) fn deletions(&mut self) -> Vec<ObjectName> {
        let mut under_way = 0;
        let mut due = Vec::new();
        for (id, slot) in &mut self.slots {
            match slot.deletion {
                _ if slot.standing != Standing::Dismissed || slot.phase == Phase::Ordered => {}
                Some(Deletion::DueAt(_)) => {}
                Some(Deletion::AskedAt(at)) if !self.clock.reached(at + DELETION_RETRY) => {
                    under_way += 1;
                }
                _ => due.push((id, slot)),
            }
        }
        // Those never asked for go first, so that pods which can't be deleted hold up no others.
        due.sort_by_key(|(_, slot)| slot.deletion.is_some());
        due.truncate(MAX_DELETIONS_UNDER_WAY.saturating_sub(under_way));
        let ask = |(id, slot): (&_, &mut Slot)| {
            slot.deletion = Some(Deletion::AskedAt(self.clock.now));
            self.clock.reached(self.clock.now + DELETION_RETRY);
            ObjectName { namespace: slot.namespace.clone(), name: ToString::to_string(id) }
        };
        due.into_iter().map(ask).collect()
    }
}

/// What is wrong with a slot, once that has lasted too long to pass by itself.
fn lasting_trouble(slot: &Slot, clock: &Clock) -> Option<Trouble> {
    let trouble = match &slot.phase {
        Phase::Stuck(trouble) => trouble.clone(),
        Phase::Ended(ending) if !slot.has_attached => {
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
