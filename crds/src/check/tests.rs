use serde_json::{Value, from_value, json};

use super::*;

fn fault(mut job: Value) -> Option<String> {
    job["image"] = "a".into();
    let batch = JobBatch::new("b", from_value(json!({"job": job})).unwrap());
    check(&batch).err().map(|fault| fault.to_string())
}

#[test]
fn too_little_memory_is_refused_with_what_was_likely_meant() {
    for (amount, ending) in [
        ("4", "did you mean 4Gi?"),
        ("1.5", "did you mean 1.5Gi?"),
        ("2048", "did you mean 2048Mi?"),
        ("500m", "did you mean 500Mi?"),
        ("5Mi", "needs to start"),
        ("0", "needs to start"),
    ] {
        for (job, field) in [
            (json!({"resources": {"requests": {"memory": amount}}}), "resources.requests.memory"),
            (json!({"resources": {"limits": {"memory": amount}}}), "resources.limits.memory"),
            (json!({"retryMemory": [amount]}), "retryMemory"),
        ] {
            let fault = fault(job).unwrap();
            assert!(fault.starts_with(&format!("job.{field}: {amount} is less")), "{fault}");
            assert!(fault.ends_with(ending), "{fault}");
        }
    }
    let resources = json!({"requests": {"memory": "1Mi"}, "limits": {"memory": "6Mi"}});
    assert_eq!(fault(json!({"resources": resources})), None);
}

#[test]
fn a_request_is_at_most_its_limit() {
    let cpu =
        |request| json!({"resources": {"requests": {"cpu": request}, "limits": {"cpu": "1"}}});
    assert_eq!(fault(cpu("1000m")), None);
    assert_eq!(
        fault(cpu("1001m")).unwrap(),
        "job.resources.requests.cpu: 1001m is more than its limit, 1"
    );
}

#[test]
fn outputs_do_not_go_to_one_place() {
    let two = |first, second| {
        fault(json!({"outputs": [{"path": "d/a", "to": first}, {"path": "b", "to": second}]}))
    };
    let same = r#"job.outputs[].to: two outputs would both be "x/a""#;
    assert_eq!(two("x/a", "x/a").unwrap(), same);
    assert_eq!(two("x/", "x/a").unwrap(), same);
    assert_eq!(two("x/", "x").unwrap(), r#"job.outputs[].to: "x/a" is below another output, "x""#);
    assert!(two("$(Process)", "$(Process)").is_some());
    assert!(two("s3://b/k", "s3://b/k").is_some());
    for (first, second) in [("x/", "x/"), ("x", "xy"), ("$(a)", "$(b)"), ("s3://b/k", "s3://b/k/l")]
    {
        assert_eq!(two(first, second), None, "{first} {second}");
    }
}
