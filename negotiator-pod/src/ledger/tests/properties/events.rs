//! Random events. Each expression has a twin in Rust, which says what it should come to.

use kondor_protocol::ClaimId;
use proptest::{
    option,
    prelude::*,
    sample::{Index, select},
};
use serde_json::{Value, json};

use super::super::{
    sim::{Batch, Node, Sim},
    world::{QUEUE, cores, from, node},
};
use crate::{
    ledger::facts::{self, NodeFacts, Units},
    resources::{MEMORY, Resources},
};

pub const NODES: [&str; 4] = ["a", "b", "c", "d"];
const QUEUES: [&str; 2] = [QUEUE, "other"];
const GPU: &str = "nvidia.com/gpu";

type Twin = (&'static str, fn(&Node, &Batch) -> bool);

const REQUIREMENTS: [Twin; 3] = [
    (r#"TARGET.Labels.rack == "r0""#, |node, _| node.facts.labels["rack"] == "r0"),
    ("Cpus >= 2 * RequestCpus", |node, batch| {
        node.facts.allocatable.cpu() >= 2 * requests(batch).cpu()
    }),
    ("OwnerCpus == 0", |node, _| node.tenant.is_none()),
];
const STARTS: [Twin; 3] = [
    (r#"TARGET.Owner != "bob" || Labels.rack == "r1""#, |node, batch| {
        batch.spec.owner.as_deref() != Some("bob") || node.facts.labels["rack"] == "r1"
    }),
    ("TARGET.JobPrio > 0 || Cpus < 8", |node, batch| {
        batch.job.priority > 0 || node.facts.allocatable.cpu() < 8000
    }),
    ("OwnerLoadAvg =?= undefined || OwnerLoadAvg < 1", |node, _| {
        node.load.is_none_or(|load| load.millicpus < 1000)
    }),
];
const UPLINK: &str = r#"strcat("uplink.", TARGET.Labels.rack)"#;

pub fn requests(batch: &Batch) -> Resources {
    Resources::parse(&batch.job.requests()).unwrap()
}

/// Whether the job's `requirements` and the group's `start` hold.
pub fn agree(sim: &Sim, node: &Node, batch: &Batch) -> bool {
    let holds = |twins: &[Twin], text: &Option<String>| {
        twins.iter().all(|(it, twin)| Some(*it) != text.as_deref() || twin(node, batch))
    };
    holds(&REQUIREMENTS, &batch.job.requirements)
        && holds(&STARTS, &sim.pool.spec.node_groups[0].policy.start)
}

pub fn units(node: &Node, batch: &Batch) -> Units {
    match batch.job.concurrency_limits_expr {
        Some(_) => facts::units(&[(format!("uplink.{}", node.facts.labels["rack"]), 1)].into()),
        None => facts::units(&batch.job.concurrency_limits),
    }
}

#[derive(Clone)]
pub struct Json(pub Value);

impl std::fmt::Debug for Json {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}", self.0)
    }
}

impl Json {
    /// Less the fields that are null.
    fn new(mut value: Value) -> Self {
        fn prune(value: &mut Value) {
            match value {
                Value::Object(fields) => {
                    fields.retain(|_, it| !it.is_null());
                    fields.values_mut().for_each(prune);
                }
                Value::Array(items) => items.iter_mut().for_each(prune),
                _ => {}
            }
        }
        prune(&mut value);
        Self(value)
    }
}

