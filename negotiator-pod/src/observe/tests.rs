use k8s_openapi::api::core::v1::Pod;
use kondor_protocol::v1::{Cause, Ending};
use serde_json::{Value, json};

use super::{guest, phase::phase, pod, quota};
use crate::{
    ledger::facts::{Phase, Trouble, TroubleKind},
    resources::{CPU, PODS, Resources},
};

fn from(value: Value) -> Pod {
    serde_json::from_value(value).unwrap()
}

fn container(cpu: &str) -> Value {
    json!({"name": "c", "resources": {"requests": {"cpu": cpu}}})
}

#[test]
fn requests_are_counted_as_the_scheduler_counts_them() {
    let mut sidecar = container("1");
    sidecar["restartPolicy"] = json!("Always");
    for (mut spec, millicpus) in [
        (json!({"initContainers": [container("1")]}), 2500),
        (json!({"initContainers": [container("4")]}), 4000),
        (json!({"initContainers": [container("3"), sidecar]}), 3500),
        (json!({"initContainers": [sidecar, container("3")]}), 4000),
        (json!({"overhead": {"cpu": "250m"}}), 2750),
        (json!({"resources": {"requests": {"cpu": "6"}}}), 6000),
    ] {
        spec["nodeName"] = json!("a");
        spec["containers"] = json!([container("2"), container("500m")]);
        let requests = pod(&from(json!({"spec": spec})), "pool").unwrap().requests;
        assert_eq!(requests, Resources::default().with(CPU, millicpus).with(PODS, 1), "{spec}");
    }
}

#[test]
fn a_pod_holds_room_from_its_nomination_to_its_end() {
    let node = |name: Option<&str>, status| {
        let given = from(json!({"spec": {"nodeName": name, "containers": []}, "status": status}));
        pod(&given, "pool").map(|it| it.node.to_string())
    };
    assert_eq!(node(None, json!({"phase": "Pending"})), None);
    assert_eq!(node(None, json!({"nominatedNodeName": "a"})), Some("a".into()));
    assert_eq!(node(Some("a"), json!({"phase": "Running"})), Some("a".into()));
    assert_eq!(node(Some("a"), json!({"phase": "Succeeded"})), None);
}

fn in_state(name: &str, state: Value) -> Value {
    json!([{"name": name, "image": "app:1", "containerID": "id", "state": state}])
}

#[test]
fn a_status_gives_the_phase() {
    let slot = |state| json!({"containerStatuses": in_state("slot", state)});
    let over = |state| json!({"phase": "Failed", "containerStatuses": in_state("slot", state)});
    let stuck = |kind, message: &str| Phase::Stuck(Trouble { kind, message: message.into() });
    let ended = |cause: Cause, detail: &str| {
        Phase::Ended(Ending { cause: cause.into(), detail: detail.into() })
    };
    let unpulled = json!({"waiting": {"reason": "ErrImagePull", "message": "not found"}});
    let overflow = "Usage of EmptyDir volume \"v\" exceeds the limit \"1Mi\".";
    let condition = |kind, value| json!([{"type": kind, "status": value, "message": "why"}]);
    for (status, expected) in [
        (json!({"phase": "Pending"}), Phase::Preparing),
        (
            json!({"conditions": condition("PodScheduled", "False")}),
            stuck(TroubleKind::Unschedulable, "why"),
        ),
        (slot(json!({"waiting": {"reason": "PodInitializing"}})), Phase::Starting),
        (slot(unpulled.clone()), stuck(TroubleKind::NotPulled, "could not pull app:1: not found")),
        (
            json!({"initContainerStatuses": in_state("install-starter", unpulled)}),
            stuck(TroubleKind::NotStarted, "not found"),
        ),
        (slot(json!({"running": {}})), Phase::Running),
        (slot(json!({"terminated": {"exitCode": 0}})), Phase::Running),
        (
            over(json!({"terminated": {"exitCode": 137, "reason": "OOMKilled"}})),
            ended(Cause::OutOfMemory, "its slot was killed at the memory limit"),
        ),
        (
            over(json!({"terminated": {"exitCode": 137, "reason": "Error"}})),
            ended(Cause::Lost, "its slot ended with code 137"),
        ),
        (json!({"phase": "Failed", "message": overflow}), ended(Cause::OutOfDisk, overflow)),
        (
            json!({"phase": "Failed", "conditions": condition("DisruptionTarget", "True")}),
            ended(Cause::Lost, "why"),
        ),
    ] {
        assert_eq!(phase(&from(json!({"status": status}))), expected, "{status}");
    }
}

#[test]
fn only_a_waiting_pod_that_may_not_preempt_is_a_guest() {
    let lacks_room = |policy: &str, why: &str| {
        let conditions = json!([{"type": "PodScheduled", "status": "False", "message": why}]);
        let spec = json!({"preemptionPolicy": policy, "containers": []});
        guest(&from(json!({"spec": spec, "status": {"conditions": conditions}})))
            .map(|it| it.lacks_room)
    };
    assert_eq!(lacks_room("Never", "0/2 nodes are available: 2 Insufficient cpu."), Some(true));
    assert_eq!(lacks_room("Never", "persistentvolumeclaim not found"), Some(false));
    assert_eq!(lacks_room("PreemptLowerPriority", "2 Insufficient cpu."), None);
}

#[test]
fn a_quota_counts_only_if_a_burst_slot_is_in_its_scope() {
    let by_class = |operator: &str, class: &str| {
        let requirement =
            json!({"scopeName": "PriorityClass", "operator": operator, "values": [class]});
        json!({"scopeSelector": {"matchExpressions": [requirement]}})
    };
    for (mut spec, left) in [
        (json!({}), Some((2500, true))),
        (json!({"scopes": ["NotTerminating"]}), Some((2500, true))),
        (json!({"scopes": ["BestEffort"]}), None),
        (by_class("In", "kondor-burst-slot"), Some((2500, false))),
        (by_class("In", "urgent"), None),
        (by_class("NotIn", "urgent"), Some((2500, false))),
    ] {
        spec["hard"] = json!({"cpu": "4"});
        let object = json!({"spec": spec, "status": {"used": {"cpu": "1500m"}}});
        assert_eq!(
            quota(serde_json::from_value(object).unwrap())
                .map(|it| (it.left["cpu"], it.binds_every_slot)),
            left,
            "{spec}"
        );
    }
}
