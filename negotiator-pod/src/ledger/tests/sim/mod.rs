//! A pool that runs by itself: the ledger in a closed loop with schedds, kubelets and jobs. Every
//! order is checked against the nodes, limits and caps.

mod batch;
mod bounds;
mod cluster;
mod kubelet;
mod registry;
mod schedd;
mod views;

use std::{collections::BTreeMap, mem::take, sync::Arc, time::Duration};

use kondor_crds::{Pool, PoolStatus};
use kondor_protocol::{ClaimId, v1::Needs};
use serde_json::{Value, json};

use super::world::{QUEUE, from, time};
use crate::ledger::{Effects, History, Ledger, Moment, facts::*};
pub use batch::{Batch, End};
pub use bounds::Bound;
pub use cluster::{Node, Pod};
use registry::{FAMILIAR_IMAGE, Registry};
pub use schedd::{Link, Schedd};

/// More jobs than any test runs.
pub const ENDLESS: u64 = 1_000_000;
/// A run time that outlasts any test.
pub const FOR_EVER: u64 = 10_000_000;
const MAX_ROUNDS: usize = 100;

struct Negotiator {
    ledger: Ledger,
    started: u64,
    alarm: Option<Moment>,
}

pub struct Sim {
    /// In seconds, as all times are here.
    pub now: u64,
    /// What happens within one stride is taken to happen at its end.
    pub stride: u64,
    /// Messages and calls take a stride to arrive.
    pub is_lagging: bool,
    /// No job exits.
    pub is_frozen: bool,
    /// The budget for second looks is spent, as in a very large Pool.
    pub is_crowded: bool,
    /// For how long a new pod's starter is known to its schedd before its kubelet reports it.
    pub status_delay: u64,
    pub registry: Registry,
    pub pool: Arc<Pool>,
    pub nodes: BTreeMap<String, Node>,
    pub pods: BTreeMap<ClaimId, Pod>,
    pub placeholders: BTreeMap<String, PlaceholderFacts>,
    pub schedds: BTreeMap<String, Schedd>,
    pub history: Option<History>,
    pub slots_made: usize,
    /// When the negotiator last ordered, promised, deleted or said anything.
    pub last_deed: u64,
    negotiator: Option<Negotiator>,
    calls: Effects,
    names: fastrand::Rng,
}

fn pool(mut spec: Value) -> Pool {
    if spec["nodeGroups"].is_null() {
        spec["nodeGroups"] = json!([{"name": "all", "selector": {}}]);
    }
    from(json!({"metadata": {"name": "pool"}, "spec": spec}))
}

