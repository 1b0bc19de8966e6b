//! Where the daemons' pods may run.

use kondor_crds::labels;
use serde_json::{Value, json};

/// In place of Kubernetes' five minutes, which begin once it has given the node up.
const SECONDS_ON_A_DEAD_NODE: u32 = 10;

/// An affinity for the nodes that meet all the expressions in any of these lists.
pub fn any_of(terms: impl IntoIterator<Item = Value>) -> Value {
    let terms: Value = terms.into_iter().map(|it| json!({"matchExpressions": it})).collect();
    let required = json!({"nodeSelectorTerms": terms});
    json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}})
}

/// Keeps a pod off borrowed and burst nodes, and has it replaced soon if its node dies.
pub fn keep_on_a_lasting_node(pod: &mut Value) {
    pod["affinity"] = any_of([json!([{"key": labels::TRANSIENT, "operator": "DoesNotExist"}])]);
    pod["tolerations"] = json!(["not-ready", "unreachable"].map(|trouble| json!({
        "key": format!("node.kubernetes.io/{trouble}"),
        "operator": "Exists",
        "effect": "NoExecute",
        "tolerationSeconds": SECONDS_ON_A_DEAD_NODE,
    })));
}
