//! For one batch, what each node has failed since it last succeeded. It is kept in memory only.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem::take,
    ops::Range,
};

use kondor_protocol::{NodeName, v1::JobState};

use super::{
    failed_jobs::FailedJobs,
    odds::{self, Tally},
};
use crate::queue::{
    records::{Attempt, UnixMillis},
    standing::Standing,
};

const MAX_REMEMBERED_JOBS: usize = 100_000;
const SHORTEST_SUSPECT: u32 = 3;
/// A node that has failed this many, of a batch that only it has tried, waits for a second opinion.
const LONGEST_UNWITNESSED: u32 = 5;

#[derive(Default)]
pub struct Streaks {
    /// Attempts of earlier generations ran something else.
    first_generation: i64,
    /// Every node that has started a job.
    nodes: BTreeMap<NodeName, Tally>,
    /// The sum of the nodes' testimony.
    testimony: Tally,
    open: BTreeMap<NodeName, Streak>,
    /// The jobs in all open streaks.
    remembered: usize,
    /// The jobs that were put back to see if they fail elsewhere too, each with its suspect.
    trials: BTreeMap<u32, NodeName>,
    /// Those that did. They say nothing about a node.
    bad_jobs: BTreeSet<u32>,
    failed_jobs: FailedJobs,
}

#[derive(Default)]
struct Streak {
    /// In jobs, not attempts: one bad job that is retried makes no streak.
    length: u32,
    attempts: u64,
    /// When its first attempt started.
    began: UnixMillis,
    /// The failures that each job would get back.
    jobs: BTreeMap<u32, u32>,
    last_failure: String,
    /// The other nodes' testimony when it began.
    others_before: Tally,
    /// It is not judged until the other nodes have more successes than this.
    successes_seen: u64,
    stage: Stage,
}

impl Streak {
    fn is_suspect(&self, others: Tally) -> bool {
        self.length >= SHORTEST_SUSPECT
            && odds::is_unlikely(self.length, self.others_before, others)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Untried,
    OnTrial(u32),
    /// One of its jobs has succeeded elsewhere.
    Proven,
}

pub struct Refund {
    pub index: u32,
    pub failures: u32,
    /// Set if the job had run out of retries.
    pub failed_as: Option<Standing>,
}

pub enum Finding {
    Trial(Box<Refund>),
    BlackHole { jobs: u32, last_failure: String },
}

impl Streaks {
    pub fn new(first_generation: i64, first_failure: &str) -> Self {
        let mut streaks = Self { first_generation, ..Self::default() };
        streaks.set_first_failure(first_failure);
        streaks
    }

    pub fn set_first_failure(&mut self, text: &str) {
        self.failed_jobs.set_first(text);
    }

    pub fn started(&mut self, node: &NodeName) {
        if !self.nodes.contains_key(node) {
            self.nodes.insert(node.clone(), Tally::default());
        }
    }

    pub fn succeeded(&mut self, attempt: &Attempt) {
        if attempt.generation < self.first_generation {
            return;
        }
        self.tally(&attempt.node, |it| it.succeeded += 1);
        if !self.is_from_better_days(attempt) {
            self.dismiss(&attempt.node);
        }
        if attempt.id.number > 1 {
            self.trials.remove(&attempt.id.index);
            for streak in self.open.values_mut() {
                if streak.jobs.remove(&attempt.id.index).is_some() {
                    self.remembered -= 1;
                    streak.stage = Stage::Proven;
                }
            }
        }
    }

    /// A job that started before its node broke may still finish. That clears no suspect streak.
    fn is_from_better_days(&self, attempt: &Attempt) -> bool {
        self.open.get(&attempt.node).is_some_and(|streak| {
            attempt.started <= streak.began
                && !streak.jobs.contains_key(&attempt.id.index)
                && streak.is_suspect(self.others(&attempt.node))
        })
    }

    /// `job` is as the failure has left it.
    pub fn failed(&mut self, attempt: &Attempt, job: &Standing, failure: String) {
        let index = attempt.id.index;
        if job.state == JobState::Failed {
            self.failed_jobs.add(index, job);
        }
        self.trial_failed(index, &attempt.node);
        let counts = attempt.generation >= self.first_generation;
        if counts {
            self.tally(&attempt.node, |it| it.failed += 1);
        }
        if !(counts && !self.bad_jobs.contains(&index) && self.lengthen(attempt, failure)) {
            self.release(index);
        }
    }

    /// The job stays failed, and still counts towards the length of its streaks.
    pub fn make_final(&mut self, index: u32) {
        for streak in self.open.values_mut() {
            self.remembered -= usize::from(streak.jobs.remove(&index).is_some());
        }
        self.failed_jobs.make_final(index);
    }

    /// Someone has stepped in, so these jobs are neither tried again nor given back.
    pub fn withdraw(&mut self, jobs: &Range<u32>) {
        self.trials.extract_if(jobs.clone(), |_, _| true).for_each(drop);
        self.open.retain(|_, streak| {
            let before = streak.jobs.len();
            for (index, _) in streak.jobs.extract_if(jobs.clone(), |_, _| true) {
                self.remembered -= 1;
                self.failed_jobs.make_final(index);
            }
            if matches!(streak.stage, Stage::OnTrial(index) if jobs.contains(&index)) {
                streak.stage = Stage::Untried;
            }
            before == 0 || !streak.jobs.is_empty()
        });
    }

