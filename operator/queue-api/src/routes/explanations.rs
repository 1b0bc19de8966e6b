//! `explanations`, each named for its JobBatch.

use std::sync::Arc;

use axum::{
    Extension,
    extract::{
        Path, Query, State,
        rejection::{PathRejection, QueryRejection},
    },
    response::Response,
};
use kondor_crds::queue::EXPLANATIONS;
use serde::Deserialize;

use super::{Context, batches::BatchPath, format::Format};
use crate::{auth::User, failure::Failure, why};

#[derive(Deserialize)]
pub struct Question {
    index: Option<u32>,
}

pub async fn get(
    State(context): State<Arc<Context>>,
    Extension(user): Extension<User>,
    format: Format,
    path: Result<Path<BatchPath>, PathRejection>,
    query: Result<Query<Question>, QueryRejection>,
) -> Result<Response, Failure> {
    let index = query?.index;
    let (namespace, name) = path?.0.authorize(&context, &user, EXPLANATIONS, None).await?;
    let outline = context.queue.outline(&namespace, &name).await?;
    Ok(format.one(why::explain(&context.queue, &context.pools, &outline, index).await?))
}
