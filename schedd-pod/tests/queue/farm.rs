//! Slots that run their jobs on a virtual clock, and a negotiator that collects verdicts.

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use kondor_protocol::v1::{to_slot::Message as Told, *};

use crate::rig::*;

/// The milliseconds that an attempt takes, and its exit code.
pub type Fate = (i64, i32);
pub const GOOD: Fate = (1000, 0);
pub const BAD: Fate = (10, 1);

pub struct Farm {
    pub rig: Rig,
    pub verdicts: Vec<Verdict>,
    slots: Vec<u64>,
    running: BTreeMap<u64, (i64, AttemptId, i32)>,
}

impl Farm {
    /// `slots` has each node's number of them.
    pub fn new(jobs: u32, max_retries: u32, slots: &[u64]) -> Self {
        Self::of(edited(batch(jobs), |it| it.max_retries = max_retries), slots)
    }

    pub fn of(batch: PutBatchRequest, slots: &[u64]) -> Self {
        let mut rig = Rig::new(batch);
        rig.reach_negotiator();
        let on_node = |(node, count)| (0..count).map(move |slot| node * SLOTS_PER_NODE + slot);
        let slots: Vec<_> = (0..).zip(slots.iter().copied()).flat_map(on_node).collect();
        slots.iter().for_each(|slot| rig.grant(grant(*slot)));
        slots.iter().for_each(|slot| rig.attach(*slot, None));
        Self { rig, verdicts: Vec::new(), slots, running: BTreeMap::new() }
    }

    /// Runs until no slot has a job. `fate` is asked with the node's name.
    pub fn run(mut self, fate: impl Fn(&str, AttemptId) -> Fate) -> Self {
        let mut now = 0;
        loop {
            for &slot in &self.slots {
                for told in self.rig.all_told(slot) {
                    let Told::Run(Run { attempt: Some(attempt), .. }) = told else { continue };
                    let (millis, code) = fate(node_of(slot), attempt);
                    self.running.insert(slot, (now + millis, attempt, code));
                }
            }
            let Some(next) = self.running.values().map(|it| it.0).min() else { return self };
            now = next;
            assert!(now < 10_000_000, "the batch does not end");
            self.rig.set_time(now);
            for (slot, (_, attempt, code)) in self.running.extract_if(.., |_, it| it.0 == now) {
                self.rig.say_uncommitted(slot, finished(attempt, Outcome::Exited, code));
            }
            self.rig.commit();
            self.verdicts.extend(self.rig.queue.changed_needs().verdicts);
        }
    }

    pub fn set_aside(&self) -> Vec<&str> {
        let unsound = self.verdicts.iter().filter(|it| !it.is_sound);
        let mut nodes: Vec<_> = unsound.map(|it| it.node.as_str()).collect();
        nodes.sort();
        nodes
    }

    pub fn starts(&self) -> u32 {
        self.rig.list(0, 0, None).jobs.iter().map(|job| job.starts).sum()
    }
}

/// From 0 to 99, and always the same for one seed and attempt.
pub fn dice(seed: u32, attempt: AttemptId) -> i64 {
    let mut hasher = DefaultHasher::new();
    (seed, attempt.index, attempt.number).hash(&mut hasher);
    (hasher.finish() % 100) as i64
}
