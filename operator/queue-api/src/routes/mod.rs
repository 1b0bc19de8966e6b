//! The routes, and what every call passes through.

mod discovery;
mod explanations;
mod format;
mod jobs;
mod list_query;
mod pools;

use std::{sync::Arc, time::Duration};

use axum::{
    Extension, Router,
    extract::{Request, State},
    middleware::{Next, from_fn_with_state},
    response::Response,
    routing::get,
};
use http::Method;
use kondor_crds::queue::{API_VERSION, EXPLANATIONS, GROUP, MACHINES, PLURAL, SHARES};
use tokio::{
    sync::Semaphore,
    time::{Instant, timeout},
};
use tokio_util::sync::CancellationToken;

use crate::{
    auth::{Gate, Peer},
    failure::Failure,
    metrics::{Metrics, Route},
    pools::Pools,
    queue::Queue,
};

/// Below the 60 s after which the API server gives up, so that the caller hears the cause.
const DEADLINE: Duration = Duration::from_secs(45);
const MAX_JOB_CALLS: usize = 64;
/// These are counted apart, so that those who follow output cannot crowd out a list.
const MAX_LOG_CALLS: usize = 128;
const MAX_POOL_CALLS: usize = 32;
/// Each has a negotiator judge every node.
const MAX_EXPLANATION_CALLS: usize = 32;

struct Context {
    gate: Gate,
    queue: Queue,
    pools: Pools,
    shutdown: CancellationToken,
}

pub fn router(
    gate: Gate,
    queue: Queue,
    pools: Pools,
    metrics: &'static Metrics,
    shutdown: CancellationToken,
) -> Router {
    let version = format!("/apis/{API_VERSION}");
    let namespaced = format!("{version}/namespaces/{{namespace}}/{PLURAL}");
    let at_most = |calls| from_fn_with_state(Arc::new(Semaphore::new(calls)), bound);
    let jobs = Router::new()
        .route(&format!("{version}/{PLURAL}"), get(jobs::list))
        .route(&namespaced, get(jobs::list))
        .route(&format!("{namespaced}/{{name}}"), get(jobs::get))
        .route_layer(at_most(MAX_JOB_CALLS));
    let logs = Router::new()
        .route(&format!("{namespaced}/{{name}}/log"), get(jobs::log))
        .route_layer(at_most(MAX_LOG_CALLS));
    let of_pools = Router::new()
        .route(&format!("{version}/{MACHINES}"), get(pools::machines))
        .route(&format!("{version}/{MACHINES}/{{name}}"), get(async || Failure::ListOnly(MACHINES)))
        .route(&format!("{version}/{MACHINES}/{{name}}/ad"), get(pools::machine_ad))
        .route(&format!("{version}/{SHARES}"), get(pools::shares))
        .route(&format!("{version}/{SHARES}/{{name}}"), get(async || Failure::ListOnly(SHARES)))
        .route_layer(at_most(MAX_POOL_CALLS));
    let explained = format!("{version}/namespaces/{{namespace}}/{EXPLANATIONS}");
    let explanations = Router::new()
        .route(&format!("{version}/{EXPLANATIONS}"), get(async || Failure::GetOnly))
        .route(&explained, get(async || Failure::GetOnly))
        .route(&format!("{explained}/{{name}}"), get(explanations::get))
        .route_layer(at_most(MAX_EXPLANATION_CALLS));
    Router::new()
        .route("/apis", get(discovery::groups))
        .route(&format!("/apis/{GROUP}"), get(discovery::group))
        .route(&version, get(discovery::resources))
        .merge(jobs)
        .merge(logs)
        .merge(of_pools)
        .merge(explanations)
        .fallback(async || Failure::NoSuchRoute)
        .method_not_allowed_fallback(async |method: Method| {
            Failure::UnsupportedVerb(method.to_string())
        })
        .layer(from_fn_with_state(gate.clone(), authenticate))
        .layer(from_fn_with_state(metrics, measure))
        .with_state(Arc::new(Context { gate, queue, pools, shutdown }))
}

async fn measure(
    State(metrics): State<&'static Metrics>,
    request: Request,
    next: Next,
) -> Response {
    let route = Route::of(request.uri().path());
    let began = Instant::now();
    let response = next.run(request).await;
    metrics.answered(route, response.status(), began.elapsed());
    response
}

async fn authenticate(
    State(gate): State<Gate>,
    Extension(peer): Extension<Peer>,
    mut request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let user = gate.authenticate(&peer, request.headers())?;
    request.extensions_mut().insert(user);
    Ok(next.run(request).await)
}

async fn bound(
    State(places): State<Arc<Semaphore>>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let _place = places.try_acquire().map_err(|_| Failure::Busy)?;
    timeout(DEADLINE, next.run(request)).await.map_err(|_| Failure::Timeout)
}
