use std::collections::BTreeMap;

use k8s_openapi::{
    api::core::v1::{
        EnvFromSource, EnvVar, LocalObjectReference, PodSecurityContext, ResourceRequirements,
        SecurityContext, Toleration, Volume, VolumeMount,
    },
    apimachinery::pkg::api::resource::Quantity,
};
use kube::core::Duration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const DEFAULT_REQUESTS: [(&str, &str); 2] = [("cpu", "1"), ("memory", "128Mi")];

/// What each job runs, and in what container.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobTemplate {
    /// The container image. It needs no shell and no libc.
    pub image: String,
    /// When the image is pulled for a new slot. The default is as for a pod.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_pull_policy: Option<String>,
    /// Secrets in the batch's namespace with which to pull the image.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub image_pull_secrets: Vec<LocalObjectReference>,
    /// The program and its first arguments. The image's ENTRYPOINT and CMD are not used.
    /// `$(name)` expands an item's variable, `Process`, `Cluster` or an environment variable.
    pub command: Vec<String>,
    /// Further arguments, in which `$(name)` expands as in `command`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// Environment variables. In a `value`, `$(name)` expands as in `command`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub env: Vec<EnvVar>,
    /// ConfigMaps and Secrets whose keys become environment variables.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub env_from: Vec<EnvFromSource>,
    /// Where the job starts. Unset or relative: in or below a folder that is emptied between jobs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub working_dir: Option<String>,
    /// What one job needs: by default 1 CPU and 128Mi. Memory is a hard limit and CPU a share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<ResourceRequirements>,
    /// Volumes, as in a pod. Names that start with `kondor-` are reserved.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub volumes: Vec<Volume>,
    /// Where the volumes appear. `/kondor` is reserved.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub volume_mounts: Vec<VolumeMount>,
    /// The container's security settings. Root, privileges and a writable root are refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub security_context: Option<SecurityContext>,
    /// The pod's security settings, such as `fsGroup`. Root is refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod_security_context: Option<PodSecurityContext>,
    /// The slots' service account. Its token is mounted only if this is set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service_account_name: Option<String>,
    /// Whether the token is mounted, whatever `serviceAccountName` says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub automount_service_account_token: Option<bool>,
    /// Labels that a node must have to run these jobs.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub node_selector: BTreeMap<String, String>,
    /// Taints that these jobs tolerate, beside those that the Pool's node group does.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tolerations: Vec<Toleration>,
    /// Labels and annotations for the slot pods.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod_metadata: Option<PodMetadata>,
    /// How often a job that fails is run again. An eviction or a lost node uses no retry.
    #[serde(default)]
    pub max_retries: u32,
    /// The units of the Pool's `limits` that one job uses, by names that ignore case.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub concurrency_limits: BTreeMap<String, u32>,
    /// A ClassAd expression that gives the limits for each machine, as a string such as
    /// `"db:2,net"`. Not with `concurrencyLimits`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub concurrency_limits_expr: Option<String>,
    /// How long one job takes, such as `90m`. It is not started on a node that leaves sooner, and
    /// not stopped if it takes longer. Unset: judged by the batch's finished jobs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_runtime: Option<Duration>,
    /// A ClassAd expression that a machine must make true, such as `TARGET.HasScratchSSD`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requirements: Option<String>,
    /// A ClassAd expression. Of the machines that have room, that with the highest value is taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rank: Option<String>,
    /// Among one owner's batches, the highest goes first. It is 0 if unset, and may be negative.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub priority: i32,
    /// ClassAd expressions to add to the job's ad, by names that ignore case. A string needs
    /// quotes of its own, as in `Project: '"atlas"'`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub attributes: BTreeMap<String, String>,
}

impl JobTemplate {
    /// What one job requests, with the defaults.
    pub fn requests(&self) -> BTreeMap<String, Quantity> {
        let given = self.resources.clone().unwrap_or_default();
        let defaults =
            DEFAULT_REQUESTS.map(|(name, amount)| (name.into(), Quantity(amount.into())));
        // As in a pod, a limit alone is the request too.
        defaults
            .into_iter()
            .chain(given.limits.into_iter().chain(given.requests).flatten())
            .collect()
    }
}

/// Whether a resource counts whole GPUs, as `nvidia.com/gpu` does.
pub fn is_gpu(resource: &str) -> bool {
    resource.ends_with("/gpu") || matches!(resource, "gpu.intel.com/i915" | "gpu.intel.com/xe")
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PodMetadata {
    /// Added to Kondor's own, which can't be set here.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// Added to Kondor's own.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
}
