//! `machines`, which can only be listed.

use std::sync::Arc;

use axum::{
    Extension, Json,
    extract::{Query, State, rejection::QueryRejection},
    response::{AppendHeaders, IntoResponse, Response},
};
use http::header::WARNING;
use jiff::Timestamp;
use kondor_crds::queue::{MACHINE_KIND, MACHINES, UnavailablePool};
use kube::core::ListMeta;

use super::{
    Context,
    format::{Format, List, table},
    list_query::ListQuery,
};
use crate::{
    auth::{Access, User},
    failure::Failure,
};

pub async fn list(
    State(context): State<Arc<Context>>,
    Extension(user): Extension<User>,
    format: Format,
    query: Result<Query<ListQuery>, QueryRejection>,
) -> Result<Response, Failure> {
    let pool = query?.pool()?;
    context.gate.authorize(&user, Access::list(MACHINES, None)).await?;

    let machines = context.pools.machines(pool.as_deref()).await?;
    let warnings: Vec<_> = machines.unavailable.iter().map(|it| (WARNING, warning(it))).collect();
    let body = match format {
        Format::Table(objects) => {
            table(machines.items, ListMeta::default(), objects, Timestamp::now())
        }
        Format::Json => Json(List::of(MACHINE_KIND, ListMeta::default(), machines)).into_response(),
    };
    Ok((AppendHeaders(warnings), body).into_response())
}

/// In the form that kubectl prints, whatever its output format: a code, an agent and a quoted string.
fn warning(pool: &UnavailablePool) -> String {
    let is_plain = |it: char| matches!(it, ' '..='~') && !matches!(it, '"' | '\\');
    format!("299 - \"{}\"", pool.to_string().replace(|it| !is_plain(it), "?"))
}
