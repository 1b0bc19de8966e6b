//! Whether a node that is yet to be made could run a job. An autoscaler sees no expression, so the
//! node is taken to be like the group's latest, with what the pod itself asks for.

use std::collections::{BTreeMap, BTreeSet};

use kondor_classad::{Ad, Expr, Name};
use kondor_crds::{NodeGroup, labels, tenure::Kind};
use kondor_protocol::v1::Load;

use crate::{
    ledger::{
        Ledger,
        ads::{BY_HARDWARE, MachineAd},
        books::Price,
        cohorts::{Demand, Misfit, could_be_in},
        facts::NodeFacts,
        policy::{Group, Policy},
    },
    resources::Resources,
};

const ARCH: &str = "kubernetes.io/arch";

pub struct Prospect<'a> {
    ledger: &'a Ledger,
    pool: &'a str,
    spec: &'a NodeGroup,
    group: &'a Group,
    sample: Option<&'a NodeFacts>,
}

impl<'a> Prospect<'a> {
    pub fn new(ledger: &'a Ledger, policy: &'a Policy, spec: &'a NodeGroup) -> Option<Self> {
        let group = policy.groups.get(&spec.name)?;
        let sample = ledger.burst.samples.get(&group.name).map(|node| &**node);
        Some(Self {
            ledger,
            pool: policy.name(),
            spec,
            group,
            sample: sample.filter(|it| spec.selects(&it.labels)),
        })
    }

    /// What a slot would cost there, or else the first objection.
    pub fn price(&self, demand: &Demand) -> Result<Price, Misfit> {
        self.ledger.volume_affinities(&demand.spec).map_err(|_| Misfit::VolumeAffinity)?;
        if !could_be_in(demand, self.pool, self.spec) {
            return Err(Misfit::NodeSelector);
        }
        let (group, clock) = (self.group, &self.ledger.clock);
        let mut charged_on = self.sample.map(|it| it.allocatable.clone()).unwrap_or_default();
        charged_on.raise_to(&demand.requests);
        let (mut ad, mut unknown) = (Ad::default(), Vec::new());
        if !demand.reading.is_empty() {
            let node = NodeFacts {
                labels: self.labels(demand),
                allocatable: charged_on.clone(),
                ..NodeFacts::default()
            };
            let (kind, others) = (Kind::Burst, &Resources::default());
            ad = MachineAd { name: "", node: &node, group, kind, vacate_at: None, others }
                .build(clock);
            MachineAd::set_load(&mut ad, group, Load::default());
            unknown = self.unknown(&node);
        }
        let is_known = |clause: &Expr| !may_read(clause, &unknown, [&demand.job.ad, &ad]);
        let bargain = demand.job.bargain(&ad, group, clock, is_known);
        match bargain.misfits.into_iter().next() {
            Some(misfit) => Err(misfit),
            None => Ok(Price {
                charge: demand.requests.charge_on(&charged_on),
                units: bargain.units,
                burst_group: Some(group.name.clone()),
            }),
        }
    }

    fn labels(&self, demand: &Demand) -> BTreeMap<String, String> {
        let mut all = self.sample.map(|it| it.labels.clone()).unwrap_or_default();
        for requirement in self.spec.node_requirements().filter(|it| it.operator == "In") {
            let value = requirement.values.into_iter().flatten().next().unwrap_or_default();
            all.entry(requirement.key).or_insert(value);
        }
        all.extend(demand.spec.job.node_selector.clone());
        all.extend(
            [(labels::POOL, self.pool), (labels::GROUP, &self.spec.name)]
                .map(|(key, it)| (key.into(), it.into())),
        );
        all
    }

    /// The attributes that only the group's first node will tell.
    fn unknown(&self, node: &NodeFacts) -> Vec<Name> {
        let is_told = |name: &Name| {
            self.sample.is_some()
                || (name.as_str() == "Arch" && node.labels.contains_key(ARCH))
                || self
                    .group
                    .rules
                    .as_ref()
                    .is_some_and(|rules| rules.attributes.get(name).is_some())
        };
        BY_HARDWARE.map(Name::from).into_iter().filter(|name| !is_told(name)).collect()
    }
}

/// Whether it can read one of `names`, itself or through the attributes of these ads.
fn may_read(clause: &Expr, names: &[Name], ads: [&Ad; 2]) -> bool {
    let (mut unread, mut seen) = (vec![clause], BTreeSet::new());
    while let Some(reads) = unread.pop().filter(|_| !names.is_empty()).map(Expr::reads) {
        if reads.is_open || reads.references.iter().any(|it| names.contains(&it.name)) {
            return true;
        }
        for it in reads.references.into_iter().filter(|it| seen.insert(it.name.clone())) {
            unread.extend(ads.into_iter().filter_map(|ad| ad.get(&it.name)));
        }
    }
    false
}
