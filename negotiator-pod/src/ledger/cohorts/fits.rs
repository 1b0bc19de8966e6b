//! What each machine is to one cohort. A change to a machine costs one verdict for each cohort, and
//! a new cohort one for each machine.

use std::{ops::ControlFlow, time::Duration};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::NodeSelector;
use kondor_crds::{SlotSpec, tenure::Kind};

use super::{
    CohortId, Demand, Misfit, SLOT_START,
    likeness::{Likeness, Likenesses},
    rule_out,
};
use crate::ledger::{
    Ledger, Moment,
    ads::{Bargain, Score},
    books::Price,
    burst::Quotes,
    clock::Clock,
    facts::ObjectName,
    hosts::{Contact, HostId, Machine},
    policy::Policy,
    table::{Id, Table},
};

/// For how long verdicts that depend on the time or the load are trusted. One that would lead to a
/// slot is checked again first.
const SHELF_LIFE: Duration = Duration::from_secs(1);

/// The terms on which a machine would take a slot, if it had room.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fit {
    pub contact: Contact,
    pub kind: Kind,
    pub vacate_at: Option<Timestamp>,
    pub rank: Score,
    pub machine_rank: Score,
    pub price: Price,
}

pub type Verdict = Result<Fit, Misfit>;

/// A verdict, and the number of machines that it is the verdict on.
pub struct Class {
    pub verdict: Verdict,
    pub machines: u32,
}

pub type ClassId = Id<Class>;

pub struct Fits {
    classes: Table<Verdict, Class>,
    /// By the index of the host.
    by_host: Vec<Option<ClassId>>,
    /// The nodes that the job's volumes are confined to.
    volumes: Vec<NodeSelector>,
    made_at: Moment,
    steps: usize,
    /// That of a slot on a machine which is reporting, if one fits.
    pub least_charge: Option<i64>,
    pub quotes: Quotes,
}

impl Fits {
    fn class_for(&mut self, verdict: Verdict) -> ClassId {
        self.classes.find_or_add(&verdict, || Class { verdict: verdict.clone(), machines: 0 })
    }

    fn set(&mut self, host: HostId, class: Option<ClassId>) {
        if self.by_host.len() <= host.index() {
            self.by_host.resize(host.index() + 1, None);
        }
        class.inspect(|class| self.classes[*class].machines += 1);
        if let Some(before) = std::mem::replace(&mut self.by_host[host.index()], class) {
            self.classes[before].machines -= 1;
            if self.classes[before].machines == 0 {
                self.classes.remove(&self.classes[before].verdict.clone());
            }
        }
    }

    fn find_least_charge(&mut self) {
        let fits = self.classes().filter_map(|(_, class)| class.verdict.as_ref().ok());
        let reporting = fits.filter(|fit| fit.contact == Contact::Reporting);
        self.least_charge = reporting.map(|fit| fit.price.charge).min();
    }

    pub fn classes(&self) -> impl Iterator<Item = (ClassId, &Class)> {
        self.classes.iter()
    }

    pub fn width(&self) -> usize {
        self.classes.width()
    }

    pub fn class_of(&self, host: HostId) -> Option<ClassId> {
        *self.by_host.get(host.index())?
    }

    pub fn on(&self, host: HostId) -> Option<&Fit> {
        self.classes[self.class_of(host)?].verdict.as_ref().ok()
    }
}

impl Demand {
    pub fn has_time_on(&self, fit: &Fit, clock: &Clock) -> bool {
        self.backlog.can_finish(fit.vacate_at, SLOT_START, clock)
    }

    pub fn can_use(&self, fit: &Fit, clock: &Clock) -> bool {
        fit.contact == Contact::Reporting && self.has_time_on(fit, clock)
    }

    /// The classes of machines that would take a slot now, if they had room.
    pub fn options<'a>(&'a self, clock: &'a Clock) -> impl Iterator<Item = (ClassId, &'a Fit)> {
        let classes = self.fits.iter().flat_map(Fits::classes);
        let fits = classes.filter_map(|(id, class)| Some((id, class.verdict.as_ref().ok()?)));
        fits.filter(|(_, fit)| self.can_use(fit, clock))
    }

    /// How many machines would take a slot if they had room. `None` until that is worked out.
    pub fn fitting_machines(&self) -> Option<u32> {
        let classes = self.fits.as_ref()?.classes().map(|(_, class)| class);
        Some(classes.filter(|it| it.verdict.is_ok()).map(|it| it.machines).sum())
    }

    /// Drops verdicts that may no longer hold. Returns the steps that they took to work out.
    pub fn forget_stale_fits(&mut self, policy: &Policy, now: Moment) -> usize {
        let is_volatile = policy.groups.values().any(|group| self.job.is_volatile_in(group));
        let stale = self.fits.take_if(|it| is_volatile && it.made_at + SHELF_LIFE <= now);
        stale.map_or(0, |it| it.steps)
    }

    fn verdict(&self, volumes: &[NodeSelector], machine: &Machine, bargain: &Bargain) -> Verdict {
        if let ControlFlow::Break(misfit) =
            rule_out(self, volumes, machine, bargain, ControlFlow::Break)
        {
            return Err(misfit);
        }
        Ok(Fit {
            contact: machine.contact,
            kind: machine.kind,
            vacate_at: machine.closing.map(|it| it.vacate_at),
            rank: bargain.rank,
            machine_rank: bargain.machine_rank,
            price: Price::on(machine, &self.requests, bargain.units.clone()),
        })
    }
}

