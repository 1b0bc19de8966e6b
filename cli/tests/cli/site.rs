//! An API server that keeps Nodes and Pools, and lists machines from a script.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard},
};

use axum::{
    Json, Router,
    extract::{Path, State},
    response::{IntoResponse, Response},
    routing::get,
};
use jiff::{SignedDuration, Timestamp};
use kondor_crds::{Pool, tenure};
use serde_json::{Value, from_value, json};

use crate::script::*;

pub const LOAN: &str = "kondor.dev/loan";
pub const RECLAIM: &str = "kondor.dev/reclaim";
/// When the window of the group `night` closes, as the CLI shows it.
pub const DAWN: &str = "Thu 2099-01-01 07:00:00 CET";

#[derive(Default)]
pub struct Objects {
    pub nodes: BTreeMap<String, Value>,
    pub pools: BTreeMap<String, Value>,
    pub machines: VecDeque<Response>,
    pub patches: usize,
}

type Shared = Arc<Mutex<Objects>>;

pub struct Site {
    pub script: Script,
    objects: Shared,
}

impl Site {
    /// The Pool `default` has the groups `own`, `night` (open) and `day` (closed), and the younger
    /// `other` has `own`. A node's name begins with its group's, or with `spare`.
    pub fn new() -> Self {
        let objects = Shared::default();
        let routes = Router::new()
            .route("/api/v1/nodes", get(async |State(it)| list(&lock(&it).nodes)))
            .route("/api/v1/nodes/{name}", get(node).patch(patch_node))
            .route("/apis/kondor.dev/v1alpha1/pools", get(async |State(it)| list(&lock(&it).pools)))
            .route("/apis/kondor.dev/v1alpha1/pools/{name}", axum::routing::patch(patch_pool))
            .route("/apis/queue.kondor.dev/v1alpha1/machines", get(next_machines))
            .with_state(objects.clone());
        let site = Self { script: Script::serving(routes), objects };

        let group = |name: &str, borrow: Value| json!({"name": name, "selector": {"matchLabels": {"kind": name}}, "borrow": borrow});
        let window =
            |start, end| json!({"windows": [{"start": start, "end": end}], "vacateBefore": "10m"});
        let night = group("night", window("2020-01-01T00:00:00Z", "2099-01-01T06:00:00Z"));
        let day = group("day", window("2099-01-01T06:00:00Z", "2099-01-01T18:00:00Z"));
        let own = group("own", Value::Null);
        for (name, year, groups) in
            [("default", 2020, json!([own, night, day])), ("other", 2021, json!([own]))]
        {
            let metadata =
                json!({"name": name, "creationTimestamp": format!("{year}-01-01T00:00:00Z")});
            let pool = json!({"metadata": metadata, "spec": {"nodeGroups": groups}});
            site.objects().pools.insert(name.into(), pool);
        }
        for name in ["own1", "night1", "night2", "day1", "spare1", "spare2"] {
            let labels = json!({"kind": name.trim_end_matches(char::is_numeric)});
            let node = json!({"metadata": {"name": name, "labels": labels, "annotations": {}}});
            site.objects().nodes.insert(name.into(), node);
        }
        site
    }

    pub fn objects(&self) -> MutexGuard<'_, Objects> {
        lock(&self.objects)
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        self.script.run(arguments)
    }

    #[track_caller]
    pub fn assert_says(&self, arguments: &str, words: &str) {
        let outcome = self.run(arguments);
        assert!(outcome.text().contains(words), "{}", outcome.text());
    }

    /// `part` is `labels` or `annotations`.
    pub fn mark(&self, node: &str, part: &str, key: &str, value: &str) {
        self.objects().nodes.get_mut(node).unwrap()["metadata"][part][key] = value.into();
    }

    pub fn annotation(&self, node: &str, key: &str) -> Value {
        let text = &self.objects().nodes[node]["metadata"]["annotations"][key];
        text.as_str().map_or(Value::Null, |text| serde_json::from_str(text).unwrap())
    }

    /// What the daemons of the Pool `default` make of the node, so many minutes from now.
    pub fn state(&self, node: &str, minutes: i64) -> Option<tenure::State> {
        let objects = self.objects();
        let pool: Pool = from_value(objects.pools["default"].clone()).unwrap();
        let [labels, annotations] = ["labels", "annotations"]
            .map(|part| from_value(objects.nodes[node]["metadata"][part].clone()).unwrap());
        let time = Timestamp::now() + SignedDuration::from_mins(minutes);
        Some(pool.tenure(&labels, &annotations, time)?.state)
    }
}

pub fn machine(name: &str, state: &str, slots: u32) -> Value {
    json!({
        "apiVersion": "queue.kondor.dev/v1alpha1", "kind": "Machine", "metadata": {"name": name},
        "pool": "default", "group": "night", "state": state, "reason": null,
        "nextChange": "2099-01-01T06:00:00Z", "millicpus": 7900, "claimedMillicpus": 1000 * slots,
        "slots": slots, "busySlots": slots,
    })
}

pub fn machines(items: &[Value]) -> Response {
    Json(json!({"items": items, "unavailable": []})).into_response()
}

fn lock(objects: &Shared) -> MutexGuard<'_, Objects> {
    objects.lock().unwrap()
}

fn list(objects: &BTreeMap<String, Value>) -> Response {
    page(&Vec::from_iter(objects.values().cloned()), "")
}

async fn node(State(objects): State<Shared>, Path(name): Path<String>) -> Response {
    let node = lock(&objects).nodes.get(&name).map(|node| Json(node).into_response());
    node.unwrap_or_else(|| status(404, "NotFound", "not found"))
}

async fn next_machines(State(objects): State<Shared>) -> Response {
    let answer = lock(&objects).machines.pop_front();
    answer.unwrap_or_else(|| status(400, "BadRequest", "the script has ended"))
}

async fn patch_node(State(objects): State<Shared>, Path(name): Path<String>, patch: Json<Value>) {
    let mut objects = lock(&objects);
    objects.patches += 1;
    merge(objects.nodes.get_mut(&name).unwrap(), &patch);
}

async fn patch_pool(State(objects): State<Shared>, Path(name): Path<String>, patch: Json<Value>) {
    let mut objects = lock(&objects);
    objects.patches += 1;
    merge(objects.pools.get_mut(&name).unwrap(), &patch);
}

fn merge(object: &mut Value, patch: &Value) {
    let changes = &patch["metadata"]["annotations"];
    assert_eq!(*patch, json!({"metadata": {"annotations": changes}}));
    let annotations = &mut object["metadata"]["annotations"];
    for (key, value) in changes.as_object().unwrap() {
        annotations[key] = value.clone();
    }
    annotations.as_object_mut().unwrap().retain(|_, value| !value.is_null());
}
