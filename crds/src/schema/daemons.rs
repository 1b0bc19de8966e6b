//! The rules of the resources that stand for daemons: Pool and AccessPoint.

use serde_json::json;

use super::{
    Error,
    common::{self, MAX_DAEMON_NAME_LENGTH, MAX_ENTRIES, MAX_LABEL_LENGTH},
    editor::Field,
};

pub fn pool(root: &mut Field) -> Result<(), Error> {
    common::daemon_name(root);
    unready_at_first(root)?;
    root.at("spec.unusedClaimTimeout")?.set("maxLength", 32).rule(
        "self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) <= duration('24h')",
        "must be a duration of at most 24h, such as 10s or 2m30s",
    );
    let mut groups = root.at("spec.nodeGroups")?;
    // Order matters here, and a keyed list would merge Helm's groups with an admin's.
    groups.set("maxItems", MAX_ENTRIES).set("x-kubernetes-list-type", "atomic").rule(
        "self.all(group, self.exists_one(other, other.name == group.name))",
        "each group must have a name of its own",
    );
    let mut group = groups.items();
    common::dns_label(&mut group.at("name")?, MAX_LABEL_LENGTH);
    common::selector(&mut group.at("selector")?)?;
    common::tolerations(&mut group.at("tolerations")?)
}

pub fn access_point(root: &mut Field) -> Result<(), Error> {
    common::daemon_name(root);
    unready_at_first(root)?;
    root.at("spec")?.set("default", json!({}));
    common::dns_label(&mut root.at("spec.pool")?, MAX_DAEMON_NAME_LENGTH);
    common::selector(&mut root.at("spec.namespaceSelector")?)?;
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
