//! A queue API that keeps ads, and filters, projects and pages them as a schedd does.

use std::{
    collections::{BTreeMap, BTreeSet},
    os::unix::process::CommandExt,
    process::Command,
    sync::{Arc, Mutex},
};

use axum::{
    Json, Router,
    extract::{Path, Query, State},
    routing::get,
};
use kondor_classad::{Ad, Context, Expr, Name, Value};
use kondor_crds::queue::{
    AdPage, AdsQuery, ClusterList, ClusterSummary, ClustersQuery, Counts, JobAd, Scope,
};

use crate::script::{Outcome, Script};

const PAGE_JOBS: usize = 2;
const SUMMARIZED: [&str; 5] = ["Owner", "JobBatchName", "Cmd", "QDate", "SubmitFile"];

#[derive(Default)]
pub struct Jobs {
    /// By cluster and index, each with whether it is in the queue.
    ads: BTreeMap<(u64, u32), (Scope, Ad)>,
    pub ad_queries: Vec<AdsQuery>,
}

type Shared = Arc<Mutex<Jobs>>;

pub struct Schedd {
    pub script: Script,
    pub jobs: Shared,
}

impl Schedd {
    /// Each line is a record. A job comes from a submit file unless its `SubmitFile` is `false`.
    pub fn new(queue: &str, history: &str) -> Self {
        let mut jobs = Jobs::default();
        for (scope, lines) in [(Scope::Queue, queue), (Scope::History, history)] {
            for line in lines.lines() {
                let Value::Record(ad) = eval(line, &Ad::default()) else { panic!("{line}") };
                let mut ad = Ad::clone(&ad);
                if ad.remove(&"SubmitFile".into()).is_none() {
                    ad.insert("SubmitFile", "job.sub");
                }
                let id = (number("ClusterId", &ad).into(), number("ProcId", &ad));
                jobs.ads.insert(id, (scope, ad));
            }
        }
        let jobs = Arc::new(Mutex::new(jobs));
        let base = "/apis/queue.kondor.dev/v1alpha1/namespaces/lab";
        let routes = Router::new()
            .route(&format!("{base}/clusters"), get(clusters))
            .route(&format!("{base}/jobads/{{batch}}"), get(ads));
        Self { script: Script::serving(routes.with_state(jobs.clone())), jobs }
    }

    pub fn recorded() -> Self {
        Self::new(include_str!("recorded/queue.ads"), include_str!("recorded/history.ads"))
    }

    pub fn run(&self, line: &str) -> Outcome {
        run(&self.script, line)
    }
}

/// `line` starts with the command's name.
pub fn command(script: &Script, line: &str) -> Command {
    let mut words = line.split(' ');
    let mut command = Command::new(env!("CARGO_BIN_EXE_kubectl-kondor"));
    command.arg0(words.next().unwrap()).args(words).env_clear();
    command.env("TZ", "UTC").env("USER", "user").env("KUBECONFIG", script.kubeconfig.path());
    command.env("HOME", script.kubeconfig.path().with_extension("home"));
    command
}

pub fn run(script: &Script, line: &str) -> Outcome {
    Outcome::of(&mut command(script, line))
}

fn eval(text: &str, ad: &Ad) -> Value {
    text.parse::<Expr>().unwrap().eval(&Context { my: ad, target: &Ad::default(), now: 0, seed: 0 })
}

fn number(name: &str, ad: &Ad) -> u32 {
    eval(name, ad).as_number().unwrap() as u32
}

/// With all that they refer to. No names means every attribute.
fn project<'a>(ad: &Ad, names: impl Iterator<Item = &'a str>) -> BTreeMap<String, String> {
    let mut unread: Vec<Name> = names.filter(|it| !it.is_empty()).map(Name::from).collect();
    let mut wanted = BTreeSet::new();
    while let Some(name) = unread.pop() {
        let references = ad.get(&name).map(|expr| expr.reads().references).unwrap_or_default();
        unread.extend(references.into_iter().map(|it| it.name));
        wanted.insert(name);
    }
    let chosen = ad.iter().filter(|(name, _)| wanted.is_empty() || wanted.contains(name));
    chosen.map(|(name, expr)| (name.to_string(), expr.to_string())).collect()
}

async fn clusters(jobs: State<Shared>, Query(query): Query<ClustersQuery>) -> Json<ClusterList> {
    let jobs = jobs.lock().unwrap();
    let is_asked = |cluster: &u64| {
        query.clusters.is_empty() || query.clusters.split(',').any(|it| it == cluster.to_string())
    };
    let in_scope = jobs.ads.iter().filter(|(_, (scope, _))| *scope == query.scope);
    let numbers: BTreeSet<u64> = in_scope.map(|(id, _)| id.0).filter(is_asked).collect();
    let summary = |cluster| {
        let all = Vec::from_iter(jobs.ads.range((cluster, 0)..=(cluster, u32::MAX)));
        let queued = || all.iter().filter(|(_, (scope, _))| *scope == Scope::Queue);
        let count = |status| {
            queued().filter(|(_, (_, ad))| number("JobStatus", ad) == status).count() as u32
        };
        let (total, idle, running, held) = (all.len() as u32, count(1), count(2), count(5));
        let succeeded = total - idle - running - held;
        ClusterSummary {
            cluster,
            batch: format!("batch-{cluster}"),
            uid: format!("uid-{cluster}"),
            counts: Counts { total, idle, running, held, succeeded, failed: 0, removed: 0 },
            lingering: count(4),
            queued: queued()
                .next()
                .zip(queued().next_back())
                .map(|(low, high)| (low.0.1, high.0.1)),
            attributes: project(&all[0].1.1, SUMMARIZED.into_iter()),
            last_event: 0,
        }
    };
    Json(ClusterList { items: numbers.into_iter().map(summary).collect() })
}

async fn ads(jobs: State<Shared>, batch: Path<String>, query: Query<AdsQuery>) -> Json<AdPage> {
    let mut jobs = jobs.lock().unwrap();
    jobs.ad_queries.push(query.0.clone());
    let cluster = batch.strip_prefix("batch-").unwrap().parse().unwrap();
    let is_named = |index: u32| {
        let mut ranges = query.indexes.split(',').filter_map(|range| range.split_once('-'));
        let holds = |(low, high): (&str, &str)| {
            (low.parse().unwrap()..=high.parse().unwrap()).contains(&index)
        };
        query.indexes.is_empty() || ranges.any(holds)
    };
    let mut rest = jobs.ads.range((cluster, query.from)..=(cluster, u32::MAX));
    let chosen = rest.by_ref().take(PAGE_JOBS).filter(|(id, (scope, ad))| {
        let meets = query.constraint.is_empty() || eval(&query.constraint, ad).is_true();
        *scope == query.scope && is_named(id.1) && meets
    });
    let (mut shared, mut items) = (Vec::new(), Vec::new());
    for (id, (_, ad)) in chosen {
        let mut attributes = project(ad, query.projection.split(','));
        let mut common = attributes.split_off("K");
        // A job's own attribute wins.
        common.extend(attributes.keys().map(|name| (name.clone(), "error".into())));
        items.push(JobAd { index: id.1, shared: shared.len(), attributes });
        shared.push(common);
    }
    Json(AdPage { shared, items, next: rest.next().map(|(id, _)| id.1) })
}
