//! What the manual promises, played in a simulated pool.

mod ads;
mod attempts;
mod burst;
mod caps;
mod history;
mod holds;
mod images;
mod large_jobs;
mod limits;
mod policy;
mod preemption;
mod shares;
mod why;

use serde_json::{Value, json};

use super::{
    sim::{Bound, ENDLESS, End, FOR_EVER, Sim},
    world::{cores, from, group, node, node_of, object, time},
};
use crate::ledger::facts::{Fact, NodeFacts, QuotaFacts};

const HOUR: u64 = 3600;
const GPU: &str = "nvidia.com/gpu";

fn sized(cpus: i64, mut job: Value) -> Value {
    job["resources"]["requests"]["cpu"] = json!(cpus.to_string());
    job
}

fn of(namespace: &str) -> Value {
    json!({"namespace": namespace})
}

fn by(owner: &str) -> Value {
    json!({"owner": owner})
}

fn requiring(requirements: &str) -> Value {
    json!({"requirements": requirements})
}

fn labelled(mut node: NodeFacts, key: &str, value: &str) -> NodeFacts {
    node.labels.insert(key.into(), value.into());
    node
}

/// A Pool whose one group has this policy.
fn ruled_by(policy: Value) -> Value {
    json!({"nodeGroups": [{"name": "all", "selector": {}, "policy": policy}]})
}

fn one_node(cpus: i64, spec: Value) -> Sim {
    Sim::new([("a", node(cpus))], spec)
}

impl Sim {
    /// Submits jobs that never end, and gives them the time to start.
    fn occupy(&mut self, name: &str, jobs: u64, job: Value) {
        self.submit(name, jobs, &[FOR_EVER], job);
        self.wait(3);
    }

    fn all_running<const N: usize>(&self, batches: [&str; N]) -> [usize; N] {
        batches.map(|batch| self.running(batch))
    }

    /// The attempts that did not come to their own end.
    fn stopped(&self) -> usize {
        let runs = self.batches().flat_map(|(_, batch)| &batch.runs);
        runs.filter(|run| run.end.is_some_and(|(_, end)| end != End::Exited)).count()
    }

    fn notes(&self, batch: &str, topic: &str) -> Vec<String> {
        let notes = self.why(batch).notes.into_iter();
        notes.filter(|note| note.topic == topic).map(|note| note.text).collect()
    }

    /// Holds it to these numbers of running jobs for some time, in which no slot is made.
    #[track_caller]
    fn rests_at<const N: usize>(&mut self, batches: [&str; N], running: [usize; N]) {
        self.wait_until(200, |sim| sim.all_running(batches) == running);
        let slots = self.slots_made;
        self.wait(90);
        assert_eq!((self.all_running(batches), self.slots_made), (running, slots), "{self}");
    }
}
