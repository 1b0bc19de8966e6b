//! The rules of the resources that stand for daemons: Pool and AccessPoint.

use serde_json::json;

use super::{
    Error,
    common::{self, MAX_DAEMON_NAME_LENGTH},
    editor::Field,
    fair_share::fair_share,
    node_groups::node_groups,
};

pub fn pool(root: &mut Field) -> Result<(), Error> {
    common::daemon_name(root);
    unready_at_first(root)?;
    common::duration(&mut root.at("spec.unusedClaimTimeout")?, "0s", "24h");
    common::duration(&mut root.at("spec.nodeLostAfter")?, "1s", "24h");
    common::duration(&mut root.at("spec.preemption.guaranteedRuntime")?, "0s", "8760h");
    limits(&mut root.at("spec")?)?;
    fair_share(&mut root.at("spec.fairShare")?)?;
    node_groups(&mut root.at("spec.nodeGroups")?)
}

fn limits(spec: &mut Field) -> Result<(), Error> {
    common::limit_names(&mut spec.at("limits")?);
    common::limit_names(&mut spec.at("limitSets")?);
    spec.at("limitSets")?.rule(
        "self.all(name, !name.contains('.'))",
        "a set's name has no dot: it is the part before the dot of its members' names",
    );
    for capacity in ["limits.*.capacity", "limitSets.*.capacity", "defaultLimit.capacity"] {
        common::count(&mut spec.at(capacity)?);
    }
    Ok(())
}

pub fn access_point(root: &mut Field) -> Result<(), Error> {
    common::daemon_name(root);
    unready_at_first(root)?;
    root.at("spec")?.set("default", json!({}));
    common::dns_label(&mut root.at("spec.pool")?, MAX_DAEMON_NAME_LENGTH);
    common::selector(&mut root.at("spec.namespaceSelector")?)?;
    common::count(&mut root.at("spec.maxJobsRunning")?);
    root.at("spec.storage")?.immutable("storageClassName");
    // Shrinking is left to the claim to refuse, so that a resize which failed can be taken back.
    root.at("spec.storage.size")?.rule(
        "isQuantity(string(self)) && quantity(string(self)).isGreaterThan(quantity('0'))",
        "must be a quantity above 0, such as 10Gi",
    );
    Ok(())
}

/// `helm install --wait` would pass a resource that has no status yet.
fn unready_at_first(root: &mut Field) -> Result<(), Error> {
    let unready = json!({
        "type": "Ready",
        "status": "False",
        "reason": "Pending",
        "message": "the operator has not seen this yet",
        "lastTransitionTime": "1970-01-01T00:00:00Z",
    });
    root.at("status")?.set("default", json!({"conditions": [unready]}));
    Ok(())
}
