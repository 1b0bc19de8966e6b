//! What each schedd is told: everything when it connects, and then what changed.

use std::{
    collections::BTreeMap,
    mem::{replace, take},
};

use kondor_protocol::{
    AccessPointName, ClaimId, ShapeKey,
    v1::{Ending, Grant, Grants, Obstacle, ShapeFailure, ShapeObstacle},
};

use super::{
    Ledger,
    facts::{Customer, Phase},
    slot::Slot,
};

#[derive(Default)]
pub struct Schedd {
    was_greeted: bool,
    told_claims: BTreeMap<ClaimId, Told>,
    told_obstacles: BTreeMap<ShapeKey, Obstacle>,
    failures: Vec<ShapeFailure>,
}

#[derive(Clone, Copy, PartialEq)]
enum Told {
    Open,
    Recalled,
    Ended,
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
        slots: impl Iterator<Item = (&'a ClaimId, &'a Slot)>,
    ) -> Vec<Grant> {
        let mut before = take(&mut self.told_claims);
        let mut grants = Vec::new();
        for (id, slot) in slots {
            let (told, ending) = match &slot.phase {
                Phase::Ended(ending) => (Told::Ended, Some(ending)),
                _ if slot.is_open() => (Told::Open, None),
                _ => (Told::Recalled, None),
            };
            self.told_claims.insert(id.clone(), told);
            if before.remove(id) != Some(told) {
                grants.push(Grant {
                    claim: id.to_string(),
                    shape: slot.customer.shape.to_string(),
                    node: slot.node.to_string(),
                    recalled: told != Told::Open,
                    ending: ending.cloned(),
                });
            }
        }
        let vanished = before.into_iter().filter(|(_, told)| *told != Told::Ended);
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
