//! An API server with one queue, whose jobs do what a test says.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use axum::{
    Json, Router,
    extract::{Path, Query, Request, State},
    middleware::{Next, from_fn_with_state},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use kondor_crds::queue::*;
use kondor_protocol::limits::{OUTPUT_HEAD_BYTES, OUTPUT_TAIL_BYTES};
use serde_json::{Value, from_value, json};
use tokio::{sync::watch, time::timeout};

use crate::{script::*, submit_mock::sha256};

const QUEUE: &str = "/apis/queue.kondor.dev/v1alpha1/namespaces/lab";
const BATCHES: &str = "/apis/kondor.dev/v1alpha1/namespaces/lab/jobbatches";
const TIME: &str = "2027-01-02T03:04:05Z";
/// Small, so that every test pages.
const PAGE_EVENTS: usize = 3;

/// A cluster's number and an index.
pub type Job = (u64, u32);
/// Sees each request first, and may answer in the server's place.
type Hook = Box<dyn FnMut(&Request) -> Option<Response> + Send + Sync>;
pub type Shared = Arc<watch::Sender<Queue>>;

#[derive(Default)]
pub struct Queue {
    pub reserved: u64,
    pub batches: BTreeMap<u64, Value>,
    pub events: Vec<LoggedEvent>,
    /// Stdout and stderr.
    pub logs: BTreeMap<Job, [String; 2]>,
    pub outputs: BTreeMap<Job, Vec<(String, String)>>,
    pub actions: Vec<JobAction>,
    pub urls: Vec<String>,
    pub hook: Option<Hook>,
}

impl Queue {
    /// `more` is laid over the attempt of a kind that has one, and else over the event.
    pub fn tell(&mut self, job: Job, kind: &str, more: Value) {
        let usage = json!({"wallMillis": 122_000, "cpuMillis": 61_000, "peakMemoryBytes": 5 << 20});
        let mut event = json!({
            "sequence": 2 * self.events.len() + 1, "at": TIME, "cluster": job.0,
            "jobs": [job.1, job.1], "kind": kind, "savedOutputs": self.outputs.contains_key(&job),
        });
        let mut target = &mut event;
        if ["Started", "Evicted", "Terminated"].contains(&kind) {
            target = &mut target["attempt"];
            *target = json!({"number": 1, "node": "n1", "startedAt": TIME, "outcome": "Exited", "usage": usage});
        }
        target.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
        self.events.push(from_value(event).unwrap());
    }

    /// The job prints `out INDEX` and `err INDEX`, saves these files and succeeds.
    pub fn complete(&mut self, job: Job, files: &[(&str, &str)]) {
        self.tell(job, "Started", Value::Null);
        self.logs.insert(job, ["out", "err"].map(|name| format!("{name} {}", job.1)));
        if !files.is_empty() {
            self.outputs.insert(job, files.iter().map(|it| (it.0.into(), it.1.into())).collect());
        }
        self.tell(job, "Terminated", json!({"exitCode": 0}));
    }

    fn has(&self, job: Job, kind: EventKind) -> bool {
        self.events.iter().any(|it| (it.cluster, it.jobs.0) == job && it.kind == kind)
    }

    fn number(&self, batch: &str) -> u64 {
        *self.batches.iter().find(|(_, it)| it["metadata"]["name"] == batch).unwrap().0
    }

    fn total(&self, cluster: u64) -> u32 {
        let spec = &self.batches[&cluster]["spec"];
        spec["count"].as_u64().unwrap_or(1) as u32
            * spec["items"].as_array().map_or(1, Vec::len) as u32
    }
}

pub fn serve(queue: &Shared) -> Script {
    let routes = Router::new()
        .route(BATCHES, post(create))
        .route(&format!("{BATCHES}/{{name}}"), get(batch))
        .route(&format!("{QUEUE}/uploads"), post(Json(json!({"missing": []}))))
        .route(&format!("{QUEUE}/clusters"), get(clusters).post(reserve))
        .route(&format!("{QUEUE}/jobevents/{{name}}/log"), get(events))
        .route(&format!("{QUEUE}/jobads/{{batch}}"), get(ads))
        .route(&format!("{QUEUE}/jobactions"), post(act))
        .route(&format!("{QUEUE}/batchjobs/{{job}}/log"), get(log))
        .route(&format!("{QUEUE}/outputs/{{batch}}"), get(outputs))
        .route(&format!("{QUEUE}/outputs/{{batch}}/content"), get(content))
        .layer(from_fn_with_state(queue.clone(), intercept))
        .with_state(queue.clone());
    Script::serving(routes)
}

async fn intercept(State(queue): State<Shared>, request: Request, next: Next) -> Response {
    let mut answer = None;
    queue.send_modify(|queue| {
        queue.urls.push(request.uri().to_string());
        answer = queue.hook.as_mut().and_then(|hook| hook(&request));
    });
    match answer {
        Some(answer) => answer,
        None => next.run(request).await,
    }
}

async fn reserve(State(queue): State<Shared>) -> Response {
    queue.send_modify(|queue| queue.reserved += 1);
    let cluster = queue.borrow().reserved;
    object(
        &json!({"cluster": cluster, "defaultImage": "busybox", "gpuResource": "gpu", "sharedFileSystems": []}),
    )
}

