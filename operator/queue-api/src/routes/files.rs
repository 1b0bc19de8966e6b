//! `uploads`, `outputs` and `outputs/content`.

use std::sync::Arc;

use axum::{
    Extension, Json,
    extract::{
        Path, Query, State,
        rejection::{PathRejection, QueryRejection},
    },
    response::{IntoResponse, Response},
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Status;
use kondor_crds::queue::{
    ContentQuery, MissingUploads, OUTPUTS, OutputList, OutputsQuery, UPLOADS, UploadQuery,
    dns_label,
};
use kondor_protocol::limits::{MAX_CHECKED_UPLOADS, MAX_UPLOAD_BYTES};

use super::{Context, batches::BatchPath, body::Unread, format::OPAQUE};
use crate::{
    auth::{Access, User},
    failure::Failure,
};

/// A blob takes about 100 bytes, and more if it is indented.
const MAX_CHECK_BYTES: usize = 150 * MAX_CHECKED_UPLOADS;

pub async fn check(
    State(context): State<Arc<Context>>,
    Extension(user): Extension<User>,
    path: Result<Path<String>, PathRejection>,
    body: Unread,
) -> Result<Json<MissingUploads>, Failure> {
    let namespace = dns_label(&path?)?;
    context.gate.authorize(&user, Access::create(UPLOADS, &namespace)).await?;
    let check = body.json(MAX_CHECK_BYTES).await?;
    context.spools.check_uploads(&namespace, check).await.map(Json)
}

pub async fn upload(
    State(context): State<Arc<Context>>,
    Extension(user): Extension<User>,
    path: Result<Path<(String, String)>, PathRejection>,
    query: Result<Query<UploadQuery>, QueryRejection>,
    body: Unread,
) -> Result<Json<Status>, Failure> {
    let (Path((namespace, sha256)), Query(query)) = (path?, query?);
    let namespace = dns_label(&namespace)?;
    context.gate.authorize(&user, Access::update(UPLOADS, &namespace, &sha256)).await?;
    context.spools.upload(&namespace, sha256, query, body.stream(MAX_UPLOAD_BYTES)?).await?;
    Ok(Json(Status { status: Some("Success".into()), ..Status::default() }))
}

pub async fn outputs(
    State(context): State<Arc<Context>>,
    Extension(user): Extension<User>,
    path: Result<Path<BatchPath>, PathRejection>,
    query: Result<Query<OutputsQuery>, QueryRejection>,
) -> Result<Json<OutputList>, Failure> {
    let Query(query) = query?;
    let (namespace, name) = path?.0.authorize(&context, &user, OUTPUTS, None).await?;
    let batch = context.queue.batch(&namespace, &name).await?;
    context.spools.outputs(&context.queue, &batch, query).await.map(Json)
}

pub async fn download(
    State(context): State<Arc<Context>>,
    Extension(user): Extension<User>,
    path: Result<Path<BatchPath>, PathRejection>,
    query: Result<Query<ContentQuery>, QueryRejection>,
) -> Result<Response, Failure> {
    let Query(query) = query?;
    let (namespace, name) = path?.0.authorize(&context, &user, OUTPUTS, Some("content")).await?;
    let batch = context.queue.batch(&namespace, &name).await?;
    Ok((OPAQUE, context.spools.download(&context.queue, &batch, query).await?).into_response())
}
