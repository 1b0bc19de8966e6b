//! Makes room for other workloads' pods that may not preempt. kube-scheduler does it for the rest.

use std::{collections::BTreeSet, time::Duration};

use kondor_crds::tenure::Kind;
use kondor_protocol::NodeName;

use super::{
    Ledger, Moment,
    eligibility::admits_guest,
    facts::GuestFacts,
    machine::Machines,
    slot::{Standing, shed},
};
use crate::resources::{CPU, Resources};

/// A pod that does not take its room in this time is kept away by something other than slots.
const OFFER: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Guest {
    pub facts: GuestFacts,
    node: Option<NodeName>,
    room_since: Option<Moment>,
    /// The nodes whose room it did not take.
    spurned: BTreeSet<NodeName>,
}

impl Ledger {
    /// The room is taken out of the machines' capacity, so that no slot is put there.
    pub(super) fn make_room_for_guests(&mut self, machines: &mut Machines) {
        for guest in self.guests.values_mut() {
            if guest.room_since.is_some_and(|since| self.clock.reached(since + OFFER)) {
                guest.spurned.extend(guest.node.take());
                guest.room_since = None;
            }
            guest.node.take_if(|node| !machines.contains_key(node));
            if guest.node.is_none() && guest.facts.lacks_room {
                let hosts = machines.iter().filter(|(name, it)| {
                    !guest.spurned.contains(*name) && admits_guest(&guest.facts, name, it)
                });
                let host = hosts.max_by_key(|(_, machine)| machine.capacity.get(CPU));
                guest.node = host.map(|(name, _)| name.clone());
            }
            let Some(node) = &guest.node else { continue };
            let Some(machine) = machines.get_mut(node) else { continue };
            machine.capacity -= &guest.facts.requests;

            let there = self.slots.values().filter(|slot| slot.node == *node && !slot.has_ended());
            let taken: Resources = there.map(|slot| &slot.requests).sum();
            if machine.capacity.covers(&taken) {
                guest.room_since.get_or_insert(self.clock.now);
            }
            // A lender does not wait for jobs to end.
            let fate = if machine.kind == Kind::Borrowed {
                Standing::Dismissed
            } else {
                Standing::Recalled
            };
            let staying =
                self.slots.values_mut().filter(|it| it.node == *node && it.standing < fate);
            shed(staying, &machine.capacity, |slot| &slot.requests, fate);
        }
    }
}
