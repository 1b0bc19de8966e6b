//! Which Pool a node is for.

use std::sync::Arc;

use jiff::Timestamp;
use kondor_crds::{Pool, tenure::Tenure};
use kube::{Resource, ResourceExt, core::DeserializeGuard};

use super::Host;

pub type Pools = [Arc<DeserializeGuard<Pool>>];

pub enum Claim<'a> {
    Held(&'a Pool, Tenure<'a>),
    /// A Pool that can't be read keeps the members that it has, as they are.
    Frozen,
}

impl<'a> Claim<'a> {
    /// That of the oldest Pool that selects the node or was lent it, even while it is closed.
    pub fn on(node: &Host, pools: &'a Pools, now: Timestamp) -> Option<Self> {
        let claims = live(pools).filter_map(|guard| {
            let meta = guard.meta();
            let claim = match &guard.0 {
                Ok(pool) => Self::Held(pool, pool.tenure(node.labels(), node.annotations(), now)?),
                Err(_) if node.pool() == meta.name.as_deref() => Self::Frozen,
                Err(_) => return None,
            };
            Some(((&meta.creation_timestamp, &meta.name), claim))
        });
        claims.min_by_key(|(age, _)| *age).map(|(_, claim)| claim)
    }

    pub fn next_change(&self) -> Option<Timestamp> {
        match self {
            Self::Held(_, tenure) => tenure.next_change,
            Self::Frozen => None,
        }
    }
}

pub fn live(pools: &Pools) -> impl Iterator<Item = &DeserializeGuard<Pool>> {
    pools.iter().map(|it| &**it).filter(|it| it.meta().deletion_timestamp.is_none())
}
