//! A node autoscaler that knows nothing of Kondor, and follows cluster-autoscaler's rules in small.
//!
//! It adds a worker for Unschedulable pods that its kind of node would take, and that do not fit on
//! those it has. It removes one that no pod needs, unless a pod there is marked not to be disrupted.

use std::{
    panic,
    sync::{
        Arc, Mutex, PoisonError,
        mpsc::{self, RecvTimeoutError, Sender},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    Pod, Site, Worker,
    cluster::List,
    worker::{ROLE, SITE},
};

const SCAN_INTERVAL: Duration = Duration::from_secs(1);
const UNNEEDED_TIME: Duration = Duration::from_secs(4);
/// Pods of a lower priority are expendable, and get no node.
const PRIORITY_CUTOFF: i64 = -10;
const MAX_WORKERS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decision {
    /// Noted once the worker's Node is ready.
    Added,
    /// A worker would have been removed, but for a pod's marks. Noted once for each.
    Spared,
    Removed,
}

type Log = Arc<Mutex<Vec<(Timestamp, Decision)>>>;

/// It stops, and removes its workers, when this is dropped.
pub struct Autoscaler {
    log: Log,
    running: Option<(Sender<()>, JoinHandle<Result<()>>)>,
}

impl Autoscaler {
    /// Its workers have this role in the site, and this many cores.
    pub fn start(site: &Site, role: &str, cpus: u32) -> Self {
        let log = Log::default();
        let mut fleet = Fleet {
            template: site.worker(role, cpus),
            members: Vec::new(),
            made: 0,
            log: log.clone(),
        };
        let (stop, stopped) = mpsc::channel();
        let thread = thread::spawn(move || {
            while stopped.recv_timeout(SCAN_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                fleet.scan().inspect_err(|error| eprintln!("the autoscaler failed: {error:#}"))?;
            }
            Ok(())
        });
        Self { log, running: Some((stop, thread)) }
    }

    pub fn log(&self) -> Vec<(Timestamp, Decision)> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn decisions(&self) -> Vec<Decision> {
        self.log().into_iter().map(|(_, decision)| decision).collect()
    }

    /// Fails if any scan did.
    pub fn stop(&mut self) -> Result<()> {
        let Some((stop, thread)) = self.running.take() else { return Ok(()) };
        drop(stop);
        thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause))
    }
}

impl Drop for Autoscaler {
    fn drop(&mut self) {
        // Its thread has printed any error.
        let _ = self.stop();
    }
}

struct Member {
    worker: Worker,
    last_needed: Instant,
    was_spared: bool,
}

struct Fleet {
    template: Worker,
    members: Vec<Member>,
    made: u32,
    log: Log,
}

impl Fleet {
    fn scan(&mut self) -> Result<()> {
        let live =
            "get pods -A -o json --field-selector status.phase!=Succeeded,status.phase!=Failed";
        let pods = self.template.cluster.kubectl(live).json::<List<Pod>>()?.items;
        let waiting: Vec<_> = pods.iter().filter(|pod| self.should_provide_for(pod)).collect();
        if waiting.is_empty() {
            return self.scale_down(&pods);
        }
        for _ in 0..self.shortfall(&pods, &waiting).min(MAX_WORKERS - self.members.len()) {
            self.add()?;
        }
        Ok(())
    }

    fn should_provide_for(&self, pod: &Pod) -> bool {
        pod.is_unschedulable()
            && host(pod).is_empty()
            && pod.0["spec"]["priority"].as_i64().unwrap_or(0) >= PRIORITY_CUTOFF
            && self.would_take(pod)
    }

    /// Whether a new worker would take the pod. It knows no operator but `In`, and no node's name.
    fn would_take(&self, pod: &Pod) -> bool {
        let Worker { site, role, cpus, .. } = &self.template;
        let (spec, labels) = (&pod.0["spec"], json!({SITE: site, ROLE: role}));
        let meets = |rule: &Value| {
            let label = &labels[rule["key"].as_str().unwrap_or_default()];
            rule["operator"] == "In" && items(&rule["values"]).any(|value| value == label)
        };
        let selects = |term: &Value| {
            items(&term["matchFields"]).count() == 0 && items(&term["matchExpressions"]).all(meets)
        };
        let required =
            &spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
        let mut selector = spec["nodeSelector"].as_object().into_iter().flatten();
        selector.all(|(key, value)| labels[key] == *value)
            && (required.is_null() || items(&required["nodeSelectorTerms"]).any(selects))
            && items(&spec["tolerations"]).any(|it| it["key"] == SITE && it["value"] == *site)
            && millicpus(pod) <= i64::from(*cpus) * 1000
    }

