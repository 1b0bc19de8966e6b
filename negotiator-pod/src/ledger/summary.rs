//! What the operator and the CLI are told.

use std::collections::{BTreeMap, BTreeSet};

use kondor_crds::{Pool, tenure::State};
use kondor_protocol::{
    NodeName,
    v1::{self, GroupSummary, MachineList, PoolSummary},
};

use super::{
    Ledger,
    machine::{Contact, Machine, Machines},
    slot::Slot,
};
use crate::resources::CPU;

const TROUBLED_STATES: [&str; 3] = ["Silent", "Lost", "SetAside"];

impl Ledger {
    pub fn machine_list(&self) -> MachineList {
        let machines = self.pool.as_ref().map(|it| self.machines(&it.object)).unwrap_or_default();
        MachineList { machines: self.describe_machines(&machines) }
    }

    pub(super) fn summary(&self, pool: &Pool, machines: &Machines) -> PoolSummary {
        let mut groups: BTreeMap<_, _> = self.tally.summaries().collect();
        let mut summary = PoolSummary::default();
        for (described, machine) in
            self.describe_machines(machines).into_iter().zip(machines.values())
        {
            if machine.is_present() {
                summary.nodes += 1;
                summary.millicpus = summary.millicpus.saturating_add(described.millicpus);
                row(&mut groups, &machine.group).nodes += 1;
            }
            if described.slots > 0 {
                summary.claimed_millicpus += described.claimed_millicpus;
                summary.slots += described.slots;
                row(&mut groups, &machine.group).slots += described.slots;
            }
            if TROUBLED_STATES.contains(&described.state.as_str()) {
                summary.troubled.push(described);
            }
        }
        for placeholder in self.placeholders.values().filter(|it| it.is_asking()) {
            row(&mut groups, &placeholder.facts.group).placeholders += 1;
        }
        let occupied: BTreeSet<_> = self.live_slots().map(|slot| &slot.node).collect();
        PoolSummary {
            groups: groups.into_values().collect(),
            limits: self.limit_summaries(&pool.spec),
            occupied_nodes: occupied.into_iter().map(NodeName::to_string).collect(),
            ..summary
        }
    }

    fn live_slots(&self) -> impl Iterator<Item = &Slot> {
        self.slots.values().filter(|slot| !slot.has_ended())
    }

    fn describe_machines(&self, machines: &Machines) -> Vec<v1::Machine> {
        let described = machines.iter().map(|(name, it)| (name, self.describe(name, it)));
        let mut described: BTreeMap<_, _> = described.collect();
        for slot in self.live_slots() {
            if let Some(machine) = described.get_mut(&slot.node) {
                let millicpus = slot.requests.get(CPU);
                machine.claimed_millicpus =
                    machine.claimed_millicpus.saturating_add_signed(millicpus);
                machine.slots += 1;
                machine.busy_slots += u32::from(slot.is_busy());
            }
        }
        described.into_values().collect()
    }

    fn describe(&self, name: &NodeName, machine: &Machine) -> v1::Machine {
        let aside = self.set_aside.get(name);
        let mut next_change = machine.next_change;
        let (state, detail) = match (machine.state, machine.contact, aside) {
            (State::Closed, ..) => ("Closed", ""),
            (State::Reclaimed, ..) => ("Reclaimed", ""),
            (State::Open, ..) if !machine.has_joined => ("Joining", "it lacks the Pool's label"),
            (State::Retiring, ..) if !machine.has_joined => ("Reclaimed", ""),
            (_, Contact::Lost, _) => ("Lost", "its startd is silent, and its Lease is not renewed"),
            (_, Contact::Silent, _) => ("Silent", "its startd is not reporting"),
            (State::Vacating, ..) => ("Vacating", ""),
            _ if machine.is_being_removed() => ("Withdrawn", "an autoscaler is removing it"),
            _ if machine.node.cordoned => ("Withdrawn", "it is cordoned"),
            (State::Retiring, ..) => ("Retiring", "its jobs may finish"),
            (.., Some(aside)) => {
                next_change = self.clock.time_of(aside.probe_at).or(next_change);
                ("SetAside", aside.evidence.as_str())
            }
            (_, Contact::Awaited, _) => ("Joining", "its startd has yet to report"),
            (State::Open, Contact::Reporting, None) => ("Open", ""),
        };
        v1::Machine {
            name: name.to_string(),
            group: machine.group.clone(),
            state: state.into(),
            detail: detail.into(),
            next_change_unix_millis: next_change.map(|time| time.as_millisecond()),
            millicpus: machine.node.allocatable.get(CPU).unsigned_abs(),
            ..v1::Machine::default()
        }
    }
}

fn row<'a>(groups: &'a mut BTreeMap<String, GroupSummary>, name: &str) -> &'a mut GroupSummary {
    let empty = || GroupSummary { name: name.to_owned(), ..GroupSummary::default() };
    groups.entry(name.to_owned()).or_insert_with(empty)
}
