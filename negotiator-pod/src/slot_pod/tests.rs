use std::sync::Arc;

use kondor_crds::SlotSpec;
use serde_json::{Value, json};

use super::*;
use crate::{
    ledger::{
        PlaceholderOrder,
        facts::{Customer, units},
    },
    observe,
    resources::Resources,
};

fn site() -> Site {
    let kondor = Installation {
        namespace: "kondor".into(),
        image: "kondor:1".into(),
        image_pull_secrets: Vec::new(),
    };
    Site { pool: "pool".into(), pool_uid: "uid".into(), startd: "fd00::1".parse().unwrap(), kondor }
}

fn customer() -> Customer {
    Customer { access_point: "queue".into(), shape: "key".into() }
}

fn slot_spec(mut job: Value) -> Arc<SlotSpec> {
    job["image"] = json!("app:1");
    job["command"] = json!(["true"]);
    Arc::new(SlotSpec::new("lab", "uid", None, &serde_json::from_value(job).unwrap()))
}

fn pod(job: Value, limits: Limits) -> Pod {
    let spec = slot_spec(job);
    let order = Order {
        claim: "claim".into(),
        customer: customer(),
        node: "a".into(),
        node_uid: "node-uid".into(),
        kind: Kind::Own,
        units: units(&spec.job.concurrency_limits),
        spec,
        tolerations: Vec::new(),
    };
    build(&site(), &order, limits)
}

fn spec(job: Value, limits: Limits) -> Value {
    serde_json::to_value(pod(job, limits).spec).unwrap()
}

#[test]
fn a_slot_is_recognised_before_it_is_bound_and_only_by_its_own_pool() {
    let job = json!({"podMetadata": {"labels": {"kondor.dev/shape": "another"}}});
    let pod = pod(job, Limits::Hard);
    let facts = observe::pod(&pod, "pool").unwrap();
    assert_eq!((facts.node.as_str(), facts.slot.unwrap().customer.shape.as_str()), ("a", "key"));
    assert_eq!(observe::pod(&pod, "other"), None);
}

#[test]
fn memory_and_devices_are_limits_and_cpu_only_where_the_namespace_insists() {
    let job = json!({"resources": {"requests": {"a.io/gpu": "1"}, "limits": {"memory": "1Gi"}}});
    let all = json!({"a.io/gpu": "1", "cpu": "1", "memory": "1Gi"});
    let hard = spec(job.clone(), Limits::Hard);
    assert_eq!(
        hard["containers"][0]["resources"],
        json!({"requests": all, "limits": {"a.io/gpu": "1", "memory": "1Gi"}})
    );
    assert_eq!(hard["initContainers"][0]["resources"]["limits"], json!({"memory": "1Gi"}));
    assert_eq!(spec(job, Limits::All)["containers"][0]["resources"]["limits"], all);
}

#[test]
fn only_folders_that_end_with_the_pod_are_wiped() {
    let job = json!({
        "volumes": [
            {"name": "data", "persistentVolumeClaim": {"claimName": "data"}},
            {"name": "cache", "emptyDir": {}},
        ],
        "volumeMounts": [
            {"name": "data", "mountPath": "/tmp/"},
            {"name": "cache", "mountPath": "/$(cache)"},
        ],
    });
    let command = pod(job, Limits::Hard).spec.unwrap().containers.remove(0).command.unwrap();
    assert_eq!(
        command.join(" "),
        "/kondor/bin/kondor-starter run --startd [fd00::1]:9618 --access-point queue --claim claim \
         --scratch /kondor/scratch --wipe /var/tmp --wipe /$$(cache)"
    );
}

#[test]
fn a_token_is_mounted_only_on_request() {
    for (job, is_mounted) in [
        (json!({}), false),
        (json!({"serviceAccountName": "a"}), true),
        (json!({"serviceAccountName": "a", "automountServiceAccountToken": false}), false),
        (json!({"automountServiceAccountToken": true}), true),
    ] {
        assert_eq!(spec(job, Limits::Hard)["automountServiceAccountToken"], is_mounted);
    }
}

#[test]
fn a_job_can_choose_its_user_but_not_root_or_a_writable_root() {
    let given = json!({"runAsUser": 7, "runAsNonRoot": false, "readOnlyRootFilesystem": false});
    assert_eq!(
        spec(json!({"securityContext": given}), Limits::Hard)["containers"][0]["securityContext"],
        json!({
            "runAsUser": 7,
            "runAsNonRoot": true,
            "readOnlyRootFilesystem": true,
            "allowPrivilegeEscalation": false,
            "capabilities": {"drop": ["ALL"]},
        })
    );
}

#[test]
fn a_slot_carries_its_units_and_its_node_whatever_the_job_says() {
    let annotations = json!({LIMIT_UNITS: "{}", NODE_UID: "other"});
    let job = json!({"concurrencyLimits": {"DB": 3}, "podMetadata": {"annotations": annotations}});
    let slot = observe::pod(&pod(job, Limits::Hard), "pool").unwrap().slot.unwrap();
    assert_eq!((slot.units["db"], slot.node_uid.as_str()), (3, "node-uid"));
}

fn placeholder_pod(selector: Value, volumes: Value) -> Pod {
    let order = PlaceholderOrder {
        name: "name".into(),
        customer: customer(),
        spec: slot_spec(json!({})),
        requests: Resources::default().with("cpu", 1500).with("a.io/gpu", 1).with("pods", 1),
        group: serde_json::from_value(json!({"name": "cloud", "selector": selector})).unwrap(),
        volumes: serde_json::from_value(volumes).unwrap(),
    };
    placeholder::build(&site(), &order)
}

#[test]
fn a_placeholder_asks_for_a_node_of_the_group_that_its_volumes_can_reach() {
    let one_of = |key: &str, value: &str| json!({"key": key, "operator": "In", "values": [value]});
    let zones = ["a", "b"].map(|zone| json!({"matchExpressions": [one_of("zone", zone)]}));
    let selector = json!({"matchLabels": {"pool": "burst"}});
    let pod = placeholder_pod(selector, json!([{"nodeSelectorTerms": zones}]));
    assert_eq!(observe::placeholder(&pod, "pool").unwrap().group, "cloud");

    let spec = json!(pod.spec);
    let terms = ["a", "b"].map(|zone| {
        json!({"matchExpressions": [one_of("pool", "burst"), one_of("zone", zone)], "matchFields": []})
    });
    let required =
        &spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
    assert_eq!(required["nodeSelectorTerms"], json!(terms));
    assert_eq!(
        spec["containers"][0]["resources"],
        json!({"requests": {"cpu": "1500m", "a.io/gpu": "1"}, "limits": {"a.io/gpu": "1"}})
    );
    assert_eq!(placeholder_pod(json!({}), json!([])).spec.unwrap().affinity, None);
}
