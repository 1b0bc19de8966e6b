//! `jobactions` and `batchreports`.

use std::sync::Arc;

use axum::{
    Extension, Json,
    extract::{Path, State, rejection::PathRejection},
};
use kondor_crds::queue::{ACTIONS, ActionResult, BatchReport, REPORTS, dns_label, dns_subdomain};
use serde::Deserialize;

use super::{Context, body::Unread};
use crate::{
    auth::{Access, User},
    failure::Failure,
};

const MAX_ACTION_BYTES: usize = 1 << 20;

/// The path of something that has its JobBatch's name.
#[derive(Deserialize)]
pub struct BatchPath {
    namespace: String,
    name: String,
}

impl BatchPath {
    /// The namespace and the name, if the user may get that.
    pub(super) async fn authorize(
        self,
        context: &Context,
        user: &User,
        resource: &'static str,
        subresource: Option<&'static str>,
    ) -> Result<(String, String), Failure> {
        let (namespace, name) = (dns_label(&self.namespace)?, dns_subdomain(&self.name)?);
        let access = Access { subresource, ..Access::get(resource, Some(&namespace), &name) };
        context.gate.authorize(user, access).await?;
        Ok((namespace, name))
    }
}

pub async fn act(
    State(context): State<Arc<Context>>,
    Extension(user): Extension<User>,
    path: Result<Path<String>, PathRejection>,
    body: Unread,
) -> Result<Json<ActionResult>, Failure> {
    let namespace = dns_label(&path?)?;
    context.gate.authorize(&user, Access::create(ACTIONS, &namespace)).await?;
    let action = body.json(MAX_ACTION_BYTES).await?;
    context.queue.act(&namespace, &user.name, action).await.map(Json)
}

pub async fn report(
    State(context): State<Arc<Context>>,
    Extension(user): Extension<User>,
    path: Result<Path<BatchPath>, PathRejection>,
) -> Result<Json<BatchReport>, Failure> {
    let (namespace, name) = path?.0.authorize(&context, &user, REPORTS, None).await?;
    context.queue.report(&namespace, &name).await.map(Json)
}
