//! What a ResourceQuota has left for slots on burst nodes.

use k8s_openapi::api::core::v1::{ResourceQuota, ScopedResourceSelectorRequirement};
use kondor_crds::quantity;

use crate::{ledger::facts::QuotaFacts, slot_pod::BURST_SLOT_PRIORITY_CLASS};

const SCOPES_OF_A_SLOT: [&str; 3] = ["NotTerminating", "NotBestEffort", "PriorityClass"];

/// `None` if it does not apply to them.
pub fn quota(quota: ResourceQuota) -> Option<QuotaFacts> {
    let spec = quota.spec?;
    let selector = spec.scope_selector.and_then(|it| it.match_expressions).unwrap_or_default();
    let in_scope = spec.scopes.iter().flatten().all(|it| SCOPES_OF_A_SLOT.contains(&it.as_str()));
    if !in_scope || !selector.iter().all(selects_a_slot) {
        return None;
    }
    let used = quota.status.and_then(|status| status.used).unwrap_or_default();
    let left = spec.hard?.into_iter().filter_map(|(name, hard)| {
        let used = used.get(&name).map_or(Ok(0), |it| quantity::parse(&it.0, 3)).ok()?;
        Some((name, quantity::parse(&hard.0, 3).ok()? - used))
    });
    let binds_every_slot = selector.iter().all(|it| it.operator == "Exists");
    Some(QuotaFacts { left: left.collect(), binds_every_slot })
}

fn selects_a_slot(requirement: &ScopedResourceSelectorRequirement) -> bool {
    let is_listed = requirement.values.iter().flatten().any(|it| it == BURST_SLOT_PRIORITY_CLASS);
    match requirement.operator.as_str() {
        "In" => is_listed && requirement.scope_name == "PriorityClass",
        "NotIn" => !is_listed && requirement.scope_name == "PriorityClass",
        "Exists" => SCOPES_OF_A_SLOT.contains(&requirement.scope_name.as_str()),
        _ => false,
    }
}
