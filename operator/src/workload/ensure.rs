//! Applies a manifest only when the live object has left it, so that a quiet pool writes nothing.

use kube::{Client, Resource, api::DynamicObject};
use serde_json::{Value, json};

use crate::{
    control::{Error, Objects},
    digest,
};

/// Shows that a field was dropped from the manifest, which a comparison of the rest would not.
const MANIFEST_DIGEST: &str = "kondor.dev/manifest-digest";
/// Maps in which a further key is no default, but changes what is selected.
const SELECTORS: [&str; 2] = ["selector", "nodeSelector"];

/// Returns the live object.
pub async fn ensure<K: Resource<DynamicType = ()>>(
    client: &Client,
    manifest: &Value,
) -> Result<DynamicObject, Error> {
    ensure_among(&Objects::own::<K>(client), manifest.clone()).await
}

async fn ensure_among(objects: &Objects, mut manifest: Value) -> Result<DynamicObject, Error> {
    manifest["metadata"]["annotations"][MANIFEST_DIGEST] = json!(digest::of(&manifest.to_string()));
    let name = manifest["metadata"]["name"].as_str().unwrap_or_default();
    if let Some(live) = objects.get(name).await? {
        if covers(&json!(live), &manifest) {
            return Ok(live);
        }
        // An apply leaves the defaults of RollingUpdate in place, and Recreate forbids them.
        if manifest["spec"]["strategy"]["type"] == "Recreate"
            && live.data["spec"]["strategy"]["type"] != "Recreate"
        {
            let strategy = json!({"type": "Recreate", "rollingUpdate": null});
            objects.merge(name, &json!({"spec": {"strategy": strategy}})).await?;
        }
    }
    tracing::info!(kind = manifest["kind"].as_str(), name, "applying");
    Ok(objects.apply(name, &manifest).await?)
}

/// Whether `live` has all that is `wanted`. It may have further fields, such as defaults.
fn covers(live: &Value, wanted: &Value) -> bool {
    match (live, wanted) {
        (_, Value::Object(fields)) => fields.iter().all(|(key, it)| {
            if SELECTORS.contains(&key.as_str()) {
                live[key] == *it
            } else {
                covers(&live[key], it)
            }
        }),
        (Value::Array(live), Value::Array(wanted)) => {
            live.len() == wanted.len() && live.iter().zip(wanted).all(|(a, b)| covers(a, b))
        }
        _ => live == wanted,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_further_key_in_a_selector_is_drift() {
        for field in ["selector", "nodeSelector"] {
            let wanted = json!({"spec": {field: {"a": "1"}}});
            assert!(covers(&wanted, &wanted));
            assert!(!covers(&json!({"spec": {field: {"a": "1", "b": "2"}}}), &wanted));
        }
    }

    #[test]
    fn defaults_are_no_drift_but_edits_are() {
        let wanted = json!({"replicas": 1, "ports": [{"port": 1}]});
        assert!(covers(&json!({"replicas": 1, "ports": [{"port": 1, "x": 2}], "y": 3}), &wanted));
        for edited in [
            json!({"replicas": 0, "ports": [{"port": 1}]}),
            json!({"replicas": 1, "ports": [{"port": 2}]}),
            json!({"replicas": 1, "ports": []}),
            json!({"replicas": 1}),
        ] {
            assert!(!covers(&edited, &wanted), "{edited}");
        }
    }
}
