//! `--wait`. No slots is not enough: a negotiator that has not seen the reclaim may yet make some.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use jiff::Timestamp;
use kondor_crds::{queue::Machine, tenure::State};
use tokio::time::sleep;

use crate::{
    cluster::Cluster,
    error::{Error, Objection},
    nodes::Node,
    output::{note, say},
};

const PAUSE: Duration = Duration::from_millis(500);
/// The states of a machine whose negotiator knows that it takes no more jobs.
const LEAVING: [&str; 4] = ["Retiring", "Vacating", "Reclaimed", "Closed"];
/// These are shown in place of `Retiring`, and take no jobs either.
const OUT_OF_USE: [&str; 3] = ["Withdrawn", "Silent", "Lost"];

/// Takes pairs of a Pool and a node.
pub async fn until_empty(
    cluster: &Cluster,
    nodes: impl Iterator<Item = (String, String)>,
) -> Result<(), Error> {
    let mut by_pool: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (pool, node) in nodes {
        by_pool.entry(pool).or_default().insert(node);
    }
    for (pool, nodes) in by_pool {
        Waiter { cluster, pool, nodes }.run().await?;
    }
    say("No slot is left.");
    Ok(())
}

struct Waiter<'a> {
    cluster: &'a Cluster,
    pool: String,
    /// Those that may still have slots.
    nodes: BTreeSet<String>,
}

impl Waiter<'_> {
    async fn run(mut self) -> Result<(), Error> {
        let mut told = String::new();
        loop {
            let obstacle = match self.look().await {
                Ok(_) if self.nodes.is_empty() => return Ok(()),
                Ok(0) => format!("the negotiator has yet to confirm {} node(s)", self.nodes.len()),
                Ok(slots) => format!("{slots} slot(s) on {} node(s)", self.nodes.len()),
                Err(error) if error.is_outage() => error.to_string(),
                Err(error) => return Err(error),
            };
            if told != obstacle {
                note(format_args!("Waiting: {obstacle}"));
                told = obstacle;
            }
            sleep(PAUSE).await;
        }
    }

    /// Drops the nodes that are empty for good, and counts the slots of the others.
    async fn look(&mut self) -> Result<u64, Error> {
        let list = self.cluster.machines(Some(&self.pool)).await?;
        let machines: BTreeMap<_, _> =
            list.items.iter().filter_map(|it| Some((it.metadata.name.as_ref()?, it))).collect();
        let (mut slots, mut unconfirmed) = (0, Vec::new());
        self.nodes.retain(|name| {
            let machine = machines.get(name).copied();
            slots += machine.map_or(0, |it| u64::from(it.slots));
            let leaving = machine.filter(|it| LEAVING.contains(&it.state.as_str()));
            if leaving.is_none() {
                unconfirmed.push((name.clone(), machine));
            }
            leaving.is_none_or(|it| it.slots > 0)
        });
        if unconfirmed.is_empty() {
            return Ok(slots);
        }

        let pools = self.cluster.pools().await?;
        let pool = pools.named(&self.pool).ok();
        for (name, machine) in unconfirmed {
            let node = self.cluster.node(&name).await?;
            let tenure = node.as_ref().and_then(|it| it.tenure(pool?, Timestamp::now()));
            match tenure.map(|it| it.state) {
                Some(State::Open) => return Err(Objection::Reopened(name).into()),
                state if self.is_empty_anyway(node.as_ref(), state, machine) => {
                    self.nodes.remove(&name);
                }
                _ => {}
            }
        }
        Ok(slots)
    }

    fn is_empty_anyway(
        &self,
        node: Option<&Node>,
        state: Option<State>,
        machine: Option<&Machine>,
    ) -> bool {
        match machine {
            Some(it) => {
                let is_out_of_use = OUT_OF_USE.contains(&it.state.as_str());
                it.slots == 0 && is_out_of_use && state == Some(State::Retiring)
            }
            // It may have left the Pool with slots on it, or the negotiator may have just started.
            None => node.is_none_or(|it| it.member_of() != Some(&self.pool)),
        }
    }
}
