//! Moves the operator, the negotiators and the schedds off nodes that may leave. Their affinity
//! counts only when they are scheduled.

use std::sync::Arc;

use k8s_openapi::api::core::v1::Pod;
use kondor_crds::labels;
use kube::{
    Resource, ResourceExt,
    api::ObjectMeta,
    runtime::{controller::Action, watcher::Config},
};
use serde::Deserialize;

use crate::control::{Context, Error, Objects};

#[derive(Clone, Debug, Deserialize, Resource)]
#[resource(inherit = Pod)]
pub struct DaemonPod {
    metadata: ObjectMeta,
    spec: Spec,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    node_name: Option<String>,
}

impl DaemonPod {
    pub fn node(&self) -> Option<&str> {
        self.spec.node_name.as_deref()
    }
}

pub fn daemon_pods() -> Config {
    let component = labels::COMPONENT;
    Config::default().labels(&format!(
        "app.kubernetes.io/name=kondor,{component} in (operator,negotiator,schedd)"
    ))
}

pub async fn evict(pod: Arc<DaemonPod>, context: Arc<Context>) -> Result<Action, Error> {
    let node = pod.node().and_then(|name| context.nodes.get(None, name));
    // With no refuge the marks are about to go, and nothing could replace the pod before that.
    if node.is_some_and(|it| it.labels().contains_key(labels::TRANSIENT))
        && super::has_refuge(&context, None)
    {
        tracing::info!(node = pod.node(), "moving a daemon off a node that may leave");
        Objects::own::<Pod>(&context.client).delete(&pod.name_any()).await?;
    }
    Ok(Action::await_change())
}
