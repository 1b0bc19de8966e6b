//! A slot's requests and limits.

use std::collections::BTreeMap;

use k8s_openapi::{
    api::core::v1::ResourceRequirements, apimachinery::pkg::api::resource::Quantity,
};
use kondor_crds::{
    JobTemplate,
    quantity::{self, BadQuantity},
};

use crate::{
    ledger::facts::Charge,
    resources::{CPU, DISK, MEMORY},
};

/// How a ResourceQuota or a LimitRange refuses a pod for a limit that it left out.
const CALLS_FOR_LIMITS: [&str; 3] =
    ["must specify limits.", "must be less than or equal to", "no limit is specified"];

/// Which requests are also limits, where the job gives none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limits {
    /// CPU stays a share, as in HTCondor's docker universe.
    Hard,
    All,
}

impl Limits {
    pub fn are_called_for_by(refusal: &str) -> bool {
        CALLS_FOR_LIMITS.iter().any(|phrase| refusal.contains(phrase))
    }
}

pub fn with_limits(requests: BTreeMap<String, Quantity>, which: Limits) -> ResourceRequirements {
    let mut limits = requests.clone();
    limits.retain(|name, _| which == Limits::All || (name != CPU && name != DISK));
    ResourceRequirements { requests: Some(requests), limits: Some(limits), claims: None }
}

pub fn of_slot(job: &JobTemplate, which: Limits) -> ResourceRequirements {
    let mut resources = with_limits(job.requests(), which);
    let given = job.resources.iter().flat_map(|it| it.limits.clone()).flatten();
    resources.limits.get_or_insert_default().extend(given);
    resources
}

pub fn quota_charge(job: &JobTemplate) -> Result<Charge, BadQuantity> {
    let ResourceRequirements { requests, limits, .. } = of_slot(job, Limits::All);
    let mut charge = Charge::from(["pods", "count/pods"].map(|name| (name.into(), 1000)));
    for (prefix, amounts) in [("", &requests), ("requests.", &requests), ("limits.", &limits)] {
        for (name, Quantity(amount)) in amounts.iter().flatten() {
            charge.insert(format!("{prefix}{name}"), quantity::parse(amount, 3)?);
        }
    }
    Ok(charge)
}

/// The slot's own amounts pass any LimitRange that the slot passes, and add nothing to the pod's.
pub fn of_own_container(job: &JobTemplate, which: Limits) -> ResourceRequirements {
    let mut resources = of_slot(job, which);
    for amounts in [&mut resources.requests, &mut resources.limits].into_iter().flatten() {
        amounts.retain(|name, _| [CPU, MEMORY, DISK].contains(&name.as_str()));
    }
    resources
}