async fn create(State(queue): State<Shared>, Json(mut batch): Json<Value>) -> Response {
    let number = batch["spec"]["reservedCluster"].as_u64().unwrap();
    batch["metadata"]["uid"] = format!("uid-{number}").into();
    queue.send_modify(|queue| drop(queue.batches.insert(number, batch.clone())));
    object(&batch)
}

async fn batch(State(queue): State<Shared>, Path(name): Path<String>) -> Response {
    let found =
        queue.borrow().batches.values().find(|it| it["metadata"]["name"] == name).map(object);
    found.unwrap_or_else(|| status(404, "NotFound", "no such batch"))
}

async fn clusters(State(queue): State<Shared>, Query(query): Query<ClustersQuery>) -> Response {
    let queue = queue.borrow();
    let is_named =
        |number: u64| query.clusters.split(',').any(|it| it.is_empty() || it == number.to_string());
    let items = queue.batches.iter().filter(|it| is_named(*it.0)).map(|(&number, batch)| {
        let last = queue.events.iter().rfind(|it| it.cluster == number).map_or(0, |it| it.sequence);
        let counts = Counts { total: queue.total(number), ..Counts::default() };
        json!({
            "cluster": number, "batch": batch["metadata"]["name"], "uid": batch["metadata"]["uid"],
            "counts": counts, "lingering": 1, "attributes": {"Owner": "\"ann\""},
            "lastEvent": last,
        })
    });
    object(&json!({"items": Vec::from_iter(items)}))
}

async fn events(State(queue): State<Shared>, Query(query): Query<EventsQuery>) -> Response {
    let is_wanted =
        |it: &LoggedEvent| it.sequence > query.after && [0, it.cluster].contains(&query.cluster);
    if query.wait {
        let mut changes = queue.subscribe();
        let news =
            changes.wait_for(|queue| queue.hook.is_some() || queue.events.iter().any(is_wanted));
        drop(timeout(Duration::from_secs(20), news).await);
    }
    let queue = queue.borrow();
    let items =
        Vec::from_iter(queue.events.iter().filter(|it| is_wanted(it)).take(PAGE_EVENTS).cloned());
    let cursor = items.last().map_or(query.after, |it| it.sequence);
    Json(EventPage { items, cursor }).into_response()
}

async fn ads(State(queue): State<Shared>, Path(batch): Path<String>) -> Response {
    let queue = queue.borrow();
    let number = queue.number(&batch);
    let items = (0..queue.total(number)).map(|index| {
        let state = if queue.has((number, index), EventKind::Terminated) { "4" } else { "1" };
        json!({"index": index, "shared": 0, "attributes": {"JobStatus": state, "ProcId": index.to_string()}})
    });
    let shared = json!({"NumJobStarts": "1", "Out": "\"../../o\"", "Err": "\"/dev/null\""});
    object(&json!({"shared": [shared], "items": Vec::from_iter(items)}))
}

async fn act(State(queue): State<Shared>, Json(action): Json<JobAction>) -> Response {
    queue.send_modify(|queue| queue.actions.push(action));
    object(&json!({"changed": 1, "skipped": 0}))
}

async fn log(
    State(queue): State<Shared>,
    Path(name): Path<String>,
    Query(query): Query<LogQuery>,
) -> Response {
    let (queue, name) = (queue.borrow(), name.parse::<JobName>().unwrap());
    let job = (queue.number(&name.batch), name.index);
    let (starts, complete) =
        (queue.has(job, EventKind::Started).into(), queue.has(job, EventKind::Terminated));
    let state = if complete { JobState::Succeeded } else { JobState::Idle };
    let text = queue.logs.get(&job).map_or("", |logs| &logs[query.stream as usize]);
    let next_offset = text.len() as u64;
    let progress =
        json!(LogProgress { attempt: starts, complete, starts, state, next_offset }).to_string();
    ([(LOG_PROGRESS_HEADER, progress)], kept(text, query.offset as usize)).into_response()
}

/// A long log loses its middle.
fn kept(text: &str, offset: usize) -> String {
    let (gap_start, gap_end) =
        (offset.max(OUTPUT_HEAD_BYTES), text.len().saturating_sub(OUTPUT_TAIL_BYTES));
    if gap_start >= gap_end {
        return text[offset..].into();
    }
    let (head, gap, tail) = (&text[offset..gap_start], gap_end - gap_start, &text[gap_end..]);
    format!("{head}\n[kondor: {gap} bytes of output left out]\n{tail}")
}

async fn outputs(
    State(queue): State<Shared>,
    Path(batch): Path<String>,
    Query(query): Query<OutputsQuery>,
) -> Response {
    let queue = queue.borrow();
    let number = queue.number(&batch);
    let jobs = queue.outputs.range((number, query.from)..=(number, query.to.unwrap()));
    let items = jobs.flat_map(|(job, files)| {
        files.iter().map(|(path, text)| StoredOutput {
            index: job.1,
            attempt: 1,
            path: path.clone(),
            size: text.len() as u64,
            sha256: sha256(text.as_bytes()),
            executable: false,
            folder: false,
            remapped: false,
        })
    });
    Json(OutputList { items: items.collect(), next: None }).into_response()
}

async fn content(
    State(queue): State<Shared>,
    Path(batch): Path<String>,
    Query(query): Query<ContentQuery>,
) -> String {
    let queue = queue.borrow();
    let files = &queue.outputs[&(queue.number(&batch), query.index)];
    let (_, text) = files.iter().find(|(path, _)| *path == query.path).unwrap();
    text.chars().skip(query.offset as usize).take(4).collect()
}
