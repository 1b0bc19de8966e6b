//! What may never be exceeded, worked out from the cluster and the queues and not from the ledger.

use kondor_crds::{OwnerShare, SlotSpec};
use kondor_protocol::v1::Use;

use super::{Sim, cluster::Pod};
use crate::{
    ledger::facts::Units,
    resources::{PODS, Resources},
};

#[derive(Clone, Debug, PartialEq)]
pub enum Bound {
    Limit(String),
    Queue(String),
    /// These two by namespace and owner.
    Jobs(String, String),
    Ceiling(String, Option<String>),
}

impl Sim {
    /// What a slot on this node takes of each bound.
    pub fn price(
        &self,
        queue: &str,
        spec: &SlotSpec,
        units: &Units,
        node: &str,
    ) -> Vec<(Bound, i64)> {
        let Some(has) = self.nodes.get(node).map(|node| &node.facts.allocatable) else {
            return Vec::new();
        };
        let requests = Resources::parse(&spec.job.requests()).unwrap();
        let parts = requests.amounts().filter(|(name, _)| *name != PODS);
        let parts = parts.map(|(name, amount)| amount * has.cpu() / has.get(name).max(amount));
        let charge = (parts.max().unwrap() / 100 * 100).max(requests.cpu());
        let namespace = || spec.namespace.clone();
        let owner = || spec.owner.clone().unwrap_or("default".into());
        let limits = units.iter().map(|(name, it)| (Bound::Limit(name.to_string()), (*it).into()));
        let caps = [
            (Bound::Queue(queue.into()), 1),
            (Bound::Jobs(namespace(), owner()), 1),
            (Bound::Ceiling(namespace(), None), charge),
            (Bound::Ceiling(namespace(), Some(owner())), charge),
        ];
        limits.chain(caps).collect()
    }

    fn price_of(&self, Pod { order, .. }: &Pod) -> Vec<(Bound, i64)> {
        let queue = order.customer.access_point.as_str();
        self.price(queue, &order.spec, &order.units, order.node.as_str())
    }

    pub fn capacity(&self, bound: &Bound) -> Option<i64> {
        let shares = &self.pool.spec.fair_share;
        let namespace = |name: &str| shares.namespaces.iter().find(|it| it.name == name);
        let owner = |within: &str, name: &str| -> Option<&OwnerShare> {
            namespace(within)?.owners.iter().find(|it| it.name == name)
        };
        let ceiling = match bound {
            Bound::Limit(name) => return self.pool.spec.capacity_of(name).map(i64::from),
            Bound::Queue(name) => return self.schedds[name].max_jobs_running.map(i64::from),
            Bound::Jobs(within, name) => {
                let own = owner(within, name).and_then(|it| it.max_jobs_running);
                return own.or(shares.max_jobs_running_per_owner).map(i64::from);
            }
            Bound::Ceiling(name, None) => namespace(name)?.terms.ceiling?,
            Bound::Ceiling(within, Some(name)) => owner(within, name)?.terms.ceiling?,
        };
        let present = self.nodes.values().filter(|node| !node.facts.cordoned);
        Some(ceiling.millicores(present.map(|node| node.facts.allocatable.cpu()).sum()))
    }

    /// The slots that run a job, or could yet get one.
    pub fn live_pods(&self) -> impl Iterator<Item = &Pod> {
        let is_released = |pod| self.claim(pod).is_some_and(|it| it.usage() == Use::Released);
        self.pods.values().filter(move |pod| self.has_kubelet(pod) && !is_released(*pod))
    }

    pub fn held<'a>(&self, bound: &Bound, pods: impl Iterator<Item = &'a Pod>) -> i64 {
        pods.flat_map(|pod| self.price_of(pod)).filter(|it| it.0 == *bound).map(|it| it.1).sum()
    }

    /// What is left of a node by its tenant, and by those of these pods that are on it.
    pub fn room<'a>(&self, name: &str, pods: impl Iterator<Item = &'a Pod>) -> Resources {
        let node = &self.nodes[name];
        let pods = pods.filter(|pod| pod.order.node_uid == node.facts.uid);
        let mut room = node.facts.allocatable.clone();
        pods.map(|pod| &pod.requests).chain(&node.tenant).for_each(|taken| room -= taken);
        room
    }

    /// Bounds can be lowered under what is held, so it is each new order that has to fit.
    pub(super) fn check_order(&self, new: &Pod) {
        let (node, now) = (new.order.node.as_str(), self.now);
        let pods = self.pods.values().filter(|pod| self.has_kubelet(pod));
        let room = self.room(node, pods);
        assert!(room.covers(&new.requests), "at {now} s, node {node} is oversubscribed");
        for (bound, amount) in self.price_of(new) {
            let Some(capacity) = self.capacity(&bound) else { continue };
            let held = self.held(&bound, self.live_pods()) + amount;
            assert!(held <= capacity, "at {now} s, slots hold {held} of {capacity} of {bound:?}");
        }
    }
}
