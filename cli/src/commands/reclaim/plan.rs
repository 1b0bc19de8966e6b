//! What to write. Only the latest reclaim counts, so each change is first tried on a copy, and is
//! made only if it brings a close nearer.

use std::cmp::Ordering;

use jiff::Timestamp;
use kondor_crds::{
    NodeGroup, Pool, labels,
    tenure::{LENT_GROUP, Reclaim, ReclaimMode, State, Tenure},
};
use kube::ResourceExt;
use serde_json::json;

use super::words::outcome;
use crate::{
    error::Objection,
    nodes::{Change, Node, Pools, group_reclaim_key, just_after, stamp},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Wish {
    Reclaim(ReclaimMode),
    Cancel,
}

pub struct Plan<'a> {
    pub nodes: Vec<NodeStep>,
    pub group: Option<GroupStep<'a>>,
}

pub struct NodeStep {
    pub node: String,
    /// Whose slots it may have.
    pub pool: Option<String>,
    pub change: Option<Change>,
    pub outcome: String,
}

pub struct GroupStep<'a> {
    pub pool: &'a Pool,
    pub change: Option<Change>,
    pub outcome: String,
}

impl<'a> Plan<'a> {
    pub fn for_nodes(
        nodes: &[Node],
        pools: &Pools,
        asked: Option<&str>,
        wish: Wish,
        now: Timestamp,
    ) -> Result<Self, Objection> {
        pools.narrowed(asked)?;
        let step = |node: &Node| {
            let pool = pools.holder(node, now).map(|(pool, _)| pool);
            if let Some(name) = pool.map(Pool::name_any)
                && asked.is_some_and(|asked| asked != name)
            {
                return Err(Objection::OtherPool { node: node.name().into(), pool: name });
            }
            let change = match (wish, pool) {
                (Wish::Cancel, _) => (node.metadata.annotations.contains_key(labels::RECLAIM))
                    .then(|| Change::remove(labels::RECLAIM)),
                (Wish::Reclaim(mode), Some(pool)) => reclaim_node(node, pool, mode, now)?,
                (Wish::Reclaim(_), None) => None,
            };
            Ok(NodeStep::new(node, change, pool.zip(pool), now))
        };
        Ok(Self { nodes: nodes.iter().map(step).collect::<Result<_, _>>()?, group: None })
    }

    pub fn for_group(
        name: &str,
        all_nodes: &[Node],
        pools: &'a Pools,
        asked: Option<&str>,
        wish: Wish,
        now: Timestamp,
    ) -> Result<Self, Objection> {
        let pool = pool_of(name, pools.narrowed(asked)?, wish)?;
        let is_in_group = |node: &&Node| {
            let holder = pools.holder(node, now);
            holder.is_some_and(|(it, tenure)| {
                it.metadata.name == pool.metadata.name && tenure.group_name() == name
            })
        };
        let group =
            Group { name, pool, nodes: all_nodes.iter().filter(is_in_group).collect(), now };
        let key = group_reclaim_key(name);
        let (change, node_changes) = match wish {
            Wish::Reclaim(mode) => group.reclaim(mode)?,
            Wish::Cancel => {
                let change = pool.annotations().contains_key(&key).then(|| Change::remove(&key));
                (change, vec![None; group.nodes.len()])
            }
        };

        let changed = change.as_ref().map_or_else(|| pool.clone(), |it| pool_after(pool, it));
        let nodes = group.nodes.iter().zip(node_changes);
        let nodes = nodes.map(|(node, it)| NodeStep::new(node, it, Some((pool, &changed)), now));
        let title = format!("The group {name} of the Pool {}", pool.name_any());
        let later = |time| Some(changed.group_tenure(declared(&changed, name)?, time));
        let outcome = match (group.tenure(pool), group.tenure(&changed)) {
            (Some(before), Some(after)) => outcome(&title, &before, &after, later),
            _ => format!("{title} has {} node(s).", group.nodes.len()),
        };
        Ok(Self { nodes: nodes.collect(), group: Some(GroupStep { pool, change, outcome }) })
    }
}

impl NodeStep {
    /// `pool` is the node's Pool before and after the plan.
    fn new(
        node: &Node,
        change: Option<Change>,
        pool: Option<(&Pool, &Pool)>,
        now: Timestamp,
    ) -> Self {
        let changed = change.as_ref().map_or_else(|| node.clone(), |it| node.after(it));
        let tenures = pool
            .and_then(|(before, after)| node.tenure(before, now).zip(changed.tenure(after, now)));
        let outcome = match tenures {
            Some((before, after)) => {
                outcome(node.name(), &before, &after, |time| changed.tenure(pool?.1, time))
            }
            None => format!("{} is in no Pool.", node.name()),
        };
        let pool = node.member_of().map(Into::into).or_else(|| Some(pool?.0.name_any()));
        Self { node: node.name().into(), pool, change, outcome }
    }
}

