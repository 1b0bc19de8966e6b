use serde_json::{Value, json};

use crate::script::*;

fn shares() -> [Value; 2] {
    let namespace = json!({
        "apiVersion": "queue.kondor.dev/v1alpha1", "kind": "Share", "metadata": {},
        "pool": "default", "namespace": "lab", "owner": null, "weight": 0.5,
        "usageCores": 12.3456, "heldCores": 8.0, "dueCores": 10.5, "floorCores": 4.0,
        "ceilingCores": null, "maxJobsRunning": null, "runningJobs": 8, "idleJobs": 100,
    });
    let mut owner = namespace.clone();
    (owner["owner"], owner["maxJobsRunning"]) = (json!("ada"), json!(8));
    (owner["floorCores"], owner["ceilingCores"]) = (Value::Null, json!(20.0));
    [namespace, owner]
}

#[test]
fn it_keeps_the_order_and_names_a_pool_that_is_missing() {
    let list = json!({"items": shares(), "unavailable": [{"pool": "other", "why": "refused"}]});
    let script = Script::new([object(&list), object(&list)]);
    let outcome = script.run("userprio");
    assert_eq!(
        outcome.text(),
        "\
POOL      NAMESPACE   OWNER   WEIGHT   USAGE   HELD   DUE     FLOOR   CEILING   CAP   RUNNING   IDLE
default   lab         (all)   0.5      12.35   8.00   10.50   4.00    -         -     8         100
default   lab         ada     0.5      12.35   8.00   10.50   -       20.00     8     8         100
"
    );
    outcome.assert_error(0, "warning: the negotiator of the Pool other is unavailable: refused");

    assert_eq!(script.run("userprio --pool default -o json").json(), json!({"items": shares()}));
    assert!(script.urls()[1].ends_with("labelSelector=kondor.dev%2Fpool%3Ddefault"));
}

#[test]
fn an_unused_pool_is_told_from_one_that_does_not_exist() {
    let run = |arguments| {
        let pool = json!({"metadata": {"name": "default"}, "spec": {"nodeGroups": []}});
        let none = object(&json!({"items": [], "unavailable": []}));
        Script::new([none, page(&[pool], "")]).run(arguments)
    };
    run("userprio --pool default").assert_error(0, "No shares found");
    run("userprio --pool defualt").assert_error(1, r#"no Pool "defualt""#);
    assert_eq!(run("userprio -o json").json(), json!({"items": []}));
}
