//! The long answer to why a cohort's jobs wait. It runs the matcher's own checks, each by itself.

use std::{cmp::Reverse, collections::BTreeMap, convert::Infallible, ops::ControlFlow};

use kondor_protocol::v1::{Clause, Explanation};

use crate::ledger::{
    Ledger,
    cohorts::{Demand, Likeness, Likenesses, Misfit, SLOT_START, rule_out},
    facts::Customer,
    hosts::Machine,
};

const MAX_CLAUSES: usize = 32;

/// A machine, with all that rules it out.
pub type Finding<'a> = (&'a Machine, Vec<Misfit>);

impl Ledger {
    /// `None` if no such job waits.
    pub fn explain(&self, customer: &Customer) -> Option<Explanation> {
        let id = self.cohorts.id(customer)?;
        let findings = self.findings(self.cohorts[id].waiting()?);
        let mut clauses = BTreeMap::<_, u32>::new();
        for misfit in findings.iter().flat_map(|(_, misfits)| misfits) {
            *clauses.entry(misfit.to_string()).or_default() += 1;
        }
        let clauses =
            clauses.into_iter().map(|(text, nodes_ruled_out)| Clause { text, nodes_ruled_out });
        let mut clauses: Vec<_> = clauses.collect();
        clauses.sort_by_key(|clause| Reverse(clause.nodes_ruled_out));
        clauses.truncate(MAX_CLAUSES);
        Some(Explanation {
            headline: self.obstacle(id),
            nodes: findings.len() as u32,
            matching_nodes: findings.iter().filter(|(_, misfits)| misfits.is_empty()).count()
                as u32,
            clauses,
            notes: self.notes(id, &findings),
        })
    }

    fn findings(&self, demand: &Demand) -> Vec<Finding<'_>> {
        let volumes = self.volume_affinities(&demand.spec).unwrap_or_default();
        let (mut likenesses, mut bargains) = (Likenesses::default(), BTreeMap::new());
        let finding = |Likeness { host, kind, .. }: &Likeness| {
            let (machine, mut misfits) = (self.hosts[*host].machine.as_ref()?, Vec::new());
            let bargain =
                bargains.entry(*kind).or_insert_with(|| demand.bargain(machine, &self.clock));
            let ControlFlow::<Infallible>::Continue(()) =
                rule_out(demand, &volumes, machine, bargain, |it| {
                    misfits.push(it);
                    ControlFlow::Continue(())
                });
            let vacate_at = machine.closing.map(|it| it.vacate_at);
            let is_lent = !misfits.iter().any(|it| matches!(it, Misfit::NotLent(_)));
            if is_lent && !demand.backlog.can_finish(vacate_at, SLOT_START, &self.clock) {
                misfits.push(Misfit::ClosingSoon);
            }
            misfits.sort();
            misfits.dedup();
            Some((machine, misfits))
        };
        likenesses.to(demand, &self.hosts, &self.clock).iter().filter_map(finding).collect()
    }
}
