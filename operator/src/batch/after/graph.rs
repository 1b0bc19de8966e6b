//! One namespace's batches and their `after`. A change costs only what it reaches.

use std::{
    collections::{BTreeSet, HashMap, VecDeque},
    iter,
    sync::Arc,
};

use kondor_protocol::v1::Obstacle;

use super::trouble::{self, Trouble};

#[derive(Clone, Debug, PartialEq)]
pub enum Stage {
    /// With the batches that it waits for.
    Gated(Vec<String>),
    Underway,
    Complete,
    Failed,
}

#[derive(Default)]
pub struct Graph {
    stages: HashMap<String, Stage>,
    /// The gated batches that name each batch, whether or not that exists.
    waiters: HashMap<String, BTreeSet<String>>,
    /// Each cycle, by the member that closed it. Without those members' edges there is no cycle, so
    /// a trouble that is passed down from waiter to waiter can't keep itself alive.
    cycles: HashMap<String, Vec<String>>,
    troubles: HashMap<String, Arc<Trouble>>,
}

impl Graph {
    /// None takes the batch out. Returns those whose obstacle may differ now, or that are no longer
    /// awaited.
    pub fn set(&mut self, name: &str, stage: Option<Stage>) -> BTreeSet<String> {
        if self.stages.get(name) == stage.as_ref() {
            return BTreeSet::new();
        }
        let mut concerned: BTreeSet<_> = self.waiters_of(name).cloned().collect();
        let mut unsettled = concerned.clone();
        concerned.extend(self.relink(name, stage));
        unsettled.extend(self.review_cycles(name));
        concerned.extend(self.spread_troubles(unsettled));
        concerned
    }

    /// None if all of `after` are Complete.
    pub fn obstacle(&self, name: &str, after: &[String]) -> Option<Obstacle> {
        let is_open = |it: &&String| self.stages.get(*it) != Some(&Stage::Complete);
        let open: Vec<_> = after.iter().filter(is_open).collect();
        (!open.is_empty()).then(|| match self.troubles.get(name) {
            Some(trouble) => trouble.obstacle(),
            None => trouble::waiting_for(&open),
        })
    }

    pub fn is_awaited(&self, name: &str) -> bool {
        self.waiters.contains_key(name)
    }

    pub fn is_empty(&self) -> bool {
        self.stages.is_empty()
    }

    fn after(&self, name: &str) -> &[String] {
        match self.stages.get(name) {
            Some(Stage::Gated(after)) => after,
            _ => &[],
        }
    }

    fn waiters_of(&self, name: &str) -> impl Iterator<Item = &String> + use<'_> {
        self.waiters.get(name).into_iter().flatten()
    }

    /// Returns the batches that have lost their last waiter.
    fn relink(&mut self, name: &str, stage: Option<Stage>) -> Vec<String> {
        let mut released = self.after(name).to_vec();
        released.retain(|awaited| {
            let is_last =
                self.waiters.get_mut(awaited).is_some_and(|it| it.remove(name) && it.is_empty());
            is_last && self.waiters.remove(awaited).is_some()
        });
        if let Some(Stage::Gated(after)) = &stage {
            for awaited in after {
                self.waiters.entry(awaited.clone()).or_default().insert(name.to_owned());
            }
        }
        match stage {
            Some(stage) => self.stages.insert(name.to_owned(), stage),
            None => self.stages.remove(name),
        };
        released
    }

    /// Looks anew at a batch that has changed, and at the cycles that led through it. Returns the
    /// batches that it looked at.
    fn review_cycles(&mut self, changed: &str) -> BTreeSet<String> {
        let through = self.cycles.iter().filter(|it| it.1.iter().any(|member| member == changed));
        let suspects: BTreeSet<_> =
            through.map(|it| it.0.clone()).chain([changed.to_owned()]).collect();
        self.cycles.retain(|closer, _| !suspects.contains(closer));
        for suspect in &suspects {
            if let Some(cycle) = self.cycle_through(suspect) {
                self.cycles.insert(suspect.clone(), cycle);
            }
        }
        suspects
    }

    /// The shortest that is not yet broken at another member. It begins at its least name, so that it
    /// reads the same whichever member closed it.
    fn cycle_through(&self, start: &str) -> Option<Vec<String>> {
        if !self.is_awaited(start) {
            return None;
        }
        let mut reached_from = HashMap::new();
        let mut frontier = VecDeque::from([start]);
        while let Some(batch) = frontier.pop_front() {
            for awaited in self.after(batch).iter().map(String::as_str) {
                if awaited == start {
                    let way_back =
                        iter::successors(Some(batch), |it| reached_from.get(it).copied());
                    let mut cycle: Vec<_> = way_back.map(str::to_owned).collect();
                    cycle.reverse();
                    let least = cycle.iter().zip(0..).min()?.1;
                    cycle.rotate_left(least);
                    return Some(cycle);
                }
                if !self.cycles.contains_key(awaited) && !reached_from.contains_key(awaited) {
                    reached_from.insert(awaited, batch);
                    frontier.push_back(awaited);
                }
            }
        }
        None
    }

    /// Returns the batches whose trouble has changed.
    fn spread_troubles(&mut self, unsettled: BTreeSet<String>) -> Vec<String> {
        let mut changed = Vec::new();
        let mut wave = unsettled;
        while !wave.is_empty() {
            let mut next = BTreeSet::new();
            for name in wave {
                let trouble = self.trouble(&name);
                if self.troubles.get(&name) != trouble.as_ref() {
                    match trouble {
                        Some(trouble) => self.troubles.insert(name.clone(), trouble),
                        None => self.troubles.remove(&name),
                    };
                    next.extend(self.waiters_of(&name).cloned());
                    changed.push(name);
                }
            }
            wave = next;
        }
        changed
    }

    /// A batch's own trouble comes before one that it inherits.
    fn trouble(&self, name: &str) -> Option<Arc<Trouble>> {
        if let Some(cycle) = self.cycles.get(name) {
            return Some(Arc::new(Trouble::Cycle(cycle.clone())));
        }
        let own = |awaited: &String| match self.stages.get(awaited) {
            None => Some(Trouble::Missing { waiter: name.into(), awaited: awaited.clone() }),
            Some(Stage::Failed) => {
                Some(Trouble::Failed { waiter: name.into(), awaited: awaited.clone() })
            }
            Some(_) => None,
        };
        let after = self.after(name);
        let inherited = || after.iter().find_map(|it| self.troubles.get(it)).cloned();
        after.iter().find_map(own).map(Arc::new).or_else(inherited)
    }
}
