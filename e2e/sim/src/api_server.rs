//! Nodes, pods and Leases, the calls that change them, and watches that lag and break.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use kondor_negotiator::{
    ledger::{
        Deletion, Order, OrderFailure,
        facts::{Fact, NodeFacts, ObjectName, Phase, PodFacts, Role, SlotFacts},
    },
    resources::{PODS, Resources},
    slot_pod::GRACE,
};
use kondor_protocol::{ClaimId, NodeName};

use crate::{
    env::{Env, Millis, SECOND},
    network::Host,
};

#[derive(Clone, Copy, Debug, Hash)]
pub enum Kind {
    Node,
    Pod,
    Lease,
}

pub const KINDS: [Kind; 3] = [Kind::Node, Kind::Pod, Kind::Lease];

pub enum Call {
    Create(Box<Order>),
    Delete(Deletion),
}

#[derive(Clone, PartialEq)]
pub struct Pod {
    pub name: ObjectName,
    pub node: NodeName,
    pub requests: Resources,
    pub slot: SlotFacts,
}

/// The objects of one kind.
#[derive(Default)]
struct Shelf {
    latest: BTreeMap<String, Fact>,
    changes: Vec<(String, Fact)>,
}

#[derive(Default)]
pub struct ApiServer {
    pub pods: BTreeMap<ClaimId, Pod>,
    /// Those that their negotiator saw before it could have given their orders up.
    pub accounted_for: BTreeSet<ClaimId>,
    shelves: [Shelf; 3],
    /// Each is carried out at its time, even if its caller has died since.
    calls: Vec<(Millis, Call)>,
    /// What the negotiator has yet to hear of its calls.
    pub failures: Vec<(ClaimId, OrderFailure)>,
}

impl ApiServer {
    pub fn set_node(&mut self, name: &str, node: Option<NodeFacts>) {
        self.write(Kind::Node, name, Fact::Node(name.into(), node));
    }

    pub fn renew_lease(&mut self, holder: &str, unix_millis: i64) {
        let name = ObjectName { namespace: "kube-node-lease".into(), name: holder.into() };
        let renewed = jiff::Timestamp::from_millisecond(unix_millis).ok();
        self.write(Kind::Lease, holder, Fact::Lease(name, renewed));
    }

    pub fn edit_pod(&mut self, claim: &ClaimId, edit: impl FnOnce(&mut SlotFacts)) {
        let Some(mut pod) = self.pods.get(claim).cloned() else { return };
        edit(&mut pod.slot);
        if self.pods.get(claim) != Some(&pod) {
            self.put_pod(pod);
        }
    }

    /// A grace period can only be shortened.
    pub fn delete_pod(&mut self, claim: &ClaimId, grace: Duration) {
        let has_ended =
            self.pods.get(claim).is_some_and(|it| matches!(it.slot.phase, Phase::Ended(_)));
        if !grace.is_zero() && !has_ended {
            self.edit_pod(claim, |it| it.grace = Some(it.grace.map_or(grace, |it| it.min(grace))));
        } else if let Some(pod) = self.pods.remove(claim) {
            self.write(Kind::Pod, claim.as_str(), Fact::Pod(pod.name, None));
        }
    }

    pub fn call(&mut self, env: &mut Env, call: Call) {
        if !env.connects(Host::Negotiator, Host::ApiServer) || env.mishap(30) {
            return self.fail(&call);
        }
        if env.mishap(30) {
            env.note("fault: a call's answer is lost", ());
            self.fail(&call);
        }
        let wait = if env.mishap(20) { 20 * SECOND } else { SECOND };
        self.calls.push((env.after(0..wait), call));
    }

    pub fn step(&mut self, env: &mut Env) {
        if env.now.is_multiple_of(2 * SECOND) {
            self.renew_lease("control-plane", env.wall(0));
        }
        for (_, call) in Vec::from_iter(self.calls.extract_if(.., |(due, _)| *due <= env.now)) {
            match call {
                Call::Create(order) => {
                    env.note("a pod is made", (&order.claim, &order.node, &order.customer.shape));
                    self.put_pod(Pod::new(*order));
                }
                Call::Delete(Deletion { pod, grace }) => {
                    env.note("a pod is deleted", (&pod.name, grace));
                    self.delete_pod(&pod.name.into(), grace.unwrap_or(GRACE));
                }
            }
        }
    }

    fn fail(&mut self, call: &Call) {
        if let Call::Create(order) = call {
            let failure = OrderFailure::Refused("the API server did not answer".into());
            self.failures.push((order.claim.clone(), failure));
        }
    }

    fn put_pod(&mut self, pod: Pod) {
        let Pod { name, node, requests, slot } = pod.clone();
        let facts = PodFacts { node, requests, slot: Some(slot) };
        self.write(Kind::Pod, &pod.name.name, Fact::Pod(name, Some(facts)));
        self.pods.insert(pod.name.name.as_str().into(), pod);
    }

    fn write(&mut self, kind: Kind, name: &str, fact: Fact) {
        let shelf = &mut self.shelves[kind as usize];
        shelf.latest.insert(name.into(), fact.clone());
        shelf.changes.push((name.into(), fact));
    }
}

impl Pod {
    fn new(order: Order) -> Self {
        let Order { claim, customer, spec, node, node_uid, units, tolerations, .. } = order;
        let slot = SlotFacts {
            customer,
            owner: kondor_crds::DEFAULT_OWNER.into(),
            node_uid,
            units,
            tolerations,
            role: Role::Worker,
            image: None,
            key: None,
            phase: Phase::Preparing,
            has_succeeded: false,
            grace: None,
        };
        let name = ObjectName { namespace: spec.namespace.clone(), name: claim.to_string() };
        let requests = Resources::parse(&spec.job.requests()).unwrap_or_default().with(PODS, 1);
        Self { name, node, requests, slot }
    }
}

pub struct Watch {
    kind: Kind,
    /// `None` until it has listed.
    seen: Option<usize>,
    present: BTreeSet<String>,
    stalled_until: Millis,
}

impl Watch {
    pub fn new(kind: Kind) -> Self {
        Self { kind, seen: None, present: BTreeSet::new(), stalled_until: 0 }
    }

    pub fn stall(&mut self, until: Millis) {
        self.stalled_until = until;
    }

    /// It will list again, and so miss every state between.
    pub fn expire(&mut self) {
        self.seen = None;
    }

    pub fn poll(&mut self, env: &Env, api: &ApiServer) -> Vec<Fact> {
        if env.now < self.stalled_until || !env.connects(Host::Negotiator, Host::ApiServer) {
            return Vec::new();
        }
        let shelf = &api.shelves[self.kind as usize];
        let mut news = match self.seen.replace(shelf.changes.len()) {
            Some(seen) => shelf.changes[seen..].to_vec(),
            None => {
                let mut list = Vec::from_iter(shelf.latest.clone());
                list.sort_by_key(|(_, fact)| is_gone(fact));
                list
            }
        };
        news.retain(|(name, fact)| {
            if is_gone(fact) {
                return self.present.remove(name);
            }
            self.present.insert(name.clone());
            true
        });
        news.into_iter().map(|(_, fact)| fact).collect()
    }
}

fn is_gone(fact: &Fact) -> bool {
    matches!(fact, Fact::Node(_, None) | Fact::Pod(_, None))
}
