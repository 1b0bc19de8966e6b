//! What becomes of a node's slots when it leaves, in any of the ways that it can.

use std::time::Duration;

use k8s_openapi::api::core::v1::Taint;
use kondor_crds::{
    OnCordon,
    tenure::{Closing, State},
};

use super::{Contact, HostId, Machine, STARTD_SILENCE, Slot, Standing};
use crate::{
    ledger::{Ledger, Moment, clock::Clock, cohorts::untolerated_taints},
    slot_pod::GRACE,
};

const LOAN_ENDED: &str = "its node's loan ended";

impl Ledger {
    pub(super) fn follow_node(&mut self, id: HostId) {
        let (host, clock) = (&mut self.hosts[id], &self.clock);
        for slot in &mut host.slots {
            if host.node.as_ref().is_none_or(|node| node.uid != slot.node_uid) {
                slot.write_off("its node was deleted", clock.now);
                continue;
            }
            if slot.termination.is_some_and(|it| clock.reached(it.due)) {
                slot.lose("its slot was deleted", clock.now);
            }
            if host.contact == Contact::Lost {
                slot.write_off("its node was lost", clock.now);
            }
            let Some(machine) = host.machine.as_ref().filter(|it| it.has_joined) else {
                if slot.closing.is_some_and(|it| clock.reached_time(it.close_at)) {
                    slot.write_off(LOAN_ENDED, clock.now);
                }
                slot.demote(Standing::Dismissed);
                continue;
            };
            let access_point = &self.cohorts[slot.cohort].customer.access_point;
            if !self.access_points.contains_key(access_point) {
                slot.demote(Standing::Dismissed);
            }
            slot.place = Some(machine.into());
            let is_heard = self.schedds.contains_key(access_point);
            follow_tenure(slot, machine, is_heard, clock);
            if machine.contact == Contact::Silent && !slot.is_busy() {
                slot.demote(Standing::Recalled);
            }
            slot.demote(standing_by_taints(slot, machine));
        }
    }
}

/// The starter keeps to its closing by itself. This is for the books, and for one that was not told.
fn follow_tenure(slot: &mut Slot, machine: &Machine, schedd_is_heard: bool, clock: &Clock) {
    let closing = machine.closing.filter(|it| !machine.is_closed() || it.close_at <= clock.wall);
    if machine.is_closed() {
        if !slot.has_ended() {
            slot.closing =
                closing.or(Some(Closing { vacate_at: clock.wall, close_at: clock.wall }));
        }
        return slot.write_off(LOAN_ENDED, clock.now);
    }
    let can_be_told = schedd_is_heard && machine.contact == Contact::Reporting;
    slot.knows_closing = can_be_told || (slot.knows_closing && slot.closing == closing);
    slot.closing = closing;
    // Peers take a moment to find a negotiator that has just started.
    let may_not_know = !slot.knows_closing && clock.reached(Moment::default() + STARTD_SILENCE);
    match (machine.state, closing) {
        (State::Vacating, Some(closing)) if may_not_know && slot.standing < Standing::Dismissed => {
            // The kubelet allows 2 s, however little it is asked to.
            let left = clock.until(closing.close_at).saturating_sub(Duration::from_secs(2));
            slot.dismiss_within(left.clamp(Duration::from_secs(1), GRACE));
        }
        (State::Open, _) => {}
        _ => slot.demote(Standing::Recalled),
    }
}

fn standing_by_taints(slot: &Slot, machine: &Machine) -> Standing {
    // The node controller's taints tell of a state that may pass, not of anyone's wish.
    let is_deliberate = |taint: &Taint| !taint.key.starts_with("node.kubernetes.io/");
    let taints = || untolerated_taints(machine, &slot.tolerations);
    let is_taken_back = machine.node.cordoned || taints().any(is_deliberate);
    if machine.is_being_removed() || (is_taken_back && machine.group.on_cordon == OnCordon::Vacate)
    {
        Standing::Dismissed
    } else if is_taken_back || taints().next().is_some() {
        Standing::Recalled
    } else {
        Standing::Open
    }
}
