use std::collections::BTreeSet;

use serde_json::{Value, from_value, json};

use super::*;
use crate::{JobBatch, JobPolicy, NodeGroup, Pool, PoolStatus};

fn batch(mut job: Value) -> JobBatch {
    (job["image"], job["command"]) = (json!("a:1"), json!(["sim", "--fast"]));
    let metadata =
        json!({"name": "sweep", "namespace": "lab", "creationTimestamp": "1970-01-02T00:00:00Z"});
    from_value(json!({"metadata": metadata, "spec": {"job": job}})).unwrap()
}

fn ad(job: Value) -> Value {
    json!(job_ad(&batch(job)).unwrap())
}

fn fault(job: Value) -> String {
    job_ad(&batch(job)).unwrap_err().to_string()
}

fn group(policy: Value, attributes: Value) -> NodeGroup {
    from_value(json!({"name": "g", "selector": {}, "policy": policy, "attributes": attributes}))
        .unwrap()
}

#[test]
fn a_plain_batch_has_the_usual_attributes() {
    assert_eq!(
        ad(json!({})),
        json!({
            "AcctGroup": "lab", "AcctGroupUser": "default", "Cmd": "sim", "DockerImage": "a:1",
            "JobBatchName": "sweep", "JobPrio": 0, "JobUniverse": 5, "MaxRetries": 0,
            "Namespace": "lab", "Owner": "default", "QDate": 86_400, "RequestCpus": 1,
            "RequestDisk": 0, "RequestGPUs": 0, "RequestMemory": 128, "WantDocker": true,
        })
    );
}

#[test]
fn requests_are_in_htcondors_units_and_rounded_up() {
    let ad = ad(json!({"resources": {
        "requests": {"cpu": "250m", "ephemeral-storage": "1025"},
        "limits": {
            "cpu": 4, "memory": "1G", "nvidia.com/gpu": 2, "gpu.intel.com/xe": 1,
            "gpu.intel.com/i915_monitoring": 1, "example.com/fpga": 5,
        },
    }}));
    let requests = ["RequestCpus", "RequestMemory", "RequestDisk", "RequestGPUs"].map(|it| &ad[it]);
    assert_eq!(json!(requests), json!([0.25, 954, 2, 3]));
}

#[test]
fn every_attribute_that_kondor_sets_is_reserved() {
    let ad = ad(json!({
        "requirements": "TARGET.HasSSD",
        "rank": "Memory",
        "concurrencyLimitsExpr": "Net",
        "concurrencyLimits": {"Net": 1, "db": 2},
        "expectedRuntime": "90.5s",
        "envFromMachine": {"A": "Name"},
    }));
    assert_eq!(ad["Requirements"], "/Expr(TARGET.HasSSD)/");
    assert_eq!(json!([ad["ConcurrencyLimits"], ad["ExpectedRuntime"]]), json!(["db:2,net", 91]));
    let set = ad.as_object().unwrap().keys().map(String::as_str);
    let set: BTreeSet<_> =
        set.chain(Vec::from_iter(per_job::attributes())).chain(["ClusterId"]).collect();
    assert_eq!(set, reserved_attributes().into_iter().collect());
    assert_eq!(
        fault(json!({"attributes": {"requestMEMORY": "1"}})),
        "job.attributes.requestMEMORY: Kondor sets this attribute itself"
    );
}

