//! Whether a node that is yet to be made could run a job. An autoscaler sees no expression, so the
//! node is taken to be like the group's latest, with what the pod itself asks for.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use kondor_classad::{Ad, Expr, Name};
use kondor_crds::{NodeGroup, labels, tenure::Kind};
use kondor_protocol::v1::Load;

use crate::{
    ledger::{
        Ledger,
        ads::{BY_HARDWARE, MachineAd},
        books::Price,
        cohorts::{Demand, Misfit, could_be_in},
        facts::{ARCH, NodeFacts},
        policy::{Group, GroupName, Policy},
    },
    resources::Resources,
};

/// Far above any Pool.
const UNKNOWN_MILLICPUS: i64 = 1 << 40;

/// A cohort's price in each group, with the sample that it was worked out from. They are dropped
/// with its fits.
#[derive(Default)]
pub struct Quotes(RefCell<BTreeMap<GroupName, Quote>>);

struct Quote {
    sample: Option<Arc<NodeFacts>>,
    price: Option<Price>,
}

pub struct Prospect<'a> {
    ledger: &'a Ledger,
    pool: &'a str,
    spec: &'a NodeGroup,
    group: &'a Group,
    sample: Option<&'a Arc<NodeFacts>>,
}

impl<'a> Prospect<'a> {
    pub fn new(ledger: &'a Ledger, policy: &'a Policy, spec: &'a NodeGroup) -> Option<Self> {
        let group = policy.groups.get(&spec.name)?;
        let sample = ledger.burst.samples.get(&group.name);
        Some(Self {
            ledger,
            pool: policy.name(),
            spec,
            group,
            sample: sample.filter(|it| spec.selects(&it.labels)),
        })
    }

    /// With one node of this group, in thousandths of a core.
    pub fn size_of_pool(&self) -> i64 {
        let others =
            self.ledger.glances.iter().filter(|it| it.group.as_ref() != Some(&self.group.name));
        let node = self.sample.map_or(UNKNOWN_MILLICPUS, |it| it.allocatable.cpu());
        others.map(|it| it.millicpus).fold(node, i64::saturating_add)
    }

    /// As [`Self::price`], but worked out only if something has changed.
    pub fn last_price(&self, demand: &Demand) -> Option<Price> {
        let quote = || Quote { sample: self.sample.cloned(), price: self.price(demand).ok() };
        let mut quotes = demand.fits.as_ref()?.quotes.0.borrow_mut();
        let last = quotes.entry(self.group.name.clone()).or_insert_with(quote);
        if last.sample.as_ref().map(Arc::as_ptr) != self.sample.map(Arc::as_ptr) {
            *last = quote();
        }
        last.price.clone()
    }

    /// What a slot would cost there, or else the first objection.
    pub fn price(&self, demand: &Demand) -> Result<Price, Misfit> {
        self.ledger.volume_affinities(&demand.spec).map_err(|_| Misfit::VolumeAffinity)?;
        if !could_be_in(demand, self.pool, self.spec) {
            return Err(Misfit::NodeSelector);
        }
        if let Some(sample) = self.sample.filter(|it| demand.image.has_nothing_for(it)) {
            return Err(Misfit::Architecture(sample.architecture().into()));
        }
        let (group, clock) = (self.group, &self.ledger.clock);
        let mut charged_on = self.sample.map(|it| it.allocatable.clone()).unwrap_or_default();
        charged_on.raise_to(&demand.requests);
        let (mut ad, mut unknown) = (Ad::default(), Vec::new());
        if !(demand.job.reading.is_empty() && group.reading.is_empty()) {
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
