//! When a slot's failure shows that no job of its shape can start.

use std::{collections::BTreeSet, mem::take};

use kondor_protocol::v1::HoldCode;

use super::Image;
use crate::ledger::{
    Ledger,
    cohorts::{CohortId, Demand, has_labels},
    facts::{Phase, Trouble, TroubleKind},
    hosts::{HostId, Machine, Slot, Standing},
};

impl Ledger {
    /// The hold that a slot's trouble calls for, if any.
    pub(in crate::ledger) fn hold_for(
        &mut self,
        host: HostId,
        place: usize,
        trouble: &Trouble,
    ) -> Option<(HoldCode, String)> {
        let (code, remedy) = match trouble.kind {
            TroubleKind::NotPulled => (HoldCode::Image, "Mend the image or its imagePullSecrets"),
            TroubleKind::NoPlatform => {
                (HoldCode::Image, "Use an image for the nodes' architecture")
            }
            TroubleKind::CannotStart => {
                (HoldCode::CannotStart, "Mend the job's resources, mounts or securityContext")
            }
            _ => return None,
        };
        let slot = &self.hosts[host].slots[place];
        let is_hopeless = trouble.kind == TroubleKind::NoPlatform
            || self.fails_everywhere(host, slot, trouble.kind)?;
        let image = &mut self.cohorts[slot.cohort].demand.as_mut()?.image;
        image.first_failure.get_or_insert((self.hosts[host].name.clone(), self.clock.now));
        is_hopeless.then(|| (code, format!("{}. {remedy}, and release the jobs", trouble.message)))
    }

    /// One node's failure is not enough while another could be tried, or is still pulling.
    fn fails_everywhere(&self, host: HostId, slot: &Slot, kind: TroubleKind) -> Option<bool> {
        let cohort = &self.cohorts[slot.cohort];
        let demand = cohort.demand.as_ref().filter(|_| cohort.holdings.started == 0)?;
        let phases = cohort.open.iter();
        let phases =
            phases.filter_map(|id| Some((&self.hosts[id.host].name, &self.slot(id)?.phase)));
        let stuck =
            phases.clone().filter(|(_, it)| matches!(it, Phase::Stuck(it) if it.kind == kind));
        let first = demand.image.first_failure.as_ref();
        let mut failing: BTreeSet<_> = stuck.map(|(node, _)| node).collect();
        failing.extend(first.map(|(node, _)| node).into_iter().chain([&self.hosts[host].name]));

        let is_second_try = first.is_some_and(|(_, at)| slot.made_at >= *at);
        // Its kubelet has tried twice by itself.
        let is_last_word = kind == TroubleKind::NotPulled && demand.fitting_machines() == Some(1);
        let mut elsewhere = phases.filter(|(node, _)| !failing.contains(node));
        let is_pulling = elsewhere.any(|(_, phase)| *phase == Phase::Starting);
        Some((failing.len() > 1 || is_second_try || is_last_word) && !is_pulling)
    }

    /// Keeps the cohort off nodes like this one. Says whether others could serve it.
    pub(in crate::ledger) fn rule_out_architecture(&mut self, id: CohortId, host: HostId) -> bool {
        let (Some(demand), Some(node)) = (&mut self.cohorts[id].demand, &self.hosts[host].node)
        else {
            return true;
        };
        demand.image.lacks.insert(node.architecture().into());
        demand.forget_fits();
        let could_serve = |machine: &Machine, demand: &Demand| {
            !demand.image.has_nothing_for(&machine.node)
                && has_labels(machine, &demand.spec.job.node_selector)
                && machine.node.allocatable.covers(&demand.requests)
                && demand.bargain(machine, &self.clock).misfits.is_empty()
        };
        let mut machines = self.hosts.iter().filter_map(|(_, host)| host.machine.as_ref());
        machines.any(|machine| could_serve(machine, demand))
    }

    /// Nothing of the failure is kept, so that jobs which are released are tried afresh.
    pub(in crate::ledger) fn hold_jobs(&mut self, id: CohortId, code: HoldCode, reason: String) {
        let cohort = &mut self.cohorts[id];
        if let Some(demand) = &mut cohort.demand {
            self.pulled.forget(&demand.spec);
            let pins = take(&mut demand.image.pins);
            demand.image = Image { pins, ..self.pulled.image_of(&demand.spec) };
            demand.forget_fits();
        }
        let customer = cohort.customer.clone();
        for slot in cohort.vacant.clone() {
            self.edit_slot(&slot).into_iter().for_each(|slot| slot.demote(Standing::Recalled));
        }
        self.break_promises_to(id);
        self.fail_shape(&customer, code, reason);
    }
}
