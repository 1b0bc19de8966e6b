//! Nodes, the Pools that have them, and the annotations by which they are lent and reclaimed.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use kondor_crds::{Pool, labels, tenure::Tenure};
use kube::ResourceExt;
use serde::Deserialize;

use crate::error::Objection;

#[derive(Clone, Deserialize)]
pub struct Node {
    pub metadata: NodeMeta,
}

#[derive(Clone, Deserialize)]
pub struct NodeMeta {
    pub name: String,
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    #[serde(default)]
    pub annotations: BTreeMap<String, String>,
}

impl Node {
    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    /// The Pool whose label it has. It keeps the label for as long as it has slots.
    pub fn member_of(&self) -> Option<&str> {
        self.metadata.labels.get(labels::POOL).map(String::as_str)
    }

    pub fn tenure<'a>(&self, pool: &'a Pool, now: Timestamp) -> Option<Tenure<'a>> {
        pool.tenure(&self.metadata.labels, &self.metadata.annotations, now)
    }

    pub fn after(&self, change: &Change) -> Self {
        let mut node = self.clone();
        change.apply(&mut node.metadata.annotations);
        node
    }
}

/// Sets or removes one annotation.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub key: String,
    pub value: Option<String>,
}

impl Change {
    pub fn set(key: &str, value: serde_json::Value) -> Self {
        Self { key: key.into(), value: Some(value.to_string()) }
    }

    pub fn remove(key: &str) -> Self {
        Self { key: key.into(), value: None }
    }

    pub fn apply(&self, annotations: &mut BTreeMap<String, String>) {
        match &self.value {
            Some(value) => annotations.insert(self.key.clone(), value.clone()),
            None => annotations.remove(&self.key),
        };
    }
}

pub fn group_reclaim_key(group: &str) -> String {
    format!("{}{group}", labels::GROUP_RECLAIM_PREFIX)
}

/// The `at` for a new loan or reclaim. The latest one wins, so it must follow those that there are,
/// even if they were written by a clock that is ahead of ours.
pub fn stamp<'a>(
    now: Timestamp,
    pool: &Pool,
    group: &str,
    nodes: impl IntoIterator<Item = &'a Node>,
) -> Timestamp {
    #[derive(Deserialize)]
    struct Stamped {
        at: Timestamp,
    }
    let of_node = |node: &'a Node| {
        [labels::LOAN, labels::RECLAIM].map(|key| node.metadata.annotations.get(key).cloned())
    };
    let of_group = pool.annotations().get(&group_reclaim_key(group)).cloned();
    let texts = nodes.into_iter().flat_map(of_node).chain([of_group]).flatten();
    let earlier = texts.filter_map(|text| serde_json::from_str::<Stamped>(&text).ok());
    earlier.map(|it| just_after(it.at)).fold(now, Timestamp::max)
}

pub fn just_after(time: Timestamp) -> Timestamp {
    time.checked_add(SignedDuration::from_millis(1)).unwrap_or(time)
}

/// Oldest first, since a node belongs to the oldest Pool that would have it.
pub struct Pools(Vec<Pool>);

impl Pools {
    pub fn new(mut pools: Vec<Pool>) -> Self {
        pools.retain(|pool| pool.metadata.deletion_timestamp.is_none());
        pools.sort_by_key(|pool| (pool.creation_timestamp(), pool.name_any()));
        Self(pools)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Pool> {
        self.0.iter()
    }

    pub fn named(&self, name: &str) -> Result<&Pool, Objection> {
        let pool = self.iter().find(|pool| pool.name_any() == name);
        pool.ok_or_else(|| Objection::NoSuchPool(name.into()))
    }

    /// The one that is named, or else all.
    pub fn narrowed(&self, name: Option<&str>) -> Result<Vec<&Pool>, Objection> {
        name.map_or_else(|| Ok(self.iter().collect()), |name| Ok(vec![self.named(name)?]))
    }

    pub fn holder(&self, node: &Node, now: Timestamp) -> Option<(&Pool, Tenure<'_>)> {
        self.iter().find_map(|pool| Some((pool, node.tenure(pool, now)?)))
    }
}
