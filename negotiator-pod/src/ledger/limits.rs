//! Concurrency limits. A slot holds its job's units, so their use is a sum over the live slots.

use std::collections::BTreeMap;

use kondor_crds::PoolSpec;
use kondor_protocol::v1::{LimitSummary, Obstacle};

use super::{
    Ledger,
    demand::Demand,
    obstacles::obstacle,
    slot::{Standing, shed},
};
use crate::resources::Resources;

const UNCAPPED: i64 = i64::MAX / 2;

impl Ledger {
    /// Of every limit that is declared, asked for or held.
    pub(super) fn limit_capacities(&self, pool: &PoolSpec) -> Resources {
        let asked = self.demands.values().map(|demand| &demand.units);
        let named = asked.chain(self.slots.values().map(|slot| &slot.units));
        let uncapped = named.flat_map(Resources::amounts).map(|(name, _)| (name.into(), UNCAPPED));
        uncapped.chain(declared(pool)).collect()
    }

    pub(super) fn units_in_use(&self) -> Resources {
        self.slots.values().filter(|slot| slot.holds_units()).map(|slot| &slot.units).sum()
    }

    /// After a capacity was lowered. No job is stopped for it.
    pub(super) fn recall_beyond_limits(&mut self, capacities: &Resources) {
        let open = self.slots.values_mut().filter(|slot| slot.is_open());
        shed(open, capacities, |slot| &slot.units, Standing::Recalled);
    }

    pub(super) fn limit_summaries(&self, pool: &PoolSpec) -> Vec<LimitSummary> {
        let used = self.units_in_use();
        let mut capacities: BTreeMap<_, _> =
            used.amounts().map(|(name, _)| (name.to_owned(), None)).collect();
        capacities.extend(declared(pool).map(|(name, units)| (name, Some(units.unsigned_abs()))));
        let summary = |(name, capacity): (String, _)| LimitSummary {
            used: used.get(&name).unsigned_abs(),
            name,
            capacity,
        };
        capacities.into_iter().map(summary).collect()
    }
}

fn declared(pool: &PoolSpec) -> impl Iterator<Item = (String, i64)> {
    pool.limits.iter().map(|(name, limit)| (name.to_ascii_lowercase(), limit.capacity.into()))
}

pub fn check_capacities(demand: &Demand, capacities: &Resources) -> Result<(), Obstacle> {
    let Some(name) = capacities.lacking(&demand.units).next() else { return Ok(()) };
    let (asked, capacity) = (demand.units.get(name), capacities.get(name));
    let message = format!("a job needs {asked} of the limit {name}, whose capacity is {capacity}");
    Err(obstacle("LimitTooSmall", message))
}