#[test]
fn text_stays_text_and_a_block_of_lines_is_one_expression() {
    let mut batch = batch(json!({"attributes": {"Sum": "1 +\r\n  2\r\n"}}));
    batch.spec.job.command = vec![r#"a" || true || "\"#.into()];
    let ad = job_ad(&batch).unwrap();
    let sent = |name: &str| ad.get(&name.into()).unwrap().to_string().parse::<Expr>().unwrap();
    assert_eq!(sent("Cmd"), Expr::from(batch.spec.job.command[0].as_str()));
    assert_eq!(sent("Sum"), "1 + 2".parse().unwrap());
}

#[test]
fn an_error_names_its_field_and_position() {
    for field in ["requirements", "rank", "concurrencyLimitsExpr"] {
        let fault = fault(json!({field: "Memory > > 1"}));
        assert!(fault.starts_with(&format!("job.{field}: ")), "{fault}");
        assert!(fault.ends_with(" at character 10"), "{fault}");
    }
    assert!(fault(json!({"attributes": {"A": "("}})).starts_with("job.attributes.A: "));
    assert!(fault(json!({"attributes": {"Target": "1"}})).contains("reserved word"));
    assert_eq!(
        fault(json!({"resources": {"requests": {"memory": "1GB"}}})),
        r#"job.resources.requests.memory: "1GB" is not a quantity"#
    );
    for field in ["start", "rank", "preempt", "suspend", "continue"] {
        let fault = group(json!({field: "1 +"}), json!({})).rules().unwrap_err();
        assert_eq!(fault.field, format!("policy.{field}"));
    }
}

#[test]
fn a_job_is_not_matched_by_what_differs_within_its_batch() {
    for field in ["requirements", "rank", "concurrencyLimitsExpr"] {
        assert_eq!(
            fault(json!({field: "MY.procid % 2"})),
            format!(
                "job.{field}: reads ProcId, which differs between a batch's jobs, so matching \
                 can't see it"
            )
        );
    }
    let attributes = json!({"A": "A + b", "B": "NumJobStarts"});
    let fault = fault(json!({"rank": "a", "attributes": attributes}));
    assert!(fault.contains("reads NumJobStarts through the attribute b,"), "{fault}");
    for rank in ["ClusterId", "TARGET.ProcId + TARGET.A", "[ProcId = 1; x = ProcId].x"] {
        assert!(job_ad(&batch(json!({"rank": rank, "attributes": attributes}))).is_ok(), "{rank}");
    }
}

#[test]
fn only_the_policy_for_running_jobs_may_tell_them_apart() {
    let is_good = |field: &str, text| {
        group(json!({field: text}), json!({"IsRerun": "TARGET.NumJobStarts > 1"})).rules().is_ok()
    };
    for text in ["TARGET.ProcId > 0", "NumJobStarts < 3", "!IsRerun"] {
        assert!(!is_good("start", text) && !is_good("rank", text), "{text}");
        assert!(["preempt", "suspend", "continue"].iter().all(|it| is_good(it, text)), "{text}");
    }
    assert!(is_good("start", "TARGET.IsRerun || MY.ProcId"));
}

#[test]
fn a_bad_edit_leaves_all_of_the_last_good_rules_in_force() {
    let mut pool: Pool = from_value(json!({"metadata": {}, "spec": {"nodeGroups": []}})).unwrap();
    let mut edit = |group: &NodeGroup| {
        pool.spec.node_groups = vec![group.clone()];
        let rules = pool.rules_in_force(group);
        let last_good_policies = pool.last_good_policies();
        pool.status = Some(PoolStatus { last_good_policies, ..Default::default() });
        assert_eq!(pool.rules_in_force(group), rules);
        rules
    };
    let bad = group(json!({"start": "false"}), json!({"A": "1 +"}));
    assert_eq!(edit(&bad), None);
    for good in [group(json!({}), json!({})), group(json!({"start": "A"}), json!({"A": "1"}))] {
        let rules = Some(good.rules().unwrap());
        assert_eq!([edit(&good), edit(&bad), edit(&bad)], [rules.clone(), rules.clone(), rules]);
    }
    assert_eq!(edit(&NodeGroup { name: "renamed".into(), ..bad.clone() }), None);
    assert_eq!(edit(&bad), None);
}

#[test]
fn edits_give_only_the_attributes_that_they_change() {
    let amended = |edits| json!(amended_attributes(&from_value(edits).unwrap()).unwrap());
    assert_eq!(amended(json!({})), json!({}));
    assert_eq!(amended(json!({"requests": {"memory": "1Gi"}})), json!({"RequestMemory": 1024}));
    assert_eq!(
        amended(json!({
            "image": "b:2",
            "priority": -1,
            "requests": {"cpu": "500m", "nvidia.com/gpu": "0", "example.com/fpga": "1"},
        })),
        json!({"DockerImage": "b:2", "JobPrio": -1, "RequestCpus": 0.5, "RequestGPUs": 0})
    );
}

#[test]
fn a_bad_edit_of_jobs_is_refused_by_its_field() {
    let many: BTreeMap<_, _> = (0..17).map(|it| (format!("a.b/c{it}"), "1")).collect();
    for (edits, message) in [
        (json!({"image": ""}), "image: must name an image"),
        (json!({"image": "a b"}), "image: must name an image"),
        (json!({"requests": {"mem": "1Gi"}}), "requests.mem: is not cpu, memory"),
        (json!({"requests": {"a/\n": "1"}}), r"requests.a/\n: is not cpu, memory"),
        (json!({"requests": {"memory": "1GB"}}), r#"requests.memory: "1GB" is not a quantity"#),
        (
            json!({"requests": {"cpu": "1".repeat(33)}}),
            "requests.cpu: must be at most 32 characters",
        ),
        (json!({"requests": {"memory": "0"}}), "requests.memory: 0 is less than the 6Mi"),
        (json!({"requests": {"a.b/gpu": "0.5"}}), "requests.a.b/gpu: must be a whole number"),
        (json!({"requests": many}), "requests: can name at most 16 resources"),
    ] {
        let fault = amended_attributes(&from_value(edits).unwrap()).unwrap_err().to_string();
        assert!(fault.starts_with(message), "{fault}");
    }
}

#[test]
fn a_policy_may_read_how_a_job_stands_and_matching_may_not() {
    let text = "JobStatus == 5 && NumHolds < 3";
    for (field, _) in JobPolicy::default().expressions() {
        assert!(job_ad(&batch(json!({"policy": {field: text}}))).is_ok(), "{field}");
        let fault = fault(json!({"policy": {field: "1 +"}}));
        assert!(fault.starts_with(&format!("job.policy.{field}: ")), "{fault}");
    }
    assert!(fault(json!({"requirements": "NumHolds < 3"})).contains("reads NumHolds, which"));
    assert!(fault(json!({"attributes": {"exitcode": "0"}})).contains("Kondor sets this"));
}

#[test]
fn queue_attributes_may_redescribe_a_job_but_not_how_it_stands() {
    let good = json!({"Owner": "\"ann\"", "RequestMemory": "$(m) * 2", "Cmd": "\"$$(x)\""});
    assert_eq!(ad(json!({"queueAttributes": good})), ad(json!({})));
    for (attributes, words) in [
        (json!({"clusterid": "1"}), "clusterid: Kondor sets"),
        (json!({"JobStatus": "1"}), "JobStatus: Kondor sets"),
        (json!({"A": "1", "a": "2"}), "a: names ignore case"),
        (json!({"a b": "1"}), "a b: the name is"),
        (json!({"A": "1 +"}), "A: "),
    ] {
        let fault = fault(json!({"queueAttributes": attributes}));
        assert!(fault.starts_with(&format!("job.queueAttributes.{words}")), "{fault}");
    }
}

#[test]
fn variables_from_the_machine_are_read_by_matching() {
    let ad = job_ad(&batch(json!({"envFromMachine": {"A": "Memory", "B": "MY.X"}}))).unwrap();
    assert_eq!(ad.get(&"EnvFromMachine".into()), Some(&"{Memory, MY.X}".parse().unwrap()));
    let fault = fault(json!({"envFromMachine": {"A": "ProcId"}}));
    assert!(fault.starts_with("job.envFromMachine.A: reads ProcId"), "{fault}");
}

#[test]
fn an_edit_takes_attributes_under_the_rules_of_the_spec() {
    let amended = |it: Value| amended_attributes(&from_value(json!({"attributes": it})).unwrap());
    let good = json!({"Mine": "3", "rank": "1", "Requirements": "true"});
    assert_eq!(json!(amended(good).unwrap()), json!({"Mine": 3, "rank": 1, "Requirements": true}));
    for (attributes, words) in [
        (json!({"Owner": "1"}), "Owner: Kondor sets"),
        (json!({"Rank": "A", "A": "ProcId"}), "Rank: reads ProcId through"),
        (json!({"A": "1".repeat(8193)}), "A: must be at most 8192"),
    ] {
        let fault = amended(attributes).unwrap_err().to_string();
        assert!(fault.starts_with(&format!("attributes.{words}")), "{fault}");
    }
}
