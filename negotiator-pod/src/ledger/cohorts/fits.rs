//! What each machine is to one cohort. A change to a machine costs one verdict for each cohort, and
//! a new cohort one for each machine.

use std::{ops::ControlFlow, time::Duration};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::NodeSelector;
use kondor_crds::{SlotSpec, tenure::Kind};

use super::{Demand, Misfit, SLOT_START, rule_out};
use crate::ledger::{
    Ledger, Moment,
    ads::{Bargain, Classes, Score},
    books::Price,
    clock::Clock,
    facts::ObjectName,
    hosts::{Contact, HostId, Machine},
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
    made_at: Moment,
}

impl Fits {
    fn set(&mut self, host: HostId, verdict: Option<Verdict>) {
        if self.by_host.len() <= host.index() {
            self.by_host.resize(host.index() + 1, None);
        }
        // Neighbours are mostly alike.
        let neighbour = host.index().checked_sub(1).and_then(|index| self.by_host[index]);
        let class = verdict.map(|verdict| match neighbour {
            Some(class) if self.classes[class].verdict == verdict => class,
            _ => self
                .classes
                .find_or_add(&verdict, || Class { verdict: verdict.clone(), machines: 0 }),
        });
        class.inspect(|class| self.classes[*class].machines += 1);
        if let Some(before) = std::mem::replace(&mut self.by_host[host.index()], class) {
            self.classes[before].machines -= 1;
            if self.classes[before].machines == 0 {
                self.classes.remove(&self.classes[before].verdict.clone());
            }
        }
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

    pub fn has_stale_fits(&self, now: Moment) -> bool {
        self.reading.is_volatile()
            && self.fits.as_ref().is_some_and(|it| it.made_at + SHELF_LIFE <= now)
    }

    fn verdict(&self, volumes: &[&NodeSelector], machine: &Machine, bargain: &Bargain) -> Verdict {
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
        let mut classes = Classes::default();
        for id in self.cohorts.ids() {
            let demand = self.cohorts[id].waiting().filter(|demand| demand.fits.is_none());
            let Some(fits) = demand.and_then(|demand| self.fits(demand, &mut classes)) else {
                continue;
            };
            if let Some(demand) = &mut self.cohorts[id].demand {
                demand.fits = Some(fits);
            }
        }
    }

    fn fits(&self, demand: &Demand, classes: &mut Classes) -> Option<Fits> {
        let volumes = self.volume_affinities(&demand.spec).ok()?;
        let classes = classes.by(&demand.reading, &self.hosts, &self.clock);
        let mut bargains: Vec<Option<Bargain>> = Vec::new();
        let by_host = vec![None; self.hosts.width()];
        let mut fits = Fits { classes: Table::default(), by_host, made_at: self.clock.now };
        for ((id, host), class) in self.hosts.places().zip(classes) {
            let Some(machine) = &host.machine else { continue };
            bargains.resize(bargains.len().max(class + 1), None);
            let bargain =
                bargains[*class].get_or_insert_with(|| demand.bargain(machine, &self.clock));
            fits.set(id, Some(demand.verdict(&volumes, machine, bargain)));
        }
        Some(fits)
    }

    pub(in crate::ledger) fn refit_host(&mut self, host: HostId) {
        for cohort in self.cohorts.ids() {
            self.refit(cohort, host);
        }
    }

    /// Says whether the verdict has changed.
    pub(in crate::ledger) fn refit(
        &mut self,
        cohort: super::CohortId,
        host: HostId,
    ) -> Option<bool> {
        let demand = self.cohorts[cohort].demand.as_ref().filter(|it| it.fits.is_some())?;
        let volumes = self.volume_affinities(&demand.spec).ok()?;
        let verdict = |it| demand.verdict(&volumes, it, &demand.bargain(it, &self.clock));
        let verdict = self.hosts[host].machine.as_ref().map(verdict);
        let fits = self.cohorts[cohort].demand.as_mut()?.fits.as_mut()?;
        let before = fits.class_of(host);
        fits.set(host, verdict);
        Some(before != fits.class_of(host))
    }

    /// The nodes that the job's volumes are confined to, or the name of a claim that is missing.
    pub(in crate::ledger) fn volume_affinities<'a>(
        &self,
        spec: &'a SlotSpec,
    ) -> Result<Vec<&NodeSelector>, &'a str> {
        let mut affinities = Vec::new();
        for source in spec.job.volumes.iter().filter_map(|it| it.persistent_volume_claim.as_ref()) {
            let (namespace, name) = (spec.namespace.clone(), source.claim_name.clone());
            let claim = self.volume_claims.get(&ObjectName { namespace, name });
            let claim = claim.ok_or(source.claim_name.as_str())?;
            affinities.extend(claim.bound_to.as_ref().and_then(|volume| self.volumes.get(volume)));
        }
        Ok(affinities)
    }
}
