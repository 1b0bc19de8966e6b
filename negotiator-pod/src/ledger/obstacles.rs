//! Where each demand's slots could go, or else what to tell its user.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::NodeSelector;
use kondor_crds::{PoolSpec, SlotSpec};
use kondor_protocol::{NodeName, v1::Obstacle};

use super::{
    Ledger,
    demand::Demand,
    eligibility::Misfit,
    facts::{Customer, ObjectName, Phase, Trouble, TroubleKind},
    limits::check_capacities,
    machine::{Contact, Machines},
};

/// The reporting nodes that would take a demand's slot if they had room.
pub type Prospects = BTreeMap<Customer, Result<Vec<NodeName>, Obstacle>>;

impl Ledger {
    pub(super) fn prospects(&self, pool: &PoolSpec, machines: &Machines) -> Prospects {
        let capacities = self.limit_capacities(pool);
        let nodes =
            |demand| check_capacities(demand, &capacities).and(self.nodes_for(demand, machines));
        let demands = self.demands.iter();
        demands
            .filter(|(customer, _)| self.access_points.contains(&customer.access_point))
            .map(|(customer, demand)| (customer.clone(), nodes(demand)))
            .collect()
    }

    fn nodes_for(&self, demand: &Demand, machines: &Machines) -> Result<Vec<NodeName>, Obstacle> {
        let volumes = self.volume_affinities(&demand.spec)?;
        let mut misfits = BTreeMap::new();
        let mut fitting = Vec::new();
        for (name, machine) in machines {
            match self.misfit(demand, &volumes, name, machine) {
                Some(misfit) => *misfits.entry(misfit).or_default() += 1,
                None => fitting.push((name, machine)),
            }
        }
        let Some((example, _)) = fitting.first() else { return Err(no_matching_node(&misfits)) };
        if fitting.iter().all(|(_, machine)| machine.contact >= Contact::Silent) {
            let message = format!(
                "no startd is reporting from the nodes that fit the job, such as {example}; check \
                 those nodes and their startd pods"
            );
            return Err(obstacle("StartdUnreachable", message));
        }
        Ok(fitting.into_iter().filter(|it| it.1.is_present()).map(|it| it.0.clone()).collect())
    }

    pub(super) fn volume_affinities(
        &self,
        spec: &SlotSpec,
    ) -> Result<Vec<&NodeSelector>, Obstacle> {
        let mut affinities = Vec::new();
        for source in spec.job.volumes.iter().filter_map(|it| it.persistent_volume_claim.as_ref()) {
            let (namespace, name) = (spec.namespace.clone(), source.claim_name.clone());
            let Some(claim) = self.volume_claims.get(&ObjectName { namespace, name }) else {
                let message = format!("there is no PersistentVolumeClaim {}", source.claim_name);
                return Err(obstacle("VolumeNotFound", message));
            };
            affinities.extend(claim.bound_to.as_ref().and_then(|volume| self.volumes.get(volume)));
        }
        Ok(affinities)
    }

    /// Later sources replace earlier ones, as they are nearer to the present cause.
    pub(super) fn obstacles(&self, prospects: Prospects) -> BTreeMap<Customer, Obstacle> {
        let setbacks = self.demands.iter().filter_map(|(customer, demand)| {
            Some((customer.clone(), explain(&demand.setback.as_ref()?.trouble)))
        });
        let stuck = self.slots.values().filter_map(|slot| match &slot.phase {
            Phase::Stuck(trouble) if slot.is_open() && slot.unused_since.is_none() => {
                Some((slot.customer.clone(), explain(trouble)))
            }
            _ => None,
        });
        let homeless = prospects.into_iter().filter_map(|(key, nodes)| Some((key, nodes.err()?)));
        setbacks.chain(stuck).chain(homeless).collect()
    }
}

fn explain(Trouble { kind, message }: &Trouble) -> Obstacle {
    let (reason, lead) = match kind {
        TroubleKind::Refused => ("SlotRefused", "a slot's pod was refused: "),
        TroubleKind::Unschedulable | TroubleKind::NotProvisioned => {
            ("SlotUnschedulable", "a slot's pod is unschedulable: ")
        }
        TroubleKind::NotPrepared | TroubleKind::NotPulled | TroubleKind::NotStarted => {
            ("SlotNotStarting", "a slot's pod does not start: ")
        }
        TroubleKind::NotAttached => ("StartdUnreachable", ""),
    };
    obstacle(reason, format!("{lead}{message}"))
}

fn no_matching_node(misfits: &BTreeMap<Misfit, usize>) -> Obstacle {
    let counts: Vec<_> = misfits.iter().map(|(why, nodes)| format!("{nodes} {why}")).collect();
    let message = match misfits.values().sum() {
        0usize => "the Pool has no nodes; check its nodeGroups".to_owned(),
        nodes => format!("0 of {nodes} nodes can take the job: {}", counts.join(", ")),
    };
    obstacle("NoMatchingNode", message)
}

pub fn obstacle(reason: &str, message: String) -> Obstacle {
    Obstacle { reason: reason.to_owned(), message }
}
