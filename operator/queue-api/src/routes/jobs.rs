//! `batchjobs`, with their `log` and their `history`. Each asks RBAC before it looks anything up.

use std::{sync::Arc, time::Duration};

use axum::{
    Extension, Json,
    extract::{
        Path, Query, State,
        rejection::{PathRejection, QueryRejection},
    },
    response::{IntoResponse, Response},
};
use jiff::Timestamp;
use kondor_crds::queue::{
    BatchJob, JobHistory, JobName, KIND, LOG_PROGRESS_HEADER, LogQuery, PLURAL, dns_label,
};
use kube::core::ListMeta;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

use super::{
    Context,
    format::{Format, List, OPAQUE, table},
    list_query::ListQuery,
};
use crate::{
    auth::{Access, User},
    failure::Failure,
    queue::Page,
};

/// How long `wait=true` puts off an empty answer: well within the idle limits of proxies.
pub(super) const LOG_WAIT: Duration = Duration::from_secs(20);
const LOG_POLL: Duration = Duration::from_millis(500);

#[derive(Deserialize)]
pub struct ListPath {
    namespace: Option<String>,
}

#[derive(Deserialize)]
pub struct JobPath {
    namespace: String,
    name: String,
}

#[derive(Serialize)]
struct Jobs {
    items: Vec<BatchJob>,
}

impl JobPath {
    async fn authorize(
        self,
        context: &Context,
        user: &User,
        subresource: Option<&'static str>,
    ) -> Result<(String, JobName), Failure> {
        let namespace = dns_label(&self.namespace)?;
        let access = Access { subresource, ..Access::get(PLURAL, Some(&namespace), &self.name) };
        context.gate.authorize(user, access).await?;
        Ok((namespace, self.name.parse()?))
    }
}

pub async fn list(
    State(context): State<Arc<Context>>,
    Extension(user): Extension<User>,
    format: Format,
    path: Result<Path<ListPath>, PathRejection>,
    query: Result<Query<ListQuery>, QueryRejection>,
) -> Result<Response, Failure> {
    let selection = query?.selection(path?.namespace.as_deref())?;
    context.gate.authorize(&user, Access::list(PLURAL, selection.namespace.as_deref())).await?;

    let Page { jobs, next } = context.queue.list(&selection).await?;
    let metadata = ListMeta { continue_: next.map(|it| it.to_string()), ..ListMeta::default() };
    Ok(match format {
        Format::Table(objects) => table(jobs, metadata, objects, Timestamp::now()),
        Format::Json => Json(List::of(KIND, metadata, Jobs { items: jobs })).into_response(),
    })
}

pub async fn get(
    State(context): State<Arc<Context>>,
    Extension(user): Extension<User>,
    format: Format,
    path: Result<Path<JobPath>, PathRejection>,
) -> Result<Response, Failure> {
    let (namespace, name) = path?.0.authorize(&context, &user, None).await?;
    let job = context.queue.job(&namespace, &name).await?;
    Ok(format.one(job))
}

pub async fn history(
    State(context): State<Arc<Context>>,
    Extension(user): Extension<User>,
    path: Result<Path<JobPath>, PathRejection>,
) -> Result<Json<JobHistory>, Failure> {
    let (namespace, name) = path?.0.authorize(&context, &user, Some("history")).await?;
    context.queue.history(&namespace, &name).await.map(Json)
}

pub async fn log(
    State(context): State<Arc<Context>>,
    Extension(user): Extension<User>,
    path: Result<Path<JobPath>, PathRejection>,
    query: Result<Query<LogQuery>, QueryRejection>,
) -> Result<Response, Failure> {
    let Query(query) = query?;
    let (namespace, name) = path?.0.authorize(&context, &user, Some("log")).await?;
    let batch = context.queue.batch(&namespace, &name.batch).await?;
    let deadline = Instant::now() + LOG_WAIT;
    loop {
        let (progress, data) = context.queue.schedds.output(&batch, name.index, query).await?;
        let may_wait = query.wait && Instant::now() < deadline && !context.shutdown.is_cancelled();
        if !may_wait || progress.complete || !data.is_empty() {
            let progress = [(LOG_PROGRESS_HEADER, serde_json::json!(progress).to_string())];
            return Ok((OPAQUE, progress, data).into_response());
        }
        sleep(LOG_POLL).await;
    }
}
