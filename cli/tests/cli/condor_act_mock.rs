//! A queue whose jobs change as they are acted on.

use std::{
    collections::BTreeMap,
    os::unix::process::CommandExt,
    sync::{Arc, Mutex, MutexGuard},
};

use axum::{
    Json, Router,
    extract::{Path, Query, State},
    routing::{get, post},
};
use kondor_classad::{Ad, Context, Expr};
use kondor_crds::queue::{AdsQuery, ClustersQuery, JobAction, Scope, Verb};
use serde_json::{Value, json};

use crate::script::{Outcome, Script};

pub const IDLE: i64 = 1;
pub const REMOVED: i64 = 3;
pub const COMPLETED: i64 = 4;
pub const HELD: i64 = 5;

pub struct Job {
    pub cluster: u64,
    pub index: u32,
    pub owner: &'static str,
    pub status: i64,
    pub priority: i32,
    pub is_queued: bool,
}

#[derive(Default)]
pub struct World {
    pub jobs: Vec<Job>,
    pub actions: Vec<JobAction>,
    /// The position of a job that ends just before the next action.
    pub ending: Option<usize>,
}

type Shared = State<Arc<Mutex<World>>>;

pub struct Mock {
    script: Script,
    world: Arc<Mutex<World>>,
}

impl Mock {
    /// Each cluster has a number, an owner, a count of jobs and their status. All are in the queue.
    pub fn new(clusters: &[(u64, &'static str, u32, i64)]) -> Self {
        let jobs = clusters.iter().flat_map(|&(cluster, owner, count, status)| {
            (0..count).map(move |index| Job {
                cluster,
                index,
                owner,
                status,
                priority: 0,
                is_queued: true,
            })
        });
        let world = Arc::new(Mutex::new(World { jobs: jobs.collect(), ..World::default() }));
        let routes = Router::new()
            .route("/clusters", get(list_clusters).post(reserve))
            .route("/jobads/{batch}", get(list_ads))
            .route("/jobactions", post(act))
            .with_state(world.clone());
        let routes = Router::new().nest("/apis/queue.kondor.dev/v1alpha1/namespaces/lab", routes);
        Self { script: Script::serving(routes), world }
    }

    /// As the user ann.
    pub fn run(&self, line: &str) -> Outcome {
        let (name, arguments) = line.split_once(' ').unwrap();
        Outcome::of(self.script.command(arguments).arg0(name).env("USER", "ann"))
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }
}

impl Job {
    fn ad(&self) -> Ad {
        let mut ad = Ad::from_iter([
            ("ClusterId", self.cluster as i64),
            ("ProcId", self.index.into()),
            ("JobStatus", self.status),
            ("JobPrio", self.priority.into()),
        ]);
        ad.insert("Owner", self.owner);
        ad
    }

    fn is_in(&self, scope: Scope) -> bool {
        scope == Scope::All || self.is_queued == (scope == Scope::Queue)
    }

    fn is_chosen(&self, batch: &str, ranges: &[(u32, u32)], constraint: &str) -> bool {
        let context = Context { my: &self.ad(), target: &Ad::default(), now: 0, seed: 0 };
        batch == format!("batch-{}", self.cluster)
            && (ranges.is_empty() || ranges.iter().any(|it| (it.0..=it.1).contains(&self.index)))
            && (constraint.is_empty()
                || constraint.parse::<Expr>().unwrap().eval(&context).is_true())
    }

    fn undergo(&mut self, action: &JobAction) -> bool {
        match (action.verb, self.status) {
            (Verb::Hold, IDLE) => self.status = HELD,
            (Verb::Release, HELD) => self.status = IDLE,
            (Verb::Remove, IDLE | HELD) => (self.status, self.is_queued) = (REMOVED, false),
            (Verb::Remove, COMPLETED) if self.is_queued => self.is_queued = false,
            (Verb::Edit, IDLE | HELD) => {
                self.priority = action.edits.as_ref().unwrap().priority.unwrap_or(self.priority);
            }
            _ => return false,
        }
        true
    }
}

async fn list_clusters(world: Shared, Query(query): Query<ClustersQuery>) -> Json<Value> {
    let world = world.lock().unwrap();
    let is_named = |job: &Job| query.clusters.split(',').any(|it| it == job.cluster.to_string());
    let summary = |jobs: &[Job]| {
        let job = jobs.iter().find(|job| job.is_in(query.scope))?;
        let counts = json!({
            "total": jobs.len(), "idle": 0, "running": 0, "held": 0, "succeeded": 0, "failed": 0,
            "removed": 0,
        });
        (query.clusters.is_empty() || is_named(job)).then(|| {
            json!({
                "cluster": job.cluster, "batch": format!("batch-{}", job.cluster), "uid": "uid",
                "counts": counts, "lingering": 0, "lastEvent": 0,
                "attributes": {"Owner": format!("{:?}", job.owner)},
            })
        })
    };
    let clusters = world.jobs.chunk_by(|one, next| one.cluster == next.cluster);
    Json(json!({"items": clusters.filter_map(summary).collect::<Vec<_>>()}))
}

async fn reserve() -> Json<Value> {
    Json(json!({
        "cluster": 99, "defaultImage": "a", "gpuResource": "amd.com/gpu", "sharedFileSystems": [],
    }))
}

async fn list_ads(world: Shared, batch: Path<String>, query: Query<AdsQuery>) -> Json<Value> {
    let ranges = query.indexes.split(',').filter_map(|range| range.split_once('-'));
    let ranges: Vec<_> = ranges.map(|it| (it.0.parse().unwrap(), it.1.parse().unwrap())).collect();
    let item = |job: &Job| {
        let ad = job.ad();
        let attributes: BTreeMap<_, _> =
            ad.iter().map(|(name, expr)| (name.to_string(), expr.to_string())).collect();
        json!({"index": job.index, "shared": 0, "attributes": attributes})
    };
    let world = world.lock().unwrap();
    let jobs = world.jobs.iter().filter(|job| job.is_in(query.scope));
    let jobs = jobs.filter(|job| job.is_chosen(&batch, &ranges, &query.constraint));
    Json(json!({"shared": [{}], "items": jobs.map(item).collect::<Vec<_>>()}))
}

async fn act(world: Shared, Json(action): Json<JobAction>) -> Json<Value> {
    let mut world = world.lock().unwrap();
    if let Some(position) = world.ending.take() {
        let job = &mut world.jobs[position];
        (job.status, job.is_queued) = (COMPLETED, false);
    }
    let constraint = action.constraint.as_deref().unwrap_or_default();
    let jobs = world.jobs.iter_mut();
    let chosen = jobs.filter(|job| job.is_chosen(&action.batch, &action.ranges, constraint));
    let (changed, skipped): (Vec<_>, Vec<_>) =
        chosen.map(|job| job.undergo(&action)).partition(|has_changed| *has_changed);
    world.actions.push(action);
    Json(json!({"changed": changed.len(), "skipped": skipped.len()}))
}
