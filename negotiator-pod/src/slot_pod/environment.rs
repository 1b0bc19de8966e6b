//! A slot's variables. The starter adds those of each job.

use k8s_openapi::api::core::v1::EnvVar;
use kondor_crds::{JobTemplate, quantity};
use kondor_protocol::{
    gpus::{GPU_SELECTORS, NO_GPU},
    variables::escape,
};

use crate::ledger::{Order, Work};

/// A container's `env` wins over its image's and its `envFrom`.
pub fn of_slot(order: &Order, work: &Work) -> Vec<EnvVar> {
    let job = &order.spec.job;
    let variable = |name: &str, value: &str| EnvVar {
        name: name.into(),
        value: Some(value.into()),
        value_from: None,
    };
    let hidden: &[_] = if asks_for_gpu(job) { &[] } else { &GPU_SELECTORS };
    let mut variables = vec![variable("KONDOR_NODE", order.node.as_str())];
    variables.extend(work.env.iter().map(|(name, value)| variable(name, &escape(value))));
    variables.extend(job.env.iter().cloned());
    variables.retain(|it| !hidden.contains(&it.name.as_str()));
    variables.extend(hidden.iter().map(|name| variable(name, NO_GPU)));
    variables
}

/// A part of one counts too, such as `nvidia.com/mig-1g.5gb` or `aliyun.com/gpu-mem`.
fn asks_for_gpu(job: &JobTemplate) -> bool {
    job.requests().iter().any(|(name, amount)| {
        (name.contains("gpu") || name.starts_with("nvidia.com/"))
            && quantity::parse(&amount.0, 0).is_ok_and(|it| it > 0)
    })
}
