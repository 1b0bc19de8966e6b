//! A slot's variables. The starter adds those of each job.

use k8s_openapi::api::core::v1::EnvVar;
use kondor_crds::{JobTemplate, quantity};

use crate::ledger::Order;

/// The vendors' runtimes give a container the GPUs that these name, and CUDA images name them all.
const GPU_SELECTORS: [&str; 2] = ["NVIDIA_VISIBLE_DEVICES", "AMD_VISIBLE_DEVICES"];

/// A container's `env` wins over its image's and its `envFrom`.
pub fn of_slot(order: &Order) -> Vec<EnvVar> {
    let job = &order.spec.job;
    let variable = |name: &str, value: &str| EnvVar {
        name: name.into(),
        value: Some(value.into()),
        value_from: None,
    };
    let hidden: &[_] = if asks_for_gpu(job) { &[] } else { &GPU_SELECTORS };
    let mut variables = vec![variable("KONDOR_NODE", order.node.as_str())];
    variables.extend(job.env.iter().filter(|it| !hidden.contains(&it.name.as_str())).cloned());
    variables.extend(hidden.iter().map(|name| variable(name, "none")));
    variables
}

/// A part of one counts too, such as `nvidia.com/mig-1g.5gb` or `aliyun.com/gpu-mem`.
fn asks_for_gpu(job: &JobTemplate) -> bool {
    job.requests().iter().any(|(name, amount)| {
        (name.contains("gpu") || name.starts_with("nvidia.com/"))
            && quantity::parse(&amount.0, 0).is_ok_and(|it| it > 0)
    })
}
