//! `machines`, `machines/ad` and `shares`: what the negotiators know of their Pools.

use std::sync::Arc;

use axum::{
    Extension, Json,
    extract::{
        Path, Query, State,
        rejection::{PathRejection, QueryRejection},
    },
    response::{AppendHeaders, IntoResponse, Response},
};
use http::header::WARNING;
use jiff::Timestamp;
use kondor_crds::queue::{
    MACHINE_KIND, MACHINES, MachineAd, PooledList, SHARE_KIND, SHARES, UnavailablePool,
    dns_subdomain,
};
use kube::core::ListMeta;

use super::{
    Context,
    format::{Format, List, Tabular, table},
    list_query::ListQuery,
};
use crate::{
    auth::{Access, User},
    failure::Failure,
};

pub async fn machines(
    State(context): State<Arc<Context>>,
    Extension(user): Extension<User>,
    format: Format,
    query: Result<Query<ListQuery>, QueryRejection>,
) -> Result<Response, Failure> {
    let pool = query?.pool(MACHINES)?;
    context.gate.authorize(&user, Access::list(MACHINES, None)).await?;
    Ok(respond(format, MACHINE_KIND, context.pools.machines(pool.as_deref()).await?))
}

pub async fn machine_ad(
    State(context): State<Arc<Context>>,
    Extension(user): Extension<User>,
    path: Result<Path<String>, PathRejection>,
) -> Result<Json<MachineAd>, Failure> {
    let node = dns_subdomain(&path?)?;
    let access = Access { subresource: Some("ad"), ..Access::get(MACHINES, None, &node) };
    context.gate.authorize(&user, access).await?;
    context.pools.machine_ad(&node).await.map(Json)
}

pub async fn shares(
    State(context): State<Arc<Context>>,
    Extension(user): Extension<User>,
    format: Format,
    query: Result<Query<ListQuery>, QueryRejection>,
) -> Result<Response, Failure> {
    let pool = query?.pool(SHARES)?;
    context.gate.authorize(&user, Access::list(SHARES, None)).await?;
    Ok(respond(format, SHARE_KIND, context.pools.shares(pool.as_deref()).await?))
}

fn respond(format: Format, item_kind: &str, list: PooledList<impl Tabular>) -> Response {
    let warnings: Vec<_> = list.unavailable.iter().map(|it| (WARNING, warning(it))).collect();
    let body = match format {
        Format::Table(objects) => table(list.items, ListMeta::default(), objects, Timestamp::now()),
        Format::Json => Json(List::of(item_kind, ListMeta::default(), list)).into_response(),
    };
    (AppendHeaders(warnings), body).into_response()
}

/// In the form that kubectl prints, whatever its output format: a code, an agent and a quoted string.
fn warning(pool: &UnavailablePool) -> String {
    let is_plain = |it: char| matches!(it, ' '..='~') && !matches!(it, '"' | '\\');
    format!("299 - \"{}\"", pool.to_string().replace(|it| !is_plain(it), "?"))
}
