//! `backups`, each named for its AccessPoint. One has every namespace's jobs and files.

use std::sync::Arc;

use axum::{
    Extension, Json,
    extract::{
        Path, Query, State,
        rejection::{PathRejection, QueryRejection},
    },
    response::{IntoResponse, Response},
};
use kondor_crds::queue::{BACKUPS, BackupQuery, LAST_PART_HEADER, RestoreProgress, RestoreQuery};
use kondor_protocol::limits::MAX_UPLOAD_BYTES;

use super::{Context, body::Unread, format::OPAQUE};
use crate::{
    auth::{Access, User},
    failure::Failure,
};

pub async fn read(
    State(context): State<Arc<Context>>,
    Extension(user): Extension<User>,
    path: Result<Path<String>, PathRejection>,
    query: Result<Query<BackupQuery>, QueryRejection>,
) -> Result<Response, Failure> {
    let Path(name) = path?;
    context.gate.authorize(&user, Access::get(BACKUPS, None, &name)).await?;
    let part = context.backups.read(&name, query?.0).await?;
    Ok((OPAQUE, [(LAST_PART_HEADER, part.is_last.to_string())], part.data).into_response())
}

pub async fn write(
    State(context): State<Arc<Context>>,
    Extension(user): Extension<User>,
    path: Result<Path<String>, PathRejection>,
    query: Result<Query<RestoreQuery>, QueryRejection>,
    body: Unread,
) -> Result<Json<RestoreProgress>, Failure> {
    let Path(name) = path?;
    context
        .gate
        .authorize(&user, Access { verb: "update", ..Access::get(BACKUPS, None, &name) })
        .await?;
    let (Query(query), data) = (query?, body.whole(MAX_UPLOAD_BYTES).await?);
    context.backups.write(&name, query, data).await.map(Json)
}
