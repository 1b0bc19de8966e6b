use serde_json::{Value, from_value, json};

use super::*;

fn base() -> Value {
    json!({
        "image": "a:1",
        "command": ["x"],
        "args": ["1", "2"],
        "env": [{"name": "KEY", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}}],
        "resources": {"requests": {"cpu": "1", "memory": "1Gi"}},
        "timeLimit": "1h",
        "upload": "0".repeat(64),
    })
}

fn apply(patch: Value) -> Result<JobTemplate, BadVariant> {
    from_value::<Variant>(patch).unwrap().apply(&from_value(base()).unwrap())
}

#[test]
fn maps_are_merged_and_lists_replaced_and_null_unsets() {
    let patched = apply(json!({
        "args": ["3"],
        "env": [base()["env"][0], {"name": "BASH_FUNC_f%%", "value": ""}],
        "resources": {"requests": {"cpu": 2}},
        "timeLimit": null,
        "inputs": [{"path": "./"}, {"path": "data/"}, {"url": "$(url)", "name": "in"}],
        "outputs": [{"path": "a", "to": "s3://b/", "optional": false}, {"path": "b", "to": "c/"}],
        "priority": 0,
    }))
    .unwrap();
    assert_eq!(patched.args, ["3"]);
    assert_eq!(json!(patched.requests()), json!({"cpu": "2", "memory": "1Gi"}));
    assert_eq!((patched.time_limit, patched.env.len(), patched.command.len()), (None, 2, 1));
}

#[test]
fn each_variable_field_is_one_of_the_template() {
    let schema = schemars::schema_for!(JobTemplate);
    for field in VARIABLE_FIELDS {
        assert!(schema.as_value()["properties"][field].is_object(), "{field}");
    }
}

#[test]
fn a_pods_rights_and_volumes_are_out_of_reach() {
    for field in
        ["securityContext", "volumes", "serviceAccountName", "podMetadata", "upload", "imge"]
    {
        assert_eq!(apply(json!({field: null})), Err(BadVariant::Fixed(field.into())));
    }
}

#[test]
fn an_unknown_field_is_named_at_any_depth() {
    for (patch, path) in [
        (json!({"resources": {"request": {"cpu": 1}}}), "resources.request.cpu"),
        (json!({"outputs": [{"path": "a"}, {"path": "b", "as": "c"}]}), "outputs.1.as"),
    ] {
        assert_eq!(apply(patch), Err(BadVariant::Unknown(path.into())));
    }
}

#[test]
fn what_the_crd_would_refuse_is_refused() {
    for patch in [
        json!({"image": "a b"}),
        json!({"imagePullPolicy": "Often"}),
        json!({"command": [""]}),
        json!({"args": [1]}),
        json!({"network": "Bridge"}),
        json!({"env": [{"name": "A=B"}]}),
        json!({"env": vec![json!({"name": "A"}); 1025]}),
        json!({"env": [{"name": "A", "valueFrom": {"secretKeyRef": {"name": "t", "key": "k"}}}]}),
        json!({"envFromMachine": {"": "1"}}),
        json!({"resources": {"limits": {"cpu": "-1"}}}),
        json!({"resources": {"claims": [{"name": "a"}]}}),
        json!({"timeLimit": "-1s"}),
        json!({"retryBackoff": "25h"}),
        json!({"maxRetries": 1001}),
        json!({"retryMemory": ["2Gi", "2048Mi"]}),
        json!({"retryMemory": ["much"]}),
        json!({"successExitCodes": [256]}),
        json!({"noRetryExitCodes": [0]}),
        json!({"rank": "1".repeat(8193)}),
        json!({"concurrencyLimits": {"db": 1, "DB": 1}}),
        json!({"concurrencyLimits": {"db": 1}, "concurrencyLimitsExpr": "Net"}),
        json!({"inputs": [{}]}),
        json!({"inputs": [{"path": "../a"}]}),
        json!({"inputs": [{"url": "file:///etc/passwd"}]}),
        json!({"inputs": [{"url": "s3://b/", "sha256": "0".repeat(64)}]}),
        json!({"outputs": [{"path": "a", "to": "https://b/c"}]}),
        json!({"outputDestination": "s3:///"}),
        json!({"stdin": "/a/../b"}),
        json!({"checkpoint": {"paths": []}}),
    ] {
        let refusal = apply(patch.clone()).unwrap_err().to_string();
        assert!(
            refusal.starts_with(patch.as_object().unwrap().keys().next().unwrap()),
            "{refusal}"
        );
    }
}
