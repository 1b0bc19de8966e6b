//! `clusters`, `jobads` and `jobevents`: the queue as the `condor_*` commands see it.

use std::sync::Arc;

use axum::{
    Extension, Json,
    extract::{
        Path, Query, State,
        rejection::{PathRejection, QueryRejection},
    },
};
use kondor_crds::queue::{
    ADS, AdPage, AdsQuery, CLUSTERS, ClusterList, ClustersQuery, EVENTS, EventPage, EventsQuery,
    Reservation, ReservationRequest, dns_label,
};
use tokio::time::Instant;

use super::{Context, batches::BatchPath, body::Unread, jobs::LOG_WAIT};
use crate::{
    auth::{Access, User},
    failure::Failure,
};

const MAX_RESERVATION_BYTES: usize = 1 << 10;

pub async fn reserve(
    State(context): State<Arc<Context>>,
    Extension(user): Extension<User>,
    path: Result<Path<String>, PathRejection>,
    body: Unread,
) -> Result<Json<Reservation>, Failure> {
    let namespace = dns_label(&path?)?;
    context.gate.authorize(&user, Access::create(CLUSTERS, &namespace)).await?;
    let ReservationRequest { access_point } = body.json(MAX_RESERVATION_BYTES).await?;
    context.queue.reserve(&namespace, &access_point).await.map(Json)
}

pub async fn list(
    State(context): State<Arc<Context>>,
    Extension(user): Extension<User>,
    path: Result<Path<String>, PathRejection>,
    query: Result<Query<ClustersQuery>, QueryRejection>,
) -> Result<Json<ClusterList>, Failure> {
    let namespace = dns_label(&path?)?;
    context.gate.authorize(&user, Access::list(CLUSTERS, Some(&namespace))).await?;
    context.queue.clusters(&namespace, query?.0).await.map(Json)
}

pub async fn ads(
    State(context): State<Arc<Context>>,
    Extension(user): Extension<User>,
    path: Result<Path<BatchPath>, PathRejection>,
    query: Result<Query<AdsQuery>, QueryRejection>,
) -> Result<Json<AdPage>, Failure> {
    let (namespace, name) = path?.0.authorize(&context, &user, ADS, None).await?;
    context.queue.ads(&namespace, &name, query?.0).await.map(Json)
}

pub async fn events(
    State(context): State<Arc<Context>>,
    Extension(user): Extension<User>,
    path: Result<Path<(String, String)>, PathRejection>,
    query: Result<Query<EventsQuery>, QueryRejection>,
) -> Result<Json<EventPage>, Failure> {
    let (namespace, access_point) = path?.0;
    let (namespace, access_point) = (dns_label(&namespace)?, dns_label(&access_point)?);
    let events = Access::get(EVENTS, Some(&namespace), &access_point);
    context.gate.authorize(&user, Access { subresource: Some("log"), ..events }).await?;
    let query = EventsQuery { access_point, ..query?.0 };
    let deadline = Instant::now() + LOG_WAIT;
    let may_wait = || Instant::now() < deadline && !context.shutdown.is_cancelled();
    context.queue.events(&namespace, query, may_wait).await.map(Json)
}
