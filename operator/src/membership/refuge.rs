//! Whether the cluster has a node to which the daemons can go.

use jiff::Timestamp;
use kondor_crds::{labels, tenure::Kind};
use kube::{
    ResourceExt,
    runtime::reflector::{ObjectRef, Store},
};

use super::{Claim, Host, claim::Pools};

/// Every node's reconciliation asks, so the answer is kept as a witness that is quick to check.
#[derive(Default)]
pub enum Refuge {
    #[default]
    Unknown,
    /// Until a node that has changed turns out to be one.
    Nowhere,
    At(ObjectRef<Host>),
}

impl Refuge {
    pub fn exists(&self) -> bool {
        matches!(self, Self::At(_))
    }

    pub fn update(
        &mut self,
        nodes: &Store<Host>,
        changed: Option<&Host>,
        is_refuge: impl Fn(&Host) -> bool,
    ) {
        let found = match self {
            Self::At(witness) if nodes.get(witness).is_some_and(|it| is_refuge(&it)) => return,
            Self::Nowhere if !changed.is_some_and(&is_refuge) => return,
            _ => nodes.find(is_refuge),
        };
        *self = found.map_or(Self::Nowhere, |it| Self::At(ObjectRef::from_obj(&*it)));
    }
}

pub fn is_refuge(node: &Host, pools: &Pools, now: Timestamp) -> bool {
    node.is_schedulable()
        && match Claim::on(node, pools, now) {
            None => true,
            Some(Claim::Held(_, tenure)) => tenure.kind == Kind::Own,
            Some(Claim::Frozen) => !node.labels().contains_key(labels::TRANSIENT),
        }
}