    fn trial_failed(&mut self, index: u32, node: &NodeName) {
        let Some(suspect) = self.trials.remove(&index) else { return };
        let successes = self.others(&suspect).succeeded;
        let streak = self.open.get_mut(&suspect);
        let Some(streak) = streak.filter(|it| it.stage == Stage::OnTrial(index)) else { return };
        if suspect == *node {
            // No other node was to be had. The next success shows that one is.
            streak.stage = Stage::Untried;
            streak.successes_seen = successes;
        } else {
            self.bad_jobs.insert(index);
            self.dismiss(&suspect);
        }
    }

    /// Says whether the job is remembered.
    fn lengthen(&mut self, attempt: &Attempt, failure: String) -> bool {
        let (others_before, began) = (self.others(&attempt.node), attempt.started);
        let successes_seen = others_before.succeeded;
        let has_room = !self.is_full();
        let new = || Streak { began, others_before, successes_seen, ..Streak::default() };
        let streak = self.open.entry(attempt.node.clone()).or_insert_with(new);
        streak.attempts += 1;
        streak.last_failure = failure;
        if let Some(failures) = streak.jobs.get_mut(&attempt.id.index) {
            *failures += 1;
            return true;
        }
        streak.length = streak.length.saturating_add(1);
        if has_room {
            streak.jobs.insert(attempt.id.index, 1);
            self.remembered += 1;
        }
        has_room
    }

    fn tally(&mut self, node: &NodeName, change: impl FnOnce(&mut Tally)) {
        let own = self.nodes.entry(node.clone()).or_default();
        let others = self.testimony.minus(own.testimony());
        change(own);
        self.testimony = others.plus(own.testimony());
    }

    fn others(&self, node: &NodeName) -> Tally {
        self.testimony.minus(self.nodes.get(node).copied().unwrap_or_default().testimony())
    }

    fn close(&mut self, node: &NodeName) -> Option<Streak> {
        let streak = self.open.remove(node)?;
        self.remembered -= streak.jobs.len();
        self.trials.retain(|_, suspect| suspect != node);
        Some(streak)
    }

    /// The streak's failures were the jobs' own.
    fn dismiss(&mut self, node: &NodeName) {
        let Some(streak) = self.close(node) else { return };
        streak.jobs.into_keys().for_each(|index| self.release(index));
    }

    /// A job's failure is final once no streak holds it.
    fn release(&mut self, index: u32) {
        let Some(starts) = self.failed_jobs.starts(index) else { return };
        if starts == 1 || !self.open.values().any(|it| it.jobs.contains_key(&index)) {
            self.failed_jobs.make_final(index);
        }
    }

    /// The streak's failures were the node's.
    pub fn convict(&mut self, node: &NodeName) -> Vec<Refund> {
        let Some(streak) = self.close(node) else { return Vec::new() };
        self.tally(node, |it| it.failed = it.failed.saturating_sub(streak.attempts));
        let (owed, repaid): (Vec<_>, Vec<_>) = streak.jobs.into_iter().partition(|it| it.1 > 0);
        repaid.into_iter().for_each(|(index, _)| self.release(index));
        owed.into_iter().map(|(index, failures)| self.refund(index, failures)).collect()
    }

    fn refund(&mut self, index: u32, failures: u32) -> Refund {
        Refund { index, failures, failed_as: self.failed_jobs.revoke(index) }
    }

    /// The nodes whose streaks are too long to be chance, and wait for no trial.
    pub fn suspects(&self) -> Vec<NodeName> {
        let is_due = |(node, streak): &(&NodeName, &Streak)| {
            // This runs for every result, so most streaks are ruled out before any look-up.
            if streak.length < SHORTEST_SUSPECT || streak.successes_seen == self.testimony.succeeded
            {
                return false;
            }
            let others = self.others(node);
            streak.successes_seen < others.succeeded
                && !matches!(streak.stage, Stage::OnTrial(_))
                && streak.is_suspect(others)
        };
        self.open.iter().filter(is_due).map(|(node, _)| node.clone()).collect()
    }

    /// Takes the next step against a suspect. There is none while all of its jobs are running again.
    pub fn examine(&mut self, node: &NodeName, could_run: impl Fn(u32) -> bool) -> Option<Finding> {
        let streak = self.open.get_mut(node)?;
        if streak.stage == Stage::Proven {
            let (jobs, last_failure) = (streak.length, streak.last_failure.clone());
            return Some(Finding::BlackHole { jobs, last_failure });
        }
        let (&index, failures) = streak.jobs.iter_mut().find(|(index, _)| {
            (self.failed_jobs.starts(**index).is_some() || could_run(**index))
                && !self.trials.contains_key(index)
                && !self.bad_jobs.contains(index)
        })?;
        let failures = take(failures);
        streak.stage = Stage::OnTrial(index);
        self.trials.insert(index, node.clone());
        Some(Finding::Trial(Box::new(self.refund(index, failures))))
    }

    pub fn first_failure(&self) -> &str {
        self.failed_jobs.first()
    }

    pub fn trials(&self) -> impl Iterator<Item = u32> {
        self.trials.keys().copied()
    }

    pub fn is_trial(&self, index: u32) -> bool {
        self.trials.contains_key(&index)
    }

    pub fn has_streak(&self, node: &NodeName) -> bool {
        self.open.contains_key(node)
    }

    /// Further failures could not be given back.
    pub fn is_full(&self) -> bool {
        self.remembered >= MAX_REMEMBERED_JOBS
    }

    /// The only node to have tried the batch, if it keeps failing.
    pub fn unwitnessed(&self) -> Option<&NodeName> {
        let (node, streak) = self.open.first_key_value()?;
        (self.nodes.len() == 1 && streak.length >= LONGEST_UNWITNESSED).then_some(node)
    }
}
