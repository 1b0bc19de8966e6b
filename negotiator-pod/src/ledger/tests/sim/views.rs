//! What tests ask of a simulated pool.

use std::{fmt, time::Duration};

use kondor_protocol::v1::{Explanation, Obstacle, Share};

use super::{Batch, Sim};
use crate::ledger::{Ledger, facts::Customer};

impl Sim {
    pub fn is_up(&self) -> bool {
        self.negotiator.is_some()
    }

    pub fn ledger(&self) -> &Ledger {
        &self.negotiator.as_ref().unwrap().ledger
    }

    /// As a query does, so that usage is counted up to now.
    pub fn force_pass(&mut self) {
        self.negotiator.as_mut().unwrap().ledger.changed = true;
        self.settle();
    }

    pub fn time_to_alarm(&self) -> Option<Duration> {
        Some(self.negotiator.as_ref()?.alarm? - self.ledger().clock.now)
    }

    /// Each with its queue.
    pub fn batches(&self) -> impl Iterator<Item = (&str, &Batch)> {
        let schedds = self.schedds.iter();
        schedds.flat_map(|(queue, it)| it.batches.iter().map(move |it| (queue.as_str(), it)))
    }

    pub fn batch(&self, name: &str) -> &Batch {
        self.batches().find(|(_, batch)| batch.name == name).unwrap().1
    }

    pub fn customer(&self, name: &str) -> Customer {
        let (queue, batch) = self.batches().find(|(_, batch)| batch.name == name).unwrap();
        Customer { access_point: queue.into(), shape: batch.shape.key.as_str().into() }
    }

    pub fn running(&self, batch: &str) -> usize {
        self.batch(batch).running().count()
    }

    /// The nodes of its running jobs, sorted.
    pub fn places(&self, batch: &str) -> Vec<&str> {
        let mut nodes: Vec<_> = self.batch(batch).running().map(|it| it.node.as_str()).collect();
        nodes.sort_unstable();
        nodes
    }

    /// As its schedd has heard it.
    pub fn obstacle(&self, batch: &str) -> Option<&Obstacle> {
        let Customer { access_point, shape } = self.customer(batch);
        self.schedds[access_point.as_str()].link.as_ref()?.obstacles.get(shape.as_str())
    }

    pub fn reason(&self, batch: &str) -> String {
        self.obstacle(batch).map_or("none".into(), |it| format!("{}: {}", it.reason, it.message))
    }

    pub fn why(&self, batch: &str) -> Explanation {
        self.ledger().explain(&self.customer(batch)).unwrap()
    }

    /// `owner` is empty for the namespace's own.
    pub fn share(&self, namespace: &str, owner: &str) -> Share {
        let mut shares = self.ledger().share_list().shares.into_iter();
        shares.find(|it| it.namespace == namespace && it.owner == owner).unwrap()
    }

    /// What the negotiator counts as used of a limit.
    pub fn used(&self, limit: &str) -> u64 {
        self.ledger().summary().limits.iter().find(|it| it.name == limit).map_or(0, |it| it.used)
    }
}

impl fmt::Display for Sim {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "at {} s", self.now)?;
        for (_, Batch { name, idle, runs, shape, .. }) in self.batches() {
            let (key, places, reason) = (&shape.key, self.places(name), self.reason(name));
            let counts = format!("{idle} idle, {} started", runs.len());
            writeln!(formatter, "batch {name} of {key}: {counts}, on {places:?}; {reason}")?;
        }
        for pod in self.pods.values() {
            let (shape, node) = (&pod.order.customer.shape, &pod.order.node);
            let claim = self.claim(pod).map(|it| {
                let gap = it.grant.as_ref().and_then(|grant| grant.finish_by_unix_millis);
                format!("{:?}, retired: {}, gap: {gap:?}", it.usage(), it.is_retired)
            });
            let (since, claim) = (pod.ordered_at, claim.unwrap_or_default());
            writeln!(formatter, "slot of {shape} on {node} since {since} s: {claim}")?;
        }
        let Some(ledger) = self.negotiator.as_ref().map(|it| &it.ledger) else { return Ok(()) };
        for (_, it) in ledger.books.accounts.iter() {
            let (claimed, due, usage) = (it.holdings.claimed, it.due, it.usage);
            writeln!(formatter, "{} claims {claimed} of {due}, after {usage:.0}", it.name)?;
        }
        ledger.promises.values().try_for_each(|it| {
            let shape = &ledger.cohorts[it.cohort].customer.shape;
            let (node, horizon) = (it.host.map(|id| ledger.hosts[id].name.as_str()), it.horizon);
            writeln!(formatter, "promise to {shape} on {node:?}: {horizon:?}, turn: {}", it.is_turn)
        })
    }
}