impl Ledger {
    /// For the cohorts that wait and have none.
    pub(in crate::ledger) fn work_out_fits(&mut self) {
        let mut likenesses = Likenesses::default();
        for id in self.cohorts.ids() {
            let Some(demand) = self.cohorts[id].waiting().filter(|it| it.fits.is_none()) else {
                continue;
            };
            self.agenda.untold.insert(id);
            let promised: Vec<_> = self.promises_to(id).filter_map(|(_, it)| it.host).collect();
            self.agenda.unoffered.extend(promised);
            let Ok(volumes) = self.volume_affinities(&demand.spec) else { continue };
            let fits = self.fits(demand, volumes, likenesses.to(demand, &self.hosts, &self.clock));
            if let Some(demand) = &mut self.cohorts[id].demand {
                demand.fits = Some(fits);
            }
        }
    }

    fn fits(&self, demand: &Demand, volumes: Vec<NodeSelector>, machines: &[Likeness]) -> Fits {
        let by_host = vec![None; self.hosts.width()];
        let mut fits = Fits {
            classes: Table::default(),
            by_host,
            volumes,
            made_at: self.clock.now,
            steps: 0,
            least_charge: None,
            quotes: Quotes::default(),
        };
        // For each kind: its bargain, and its class for as long as the request fits.
        let mut kinds: Vec<(Bargain, Option<ClassId>)> = Vec::new();
        for Likeness { host, kind, capacity } in machines {
            let is_typical = fits.volumes.is_empty() && capacity.covers(&demand.requests);
            let known = kinds.get(*kind).and_then(|(_, class)| *class).filter(|_| is_typical);
            let class = known.or_else(|| {
                let machine = self.hosts[*host].machine.as_ref()?;
                if kinds.len() == *kind {
                    kinds.push((demand.bargain(machine, &self.clock), None));
                }
                let (bargain, typical) = kinds.get_mut(*kind)?;
                let class = fits.class_for(demand.verdict(&fits.volumes, machine, bargain));
                *typical = typical.or(is_typical.then_some(class));
                Some(class)
            });
            fits.set(*host, class);
        }
        fits.steps = kinds.iter().map(|(bargain, _)| bargain.steps).sum();
        fits.find_least_charge();
        fits
    }

    pub(in crate::ledger) fn refit_host(&mut self, host: HostId) {
        for cohort in self.cohorts.ids() {
            self.refit(cohort, host);
        }
    }

    /// Says whether the verdict has changed.
    pub(in crate::ledger) fn refit(&mut self, id: CohortId, host: HostId) -> Option<bool> {
        let cohort = &mut self.cohorts[id];
        let demand = cohort.demand.as_ref()?;
        let volumes = &demand.fits.as_ref()?.volumes;
        let verdict = |it| demand.verdict(volumes, it, &demand.bargain(it, &self.clock));
        let verdict = self.hosts[host].machine.as_ref().map(verdict);
        let fits = cohort.demand.as_mut()?.fits.as_mut()?;
        let before = fits.class_of(host).map(|class| &fits.classes[class]);
        if before.map(|class| &class.verdict) == verdict.as_ref() {
            return Some(false);
        }
        let was_last = before.is_some_and(|class| class.machines == 1);
        let class = verdict.map(|verdict| fits.class_for(verdict));
        let is_first = class.is_some_and(|class| fits.classes[class].machines == 0);
        fits.set(host, class);
        if was_last || is_first {
            fits.find_least_charge();
        }
        // Only a fault is told with numbers of nodes.
        if was_last || is_first || cohort.told.as_ref().is_some_and(|it| !it.is_turn) {
            self.agenda.untold.insert(id);
        }
        Some(true)
    }

    /// The nodes that the job's volumes are confined to, or the name of a claim that is missing.
    pub(in crate::ledger) fn volume_affinities<'a>(
        &self,
        spec: &'a SlotSpec,
    ) -> Result<Vec<NodeSelector>, &'a str> {
        let mut affinities = Vec::new();
        for source in spec.job.volumes.iter().filter_map(|it| it.persistent_volume_claim.as_ref()) {
            let (namespace, name) = (spec.namespace.clone(), source.claim_name.clone());
            let claim = self.volume_claims.get(&ObjectName { namespace, name });
            let claim = claim.ok_or(source.claim_name.as_str())?;
            affinities.extend(
                claim.bound_to.as_ref().and_then(|volume| self.volumes.get(volume)).cloned(),
            );
        }
        Ok(affinities)
    }
}
