//! What each schedd is told: everything when it connects, and then what changed.

use std::{
    collections::BTreeMap,
    mem::{replace, take},
};

use kondor_crds::tenure::{Closing, Kind};
use kondor_protocol::{
    AccessPointName, ClaimId, ShapeKey,
    v1::{self, Ending, Grant, Grants, Obstacle, ShapeFailure, ShapeObstacle, Tier},
};

use super::{
    Ledger,
    facts::{Customer, Phase},
    slot::{Place, Slot},
};
use crate::resources::CPU;

#[derive(Default)]
pub struct Schedd {
    was_greeted: bool,
    told_claims: BTreeMap<ClaimId, Told>,
    told_obstacles: BTreeMap<ShapeKey, Obstacle>,
    failures: Vec<ShapeFailure>,
}

/// The part of a grant that can change.
#[derive(PartialEq)]
struct Told {
    is_recalled: bool,
    has_ended: bool,
    tests_its_node: bool,
    closing: Option<Closing>,
    place: Option<Place>,
}

impl Told {
    fn new(slot: &Slot, tests_its_node: bool) -> Self {
        Self {
            is_recalled: !slot.is_open(),
            has_ended: slot.has_ended(),
            tests_its_node,
            closing: slot.closing,
            place: slot.place.clone(),
        }
    }

    fn grant(&self, id: &ClaimId, slot: &Slot) -> Grant {
        let tier = self.place.as_ref().map_or(Tier::Own, |place| match place.kind {
            Kind::Own => Tier::Own,
            Kind::Borrowed => Tier::Borrowed,
            Kind::Burst => Tier::Burst,
        });
        Grant {
            claim: id.to_string(),
            shape: slot.customer.shape.to_string(),
            node: slot.node.to_string(),
            recalled: self.is_recalled,
            ending: if let Phase::Ended(ending) = &slot.phase {
                Some(ending.clone())
            } else {
                None
            },
            closing: self.closing.map(|it| v1::Closing {
                vacate_unix_millis: it.vacate_at.as_millisecond(),
                close_unix_millis: it.close_at.as_millisecond(),
            }),
            tier: tier.into(),
            probe: self.tests_its_node,
            group: self.place.as_ref().map(|it| it.group.clone()).unwrap_or_default(),
            millicpus: slot.requests.get(CPU).unsigned_abs(),
        }
    }
}

impl Ledger {
    pub(super) fn fail_jobs(&mut self, customer: &Customer, detail: String) {
        if let Some(schedd) = self.schedds.get_mut(&customer.access_point) {
            schedd.failures.push(ShapeFailure { shape: customer.shape.to_string(), detail });
        }
    }

    pub(super) fn changed_grants(
        &mut self,
        obstacles: BTreeMap<Customer, Obstacle>,
    ) -> Vec<(AccessPointName, Grants)> {
        let mut messages = Vec::new();
        for (name, schedd) in &mut self.schedds {
            // A slot that is granted can get a job, and so must not be one that may never exist.
            let slots = self.slots.iter().filter(|(_, slot)| slot.phase != Phase::Ordered);
            let slots = slots.filter(|(_, slot)| slot.customer.access_point == *name);
            let slots = slots.map(|(id, slot)| {
                (
                    id,
                    slot,
                    Told::new(slot, slot.tests_its_node && self.set_aside.contains_key(&slot.node)),
                )
            });
            let obstacles = obstacles.iter().filter(|(customer, _)| customer.access_point == *name);
            let obstacles = obstacles.map(|(customer, it)| (customer.shape.clone(), it.clone()));
            let message = Grants {
                complete: !replace(&mut schedd.was_greeted, true),
                grants: schedd.changed_claims(slots),
                obstacles: schedd.changed_obstacles(obstacles.collect()),
                failures: take(&mut schedd.failures),
            };
            if message != Grants::default() {
                messages.push((name.clone(), message));
            }
        }
        messages
    }
}

impl Schedd {
    fn changed_claims<'a>(
        &mut self,
        slots: impl Iterator<Item = (&'a ClaimId, &'a Slot, Told)>,
    ) -> Vec<Grant> {
        let mut before = take(&mut self.told_claims);
        let mut grants = Vec::new();
        for (id, slot, told) in slots {
            if before.remove(id).as_ref() != Some(&told) {
                grants.push(told.grant(id, slot));
            }
            self.told_claims.insert(id.clone(), told);
        }
        let vanished = before.into_iter().filter(|(_, told)| !told.has_ended);
        grants.extend(vanished.map(|(id, _)| Grant {
            claim: id.to_string(),
            ending: Some(Ending { detail: "its slot was deleted".into(), ..Ending::default() }),
            ..Grant::default()
        }));
        grants
    }

    fn changed_obstacles(&mut self, current: BTreeMap<ShapeKey, Obstacle>) -> Vec<ShapeObstacle> {
        let before = replace(&mut self.told_obstacles, current);
        let current = &self.told_obstacles;
        let cleared = before.keys().filter(|shape| !current.contains_key(shape));
        let changed = current.keys().filter(|shape| before.get(shape) != current.get(shape));
        let message = |shape: &ShapeKey| ShapeObstacle {
            shape: shape.to_string(),
            obstacle: current.get(shape).cloned(),
        };
        cleared.chain(changed).map(message).collect()
    }
}
