use k8s_openapi::api::core::v1::{Node, Taint};
use kondor_crds::labels;
use kube::{Resource, ResourceExt, api::ObjectMeta};
use serde::Deserialize;

/// A Node without its status, which is most of its size.
#[derive(Clone, Debug, Deserialize, Resource)]
#[resource(inherit = Node)]
pub struct Host {
    pub metadata: ObjectMeta,
    #[serde(default)]
    spec: Spec,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Spec {
    unschedulable: bool,
    taints: Vec<Taint>,
}

impl Host {
    /// The Pool whose label it has.
    pub fn pool(&self) -> Option<&str> {
        self.labels().get(labels::POOL).map(String::as_str)
    }

    /// Whether a new pod that tolerates nothing can go there.
    pub fn is_schedulable(&self) -> bool {
        !self.spec.unschedulable
            && self.metadata.deletion_timestamp.is_none()
            && self.spec.taints.iter().all(|it| it.effect == "PreferNoSchedule")
    }
}
