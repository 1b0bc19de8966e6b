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
use kondor_crds::queue::{EXPLANATIONS, dns_label, dns_subdomain};
use serde::Deserialize;

use super::{Context, format::Format};
use crate::{
    auth::{Access, User},
    failure::Failure,
    why,
};

#[derive(Deserialize)]
pub struct Question {
    index: Option<u32>,
}

pub async fn get(
    State(context): State<Arc<Context>>,
    Extension(user): Extension<User>,
    format: Format,
    path: Result<Path<(String, String)>, PathRejection>,
    query: Result<Query<Question>, QueryRejection>,
) -> Result<Response, Failure> {
    let (Path((namespace, name)), index) = (path?, query?.index);
    let (namespace, name) = (dns_label(&namespace)?, dns_subdomain(&name)?);
    context.gate.authorize(&user, Access::get(EXPLANATIONS, Some(&namespace), &name)).await?;

    let outline = context.queue.outline(&namespace, &name).await?;
    Ok(format.one(why::explain(&context.queue, &context.pools, &outline, index).await?))
}
