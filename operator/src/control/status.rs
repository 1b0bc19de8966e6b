//! Writes a status, and an Event for each condition that is news.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kondor_crds::INVALID_SPEC;
use kube::{Resource, ResourceExt, runtime::controller::Action};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Context, Error, Objects,
    conditions::{self, Finding},
    events::Notice,
};

/// False if the object has changed since it was read: its new version will be reconciled.
pub async fn write<K: Resource<DynamicType = ()>>(
    context: &Context,
    object: &K,
    before: &[Condition],
    status: Value,
) -> Result<bool, Error> {
    let after = conditions_of(&status);
    let version = object.resource_version();
    let patch = json!({"metadata": {"resourceVersion": version}, "status": status});
    match siblings(context, object).merge_status(&object.name_any(), &patch).await {
        Ok(true) => context.metrics.status_writes.with_label_values(&[K::kind(&())]).inc(),
        Ok(false) => return Ok(false),
        Err(kube::Error::Api(status)) if status.is_conflict() => return Ok(false),
        Err(error) => return Err(error.into()),
    }
    for condition in after {
        let Some(type_) = conditions::news(before, &condition) else { continue };
        let notice = Notice { type_, reason: condition.reason, note: condition.message };
        notice.record(&context.recorder, &object.object_ref(&())).await;
    }
    Ok(true)
}

/// Sets the condition `kind` to false on an object that passed the schema but can't be read.
pub async fn report_unreadable<K: Resource<DynamicType = ()>>(
    context: &Context,
    object: &K,
    kind: &'static str,
    error: &str,
) -> Result<Action, Error> {
    // The cache has only its metadata.
    if let Some(live) = siblings(context, object).get(&object.name_any()).await? {
        let before = conditions_of(&live.data["status"]);
        let message = format!("the operator can't read this object: {error}");
        let verdict = Finding::no(kind, INVALID_SPEC, message);
        let mut after = vec![verdict.stamp(&before, object.meta().generation, Timestamp::now())];
        after.extend(before.iter().filter(|it| it.type_ != kind).cloned());
        if after != before {
            write(context, object, &before, json!({"conditions": after})).await?;
        }
    }
    Ok(Action::await_change())
}

fn siblings<K: Resource<DynamicType = ()>>(context: &Context, object: &K) -> Objects {
    Objects::within::<K>(&context.client, object.meta().namespace.as_deref())
}

fn conditions_of(status: &Value) -> Vec<Condition> {
    Vec::deserialize(&status["conditions"]).unwrap_or_default()
}