fn reclaim_node(
    node: &Node,
    pool: &Pool,
    mode: ReclaimMode,
    now: Timestamp,
) -> Result<Option<Change>, Objection> {
    let Some(before) = node.tenure(pool, now) else { return Ok(None) };
    let at = stamp(now, pool, before.group_name(), [node]);
    let until = end_of_node_stay(node, pool, now);
    let change = Change::set(labels::RECLAIM, json!(Reclaim { at, mode, until }));
    match shift(Some(&before), node.after(&change).tenure(pool, now).as_ref()) {
        Ordering::Less => Ok(Some(change)),
        Ordering::Greater if before.state == State::Open => Err(postponement(node, &before)),
        _ => Ok(None),
    }
}

struct Group<'a> {
    name: &'a str,
    pool: &'a Pool,
    nodes: Vec<&'a Node>,
    now: Timestamp,
}

impl Group<'_> {
    fn tenure<'a>(&self, pool: &'a Pool) -> Option<Tenure<'a>> {
        Some(pool.group_tenure(declared(pool, self.name)?, self.now))
    }

    /// The change to the Pool, and to each node.
    fn reclaim(
        &self,
        mode: ReclaimMode,
    ) -> Result<(Option<Change>, Vec<Option<Change>>), Objection> {
        let Self { name, pool, ref nodes, now } = *self;
        let at = stamp(now, pool, name, nodes.iter().copied());
        let until = end_of_stay(self.tenure(&unreclaimed(pool)), now);
        let change = Change::set(&group_reclaim_key(name), json!(Reclaim { at, mode, until }));
        let changed = pool_after(pool, &change);
        let of_node = |node: &Node| {
            shift(node.tenure(pool, now).as_ref(), node.tenure(&changed, now).as_ref())
        };
        let of_group = shift(self.tenure(pool).as_ref(), self.tenure(&changed).as_ref());

        let helps = of_group.is_lt() || nodes.iter().any(|node| of_node(node).is_lt());
        if of_group.is_gt() || !helps {
            // The earlier reclaim stands. Nodes that were lent since then need their own.
            let changes = nodes.iter().map(|node| reclaim_node(node, pool, mode, now));
            return Ok((None, changes.collect::<Result<_, _>>()?));
        }
        let keep_closed = |node: &&Node| match node.tenure(pool, now) {
            Some(before) if of_node(node).is_gt() => {
                if before.state.is_member() {
                    return Err(postponement(node, &before));
                }
                let until = end_of_node_stay(node, pool, now);
                let reclaim = Reclaim { at: just_after(at), mode: ReclaimMode::Now, until };
                Ok(Some(Change::set(labels::RECLAIM, json!(reclaim))))
            }
            _ => Ok(None),
        };
        Ok((Some(change), nodes.iter().map(keep_closed).collect::<Result<_, _>>()?))
    }
}

fn end_of_node_stay(node: &Node, pool: &Pool, now: Timestamp) -> Option<Timestamp> {
    end_of_stay(node.after(&Change::remove(labels::RECLAIM)).tenure(&unreclaimed(pool), now), now)
}

/// `None` for a permanent member, and `now` if no stay is open.
fn end_of_stay(tenure: Option<Tenure>, now: Timestamp) -> Option<Timestamp> {
    match tenure.filter(|it| it.state.is_member()) {
        Some(tenure) => tenure.closing.map(|it| it.close_at),
        None => Some(now),
    }
}

fn unreclaimed(pool: &Pool) -> Pool {
    let mut pool = pool.clone();
    pool.annotations_mut().retain(|key, _| !key.starts_with(labels::GROUP_RECLAIM_PREFIX));
    pool
}

/// `Less` if jobs are gone sooner, or if they are gone as soon and no more start.
fn shift(before: Option<&Tenure>, after: Option<&Tenure>) -> Ordering {
    let hold = |tenure: Option<&Tenure>| {
        let tenure = tenure.filter(|it| it.state.is_member())?;
        Some((close_of(tenure), tenure.state == State::Open))
    };
    hold(after).cmp(&hold(before))
}

fn close_of(tenure: &Tenure) -> Timestamp {
    tenure.closing.map_or(Timestamp::MAX, |it| it.close_at)
}

fn postponement(node: &Node, before: &Tenure) -> Objection {
    Objection::WouldPostpone { node: node.name().into(), close: close_of(before) }
}

fn pool_of<'a>(group: &str, mut pools: Vec<&'a Pool>, wish: Wish) -> Result<&'a Pool, Objection> {
    // A reclaim can outlive its group, and would hold again if the group came back.
    let is_left_over = |pool: &Pool| pool.annotations().contains_key(&group_reclaim_key(group));
    pools.retain(|pool| {
        group == LENT_GROUP
            || declared(pool, group).is_some()
            || (wish == Wish::Cancel && is_left_over(pool))
    });
    match pools[..] {
        [] => Err(Objection::NoSuchGroup(group.into())),
        [pool] => Ok(pool),
        _ => {
            let pools = pools.iter().map(|pool| pool.name_any()).collect();
            Err(Objection::SeveralPools { group: group.into(), pools })
        }
    }
}

fn declared<'a>(pool: &'a Pool, group: &str) -> Option<&'a NodeGroup> {
    pool.spec.node_groups.iter().find(|it| it.name == group)
}

fn pool_after(pool: &Pool, change: &Change) -> Pool {
    let mut pool = pool.clone();
    change.apply(pool.annotations_mut());
    pool
}