#[derive(Clone, Debug)]
pub enum Event {
    Wait(u64),
    Submit(u64, Vec<u64>, Json),
    DeleteBatch(Index),
    EditPool(Json),
    Cap(&'static str, Option<u32>),
    /// Its cores count only if it is new.
    Node {
        name: &'static str,
        cpus: i64,
        rack: u8,
        cordoned: bool,
    },
    DeleteNode(&'static str),
    Power(&'static str, bool),
    Tenant(&'static str, Option<i64>),
    Load(&'static str, u32),
    Evict(Index),
    Crash,
    Start,
    Restart,
    Link(&'static str, bool),
    Lag(bool),
}

fn rarely<T: std::fmt::Debug>(it: impl Strategy<Value = T>) -> impl Strategy<Value = Option<T>> {
    option::weighted(0.25, it)
}

fn one_of(twins: &[Twin]) -> impl Strategy<Value = &'static str> + use<> {
    select(twins.iter().map(|(text, _)| *text).collect::<Vec<_>>())
}

pub fn job() -> impl Strategy<Value = Json> {
    let who = (select(&QUEUES[..]), select(&["lab", "shop"][..]), select(&["ann", "bob"][..]));
    let size =
        (select(&[1, 1, 1, 2, 3, 4, 8][..]), rarely(Just("32Gi")), option::weighted(0.1, 1..3u8));
    let limits = (rarely(1..4), rarely(1..3), option::weighted(0.1, Just(UPLINK)));
    let wishes =
        (rarely(one_of(&REQUIREMENTS)), rarely(Just("Cpus")), rarely(-1..2), rarely(5..40u8));
    (who, size, limits, wishes).prop_map(|(who, size, limits, wishes)| {
        let ((queue, namespace, owner), (cpus, memory, gpus)) = (who, size);
        let ((db, net, expr), (requirements, rank, priority, runtime)) = (limits, wishes);
        Json::new(json!({
            "queue": queue, "namespace": namespace, "owner": owner,
            "resources": {"requests": {
                "cpu": cpus.to_string(), "memory": memory, GPU: gpus.map(|it: u8| it.to_string()),
            }},
            "concurrencyLimits": expr.is_none().then(|| json!({"db": db, "net": net})),
            "concurrencyLimitsExpr": expr,
            "requirements": requirements, "rank": rank, "priority": priority,
            "expectedRuntime": runtime.map(|it: u8| format!("{it}s")),
        }))
    })
}

pub fn pool() -> impl Strategy<Value = Json> {
    let portion = || rarely(select(vec![json!(2), json!(5), json!("30%"), json!("60%")]));
    let terms = move |name: &'static str| {
        (rarely(2..4), portion(), portion()).prop_map(move |(weight, floor, ceiling)| {
            json!({"name": name, "weight": weight, "floor": floor, "ceiling": ceiling})
        })
    };
    let shares = (terms("lab"), terms("ann"), rarely(0..6), rarely(Just("60s")));
    let limits = (0..8, rarely(1..4u8), 1..4);
    let rank = select(&[r#"TARGET.Owner == "ann""#, "TARGET.RequestCpus * (Cpus - 4)"][..]);
    let policy = (rarely(one_of(&STARTS)), rarely(rank), any::<bool>(), rarely(Just("Pack")));
    (shares, limits, policy).prop_map(|(shares, (db, default, uplink), policy)| {
        let ((mut lab, ann, cap, half_life), (start, rank, preempts, placement)) = (shares, policy);
        lab["owners"] = json!([ann]);
        Json::new(json!({
            "nodeGroups": [{"name": "all", "selector": {}, "policy": {"start": start, "rank": rank}}],
            "limits": {"db": {"capacity": db}},
            "limitSets": {"uplink": {"capacity": uplink}},
            "defaultLimit": default.map(|it: u8| json!({"capacity": it})),
            "fairShare": {"namespaces": [lab], "maxJobsRunningPerOwner": cap, "halfLife": half_life},
            "preemption": {"enabled": preempts, "guaranteedRuntime": "8s"},
            "placement": placement,
        }))
    })
}

pub fn runtimes() -> impl Strategy<Value = Vec<u64>> {
    prop::collection::vec(select(&[1, 3, 7, 20, 45][..]), 1..3)
}

pub fn event() -> impl Strategy<Value = Event> {
    let (name, queue) = (|| select(&NODES[..]), || select(&QUEUES[..]));
    let node = (name(), select(&[2, 4, 8][..]), 0..2u8, prop::bool::weighted(0.15));
    prop_oneof![
        12 => (1..15u64).prop_map(Event::Wait),
        10 => (1..16u64, runtimes(), job()).prop_map(|(jobs, times, job)| Event::Submit(jobs, times, job)),
        1 => any::<Index>().prop_map(Event::DeleteBatch),
        3 => pool().prop_map(Event::EditPool),
        1 => (queue(), option::of(0..6u32)).prop_map(|(queue, cap)| Event::Cap(queue, cap)),
        3 => node.prop_map(|(name, cpus, rack, cordoned)| Event::Node { name, cpus, rack, cordoned }),
        1 => name().prop_map(Event::DeleteNode),
        1 => (name(), any::<bool>()).prop_map(|(name, is_on)| Event::Power(name, is_on)),
        1 => (name(), option::of(1..4i64)).prop_map(|(name, cpus)| Event::Tenant(name, cpus)),
        1 => (name(), select(&[0, 2000][..])).prop_map(|(name, load)| Event::Load(name, load)),
        1 => any::<Index>().prop_map(Event::Evict),
        2 => select(vec![Event::Crash, Event::Start, Event::Start, Event::Restart, Event::Restart]),
        1 => (queue(), any::<bool>()).prop_map(|(queue, is_up)| Event::Link(queue, is_up)),
        1 => any::<bool>().prop_map(Event::Lag),
    ]
}

fn racked(cpus: i64, rack: u8) -> NodeFacts {
    let plain = node(cpus);
    NodeFacts {
        labels: from(json!({"kondor.dev/pool": "pool", "rack": format!("r{rack}")})),
        allocatable: plain.allocatable.with(MEMORY, 64 << 30).with(GPU, i64::from(cpus == 4) * 2),
        ..NodeFacts::default()
    }
}

pub fn begin(pool: Json) -> Sim {
    let mut sim = Sim::new([("a", racked(4, 0)), ("b", racked(8, 1))], pool.0);
    QUEUES.into_iter().for_each(|queue| sim.set_queue(queue, None));
    sim
}

pub fn play(sim: &mut Sim, event: Event) {
    let batches = sim.batches().count();
    match event {
        Event::Wait(seconds) => sim.wait(seconds),
        Event::Submit(jobs, times, job) => sim.submit(&batches.to_string(), jobs, &times, job.0),
        Event::DeleteBatch(index) => sim.delete_batch(&index.index(batches + 1).to_string()),
        Event::EditPool(spec) => sim.edit_pool(spec.0),
        Event::Cap(queue, cap) => sim.set_queue(queue, cap),
        Event::Node { name, cpus, rack, cordoned } => {
            let cpus = sim.nodes.get(name).map_or(cpus, |it| it.facts.allocatable.cpu() / 1000);
            sim.set_node(name, NodeFacts { cordoned, ..racked(cpus, rack) });
        }
        Event::DeleteNode(name) => sim.delete_node(name),
        Event::Power(name, true) => sim.restore_power(name),
        Event::Power(name, false) => sim.cut_power(name),
        Event::Tenant(name, cpus) => sim.set_tenant(name, cpus.map(cores)),
        Event::Load(name, millicpus) => sim.set_owner_load(name, millicpus),
        Event::Evict(index) => {
            let pods: Vec<ClaimId> = sim.pods.keys().cloned().collect();
            pods.get(index.index(pods.len() + 1)).into_iter().for_each(|pod| sim.evict(pod));
        }
        Event::Crash => sim.crash(),
        Event::Start => sim.start_negotiator(),
        Event::Restart => sim.restart_negotiator(),
        Event::Link(queue, true) => sim.connect(queue),
        Event::Link(queue, false) => sim.disconnect(queue),
        Event::Lag(is_lagging) => {
            sim.is_lagging = is_lagging;
            sim.settle();
        }
    }
}