impl Sim {
    /// The Pool's `spec` needs no `nodeGroups`.
    pub fn new<'a>(nodes: impl IntoIterator<Item = (&'a str, NodeFacts)>, spec: Value) -> Self {
        let mut sim = Self {
            now: 0,
            stride: 1,
            is_lagging: false,
            is_frozen: false,
            is_crowded: false,
            status_delay: 0,
            registry: Registry::default(),
            pool: Arc::new(pool(spec)),
            nodes: BTreeMap::new(),
            pods: BTreeMap::new(),
            placeholders: BTreeMap::new(),
            schedds: BTreeMap::new(),
            history: None,
            slots_made: 0,
            last_deed: 0,
            negotiator: None,
            calls: Effects::default(),
            names: fastrand::Rng::with_seed(0),
        };
        nodes.into_iter().for_each(|(name, facts)| sim.set_node(name, facts));
        sim.set_queue(QUEUE, None);
        sim.start_negotiator();
        sim
    }

    /// The status keeps the last good policies, as the operator sees to.
    pub fn edit_pool(&mut self, spec: Value) {
        let last_good_policies = self.pool.last_good_policies();
        let status = Some(PoolStatus { last_good_policies, ..PoolStatus::default() });
        self.pool = Arc::new(Pool { status, ..pool(spec) });
        self.observe(self.pool_fact(true));
        self.settle();
    }

    fn pool_fact(&self, has_startd: bool) -> Fact {
        let startd = has_startd.then(|| [10, 0, 0, 1].into());
        Fact::Pool(Some(PoolFacts { object: self.pool.clone(), startd }))
    }

    /// Adds an AccessPoint, or edits it.
    pub fn set_queue(&mut self, name: &str, max_jobs_running: Option<u32>) {
        self.schedds.entry(name.into()).or_default().max_jobs_running = max_jobs_running;
        self.observe(Fact::AccessPoint(name.into(), Some(AccessPointFacts { max_jobs_running })));
        self.connect(name);
    }

    /// `job` is a template, which may also have a `queue`, a `namespace` and an `owner`.
    pub fn submit(&mut self, name: &str, jobs: u64, runtimes: &[u64], job: Value) {
        let schedd = self.schedds.get_mut(job["queue"].as_str().unwrap_or(QUEUE)).unwrap();
        let batch = Batch::new(name, jobs, runtimes, job);
        if let Some(Negotiator { ledger, .. }) = &mut self.negotiator {
            ledger.pulled.remember(&batch.spec.namespace, FAMILIAR_IMAGE);
        }
        schedd.submit(batch);
        self.settle();
    }

    pub fn release(&mut self, name: &str) {
        let batches = self.schedds.values_mut().flat_map(|schedd| &mut schedd.batches);
        batches.filter(|it| it.name == name).for_each(Batch::release);
        self.settle();
    }

    pub fn delete_batch(&mut self, name: &str) {
        self.schedds.values_mut().for_each(|schedd| schedd.delete(name, self.now));
        self.settle();
    }

    pub fn disconnect(&mut self, queue: &str) {
        self.schedds.get_mut(queue).unwrap().hang_up();
        self.negotiator.iter_mut().for_each(|it| it.ledger.schedd_lost(&queue.into()));
        self.settle();
    }

    pub fn connect(&mut self, queue: &str) {
        let schedd = self.schedds.get_mut(queue).unwrap();
        if let Some(negotiator) = self.negotiator.as_mut().filter(|_| schedd.link.is_none()) {
            schedd.link = Some(Link::default());
            negotiator.ledger.schedd_connected(&queue.into());
            negotiator.ledger.schedd_said(&queue.into(), schedd.news(self.now));
        }
        self.settle();
    }

    /// Its history is saved. Calls that are under way are lost.
    pub fn crash(&mut self) {
        let Some(negotiator) = self.negotiator.take() else { return };
        self.history = negotiator.ledger.history().or(self.history.take());
        self.schedds.values_mut().for_each(Schedd::hang_up);
        self.pods.retain(|_, pod| pod.phase != Phase::Ordered);
        self.calls = Effects::default();
        self.settle();
    }

    /// It has a pass before its peers find it, one by one.
    pub fn start_negotiator(&mut self) {
        if self.negotiator.is_none() {
            let seed = self.names.u64(..);
            let ledger = self.listed_by_new_ledger(seed, true);
            self.negotiator = Some(Negotiator { ledger, started: self.now, alarm: None });
            self.settle();
        }
        if self.names.bool() {
            self.beat();
        }
        for queue in self.schedds.keys().cloned().collect::<Vec<_>>() {
            self.connect(&queue);
        }
        self.beat();
        self.settle();
    }

    pub fn restart_negotiator(&mut self) {
        self.crash();
        self.start_negotiator();
    }

    /// Without a startd it makes no slots.
    pub fn listed_by_new_ledger(&self, seed: u64, has_startd: bool) -> Ledger {
        let mut ledger = Ledger::new("kondor".into(), seed);
        self.history.iter().for_each(|history| ledger.inherit(history.clone()));
        ledger.set_time(Moment::default(), time(self.now));
        for (_, batch) in self.batches() {
            ledger.pulled.remember(&batch.spec.namespace, FAMILIAR_IMAGE);
        }
        let pods = self.pods.values().filter(|pod| pod.phase != Phase::Ordered);
        pods.for_each(|pod| ledger.observe(pod.fact()));
        for (name, node) in &self.nodes {
            ledger.observe(Fact::Node(name.as_str().into(), Some(node.facts.clone())));
            ledger.observe(cluster::tenant_fact(name, node.tenant.clone()));
        }
        for (name, facts) in &self.placeholders {
            ledger.observe(Fact::Placeholder(name.clone(), Some(facts.clone())));
        }
        for (name, Schedd { max_jobs_running, .. }) in &self.schedds {
            let facts = AccessPointFacts { max_jobs_running: *max_jobs_running };
            ledger.observe(Fact::AccessPoint(name.as_str().into(), Some(facts)));
        }
        ledger.observe(self.pool_fact(has_startd));
        ledger
    }

    pub fn observe(&mut self, fact: Fact) {
        if let Some(negotiator) = &mut self.negotiator {
            negotiator.ledger.observe(fact);
        }
    }

    pub fn wait(&mut self, seconds: u64) {
        let end = self.now + seconds;
        while self.now < end {
            self.now = end.min(self.now + self.stride);
            if let Some(Negotiator { ledger, started, .. }) = &mut self.negotiator {
                ledger.set_time(Moment(Duration::from_secs(self.now - *started)), time(self.now));
            }
            self.beat();
            self.run_kubelets();
            for schedd in self.schedds.values_mut() {
                schedd.end_jobs(self.now, !self.is_frozen);
                schedd.dispatch(self.now);
            }
            self.round();
            self.settle();
        }
    }

    /// Returns how long that took.
    #[track_caller]
    pub fn wait_until(&mut self, at_most: u64, is_so: impl Fn(&Self) -> bool) -> u64 {
        let start = self.now;
        while !is_so(self) {
            assert!(self.now < start + at_most, "it is not so after {at_most} s\n{self}");
            self.wait(self.stride);
        }
        self.now - start
    }

    pub fn settle(&mut self) {
        let is_at_rest = self.is_lagging || (0..MAX_ROUNDS).any(|_| !self.round());
        assert!(is_at_rest, "the negotiator spins\n{self}");
    }

    /// Delivers what is under way. Says whether that led to a pass.
    fn round(&mut self) -> bool {
        self.serve_calls();
        for (name, schedd) in &mut self.schedds {
            schedd.listen(self.now);
            schedd.dispatch(self.now);
            let needs = schedd.news(self.now);
            if let Some(negotiator) = self.negotiator.as_mut().filter(|_| needs != Needs::default())
            {
                negotiator.ledger.schedd_said(&name.as_str().into(), needs);
            }
        }
        let Some(Negotiator { ledger, alarm, .. }) = &mut self.negotiator else { return false };
        if !ledger.has_changed() && alarm.is_none_or(|alarm| alarm > ledger.clock.now) {
            return false;
        }
        if self.is_crowded {
            ledger.looked_until = ledger.clock.now + Duration::from_secs(1);
        }
        let last_promise = ledger.last_promise;
        self.calls = ledger.pass();
        *alarm = self.calls.alarm;
        let Effects { orders, deletions, grants, .. } = &self.calls;
        if orders.len() + deletions.len() + grants.len() > 0 || ledger.last_promise != last_promise
        {
            self.last_deed = self.now;
        }
        for (name, grants) in take(&mut self.calls.grants) {
            self.schedds.get_mut(name.as_str()).unwrap().link.as_mut().unwrap().inbox.push(grants);
        }
        for order in take(&mut self.calls.orders) {
            let pod = Pod::new(order, self.now);
            self.check_order(&pod);
            self.slots_made += 1;
            self.pods.insert(pod.order.claim.clone(), pod);
        }
        true
    }
}