    /// How many more workers the waiting pods need, by first fit.
    fn shortfall(&self, pods: &[Pod], waiting: &[&Pod]) -> usize {
        let size = i64::from(self.template.cpus) * 1000;
        let taken = |it: &Member| pods_on(pods, &it.worker).map(millicpus).sum::<i64>();
        let mut rooms: Vec<_> = self.members.iter().map(|it| size - taken(it)).collect();
        for need in waiting.iter().map(|pod| millicpus(pod)) {
            match rooms.iter_mut().find(|room| **room >= need) {
                Some(room) => *room -= need,
                None => rooms.push(size - need),
            }
        }
        rooms.len() - self.members.len()
    }

    fn add(&mut self) -> Result<()> {
        self.made += 1;
        let name = format!("{}{}", self.template.name, self.made);
        let worker = Worker { name, ..self.template.clone() };
        let booted = worker.boot().run();
        self.members.push(Member { worker, last_needed: Instant::now(), was_spared: false });
        booted.map(|_| self.note(Decision::Added))
    }

    fn scale_down(&mut self, pods: &[Pod]) -> Result<()> {
        for at in (0..self.members.len()).rev() {
            let there: Vec<_> = pods_on(pods, &self.members[at].worker).collect();
            // Evicting such a pod would only bring another worker.
            let is_needed = there.iter().any(|pod| self.would_take(pod));
            let member = &mut self.members[at];
            if is_needed {
                member.last_needed = Instant::now();
            } else if member.last_needed.elapsed() < UNNEEDED_TIME {
                continue;
            } else if !there.iter().any(|pod| forbids_disruption(pod)) {
                member
                    .worker
                    .kubectl("taint node NODE ToBeDeletedByClusterAutoscaler:NoSchedule")
                    .run()?;
                self.members.remove(at).worker.command("remove").run()?;
                self.note(Decision::Removed);
            } else if !std::mem::replace(&mut member.was_spared, true) {
                self.note(Decision::Spared);
            }
        }
        Ok(())
    }

    fn note(&self, decision: Decision) {
        self.log.lock().unwrap_or_else(PoisonError::into_inner).push((Timestamp::now(), decision));
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        for Member { worker, .. } in &self.members {
            if let Err(error) = worker.command("remove").run() {
                eprintln!("while removing {}: {error:#}", worker.name);
            }
        }
    }
}

/// Each real autoscaler reads one of the two marks. This one asks for both.
fn forbids_disruption(pod: &Pod) -> bool {
    let annotations = &pod.0["metadata"]["annotations"];
    annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"] == "false"
        && annotations["karpenter.sh/do-not-disrupt"] == "true"
}

/// The node that a pod is on, or on which kube-scheduler is making room for it.
fn host(pod: &Pod) -> &str {
    match pod.node() {
        "" => pod.0["status"]["nominatedNodeName"].as_str().unwrap_or_default(),
        node => node,
    }
}

fn pods_on<'a>(pods: &'a [Pod], worker: &Worker) -> impl Iterator<Item = &'a Pod> {
    pods.iter().filter(|pod| host(pod) == worker.name)
}

/// The API server writes a number of cores either whole or in thousandths.
fn millicpus(pod: &Pod) -> i64 {
    let containers = items(&pod.0["spec"]["containers"]);
    let requests = containers.filter_map(|it| it["resources"]["requests"]["cpu"].as_str());
    let parse = |request: &str| match request.strip_suffix('m') {
        Some(thousandths) => thousandths.parse().ok(),
        None => Some(request.parse::<i64>().ok()? * 1000),
    };
    requests.filter_map(parse).sum()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
