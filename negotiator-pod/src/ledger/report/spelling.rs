//! Attributes that a job's expressions name and no ad has, with what was probably meant.

use std::{collections::BTreeSet, fmt};

use kondor_classad::{Ad, Name, Reference, Scope};

use crate::ledger::{
    Ledger,
    ads::{BY_LOAD, LABELS},
    cohorts::Demand,
};

/// Longer names are not compared.
const MAX_NAME_BYTES: usize = 128;
/// A shape has only the attributes that are read, so it lacks the one that was meant.
const REQUESTS: [&str; 4] = ["RequestCpus", "RequestMemory", "RequestDisk", "RequestGPUs"];

pub struct Slip {
    /// `attribute` or `label`.
    kind: &'static str,
    name: Name,
    likely: Option<Name>,
}

impl fmt::Display for Slip {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "no node has the {} {}", self.kind, self.name)?;
        self.likely.iter().try_for_each(|likely| write!(formatter, " (did you mean {likely}?)"))
    }
}

impl Ledger {
    /// Those with a likely meaning come first.
    pub(super) fn slips(&self, demand: &Demand) -> Vec<Slip> {
        let Some(policy) = &self.policy else { return Vec::new() };
        let machines = || self.hosts.places().filter_map(|(_, host)| host.machine.as_ref());
        // Machines differ in their attributes only by group.
        let groups =
            policy.groups.values().filter_map(|group| Some(&group.rules.as_ref()?.attributes));
        let ads = groups.chain(machines().next().map(|it| &it.ad));
        let mut known: BTreeSet<_> = ads.flat_map(Ad::iter).map(|(name, _)| name.clone()).collect();
        known.extend(BY_LOAD.into_iter().chain(["CurrentTime"]).map(Name::from));

        let requests = REQUESTS.map(Name::from).into();
        let mut slips = Vec::new();
        let references = demand.job.ad.iter().flat_map(|(_, expr)| expr.reads().references);
        for Reference { scope, name, .. } in references.collect::<BTreeSet<_>>() {
            let is_own = scope == Scope::My
                || (scope == Scope::Either && demand.job.ad.get(&name).is_some());
            if !is_own && !known.contains(&name) {
                let of_job = || nearest(&name, &requests).filter(|_| scope == Scope::Either);
                let likely = nearest(&name, &known).or_else(of_job);
                slips.push(Slip { kind: "attribute", likely, name });
            }
        }
        slips.dedup_by(|a, b| a.name == b.name);
        slips.sort_by_key(|slip| slip.likely.is_none());
        slips
    }

    /// This reads every node, so it is only for one who asks.
    pub(super) fn slips_in_labels(&self, demand: &Demand) -> Vec<Slip> {
        let machines = self.hosts.places().filter_map(|(_, host)| host.machine.as_ref());
        let known: BTreeSet<_> =
            machines.flat_map(|it| it.node.labels.keys()).map(String::as_str).collect();
        let known: BTreeSet<_> = known.into_iter().map(Name::from).collect();
        let references = demand.job.ad.iter().flat_map(|(_, expr)| expr.reads().references);
        let read = references.filter(|it| it.name == LABELS.into()).filter_map(|it| it.member);
        let selected = demand.spec.job.node_selector.keys().map(|key| Name::from(key.as_str()));
        let named: BTreeSet<_> = read.chain(selected).collect();
        let slip =
            |name: &Name| Slip { kind: "label", name: name.clone(), likely: nearest(name, &known) };
        named.difference(&known).map(slip).collect()
    }
}

/// Within one edit for every three letters.
fn nearest(name: &Name, known: &BTreeSet<Name>) -> Option<Name> {
    let fold = |name: &Name| name.as_str().to_ascii_lowercase();
    let wrong = Some(fold(name)).filter(|it| it.len() <= MAX_NAME_BYTES)?;
    let most = (wrong.len() / 3).max(1);
    let alike = known.iter().filter(|it| it.as_str().len().abs_diff(wrong.len()) <= most);
    let distances = alike.map(|it| (strsim::osa_distance(&wrong, &fold(it)), it));
    distances.filter(|(distance, _)| *distance <= most).min().map(|(_, it)| it.clone())
}
