//! A bad spec is refused at apply, and the refusal names the field.

use anyhow::Result;
use kondor_e2e::{Lab, Spec};
use serde_json::{Value, json};

#[test]
fn a_bad_batch_is_refused() -> Result<()> {
    let lab = Lab::shared()?;
    for (fields, words) in [
        (json!({"count": 0}), "spec.count"),
        (json!({"count": "many"}), "spec.count"),
        (json!({"cuont": 1}), "spec.cuont"),
        (json!({"items": []}), "spec.items"),
        (json!({"items": [{"a": "1"}], "matrix": {"b": ["2"]}}), "items and matrix"),
        (json!({"matrix": {"size": []}}), "spec.matrix.size"),
        (json!({"accessPoint": "Not a name"}), "spec.accessPoint"),
        (json!({"owner": "a b"}), "spec.owner"),
        (json!({"maxJobsRunning": -1}), "spec.maxJobsRunning"),
    ] {
        lab.submitting("bad", &Spec::no_op().with(fields)).fails_with(words)?;
    }
    let by_job = json!({"name": "v", "mountPath": "/data", "subPathExpr": "$(KONDOR_INDEX)"});
    for (fields, words) in [
        (json!({"image": null}), "spec.job.image"),
        (json!({"inputs": [{"path": "data"}]}), "kubectl kondor submit"),
        (json!({"inputs": [{"url": "ftp://host/data"}]}), "spec.job.inputs[0].url"),
        (json!({"outputs": [{"path": "../data"}]}), "spec.job.outputs[0].path"),
        (json!({"maxRetries": -1}), "spec.job.maxRetries"),
        (json!({"resources": {"requests": {"cpu": "lots"}}}), "spec.job.resources.requests.cpu"),
        (json!({"isolation": "Reuse", "securityContext": {"runAsUser": 0}}), "Fresh"),
        (json!({"securityContext": {"privileged": true}}), "privileged"),
        (json!({"volumeMounts": [{"name": "absent", "mountPath": "/data"}]}), "volumeMounts"),
        (json!({"podMetadata": {"labels": {"kondor.dev/pool": "a"}}}), "podMetadata.labels"),
        (json!({"podMetadata": {"labels": {"team": "a b"}}}), "podMetadata.labels.team"),
        (json!({"nodeSelector": {"a b": "c"}}), "spec.job.nodeSelector"),
        (json!({"attributes": {"OWNER": "1"}}), "Kondor sets"),
        (json!({"concurrencyLimitsExpr": "Rack", "concurrencyLimits": {"a": 1}}), "together"),
        (
            json!({"volumes": [{"name": "v", "emptyDir": {}}], "volumeMounts": [by_job]}),
            "subPathExpr",
        ),
    ] {
        lab.submitting("bad", &Spec::no_op().job(fields)).fails_with(words)?;
    }
    Ok(())
}

#[test]
fn data_is_refused_where_it_would_be_wiped() -> Result<()> {
    let lab = Lab::shared()?;
    let submit = |path: &str, volume: &Value| {
        let mount = json!({"name": "data", "mountPath": path});
        let spec = Spec::no_op().job(json!({"volumes": [volume], "volumeMounts": [mount]}));
        lab.submitting("data", &spec).arg("--dry-run=server")
    };
    let claim = json!({"name": "data", "persistentVolumeClaim": {"claimName": "data"}});
    submit("/dev/shm/", &claim).fails_with("only an emptyDir")?;
    submit("/dev/shm/data", &claim).run()?;
    submit("/dev/shm", &json!({"name": "data", "emptyDir": {}})).run()?;
    let spec = json!({"dataSource": {"kind": "PersistentVolumeClaim", "name": "data"}});
    let clone = json!({"name": "data", "ephemeral": {"volumeClaimTemplate": {"spec": spec}}});
    submit("/data", &clone).fails_with("must begin empty")
}

#[test]
fn what_decides_the_set_of_jobs_cannot_be_edited() -> Result<()> {
    let lab = Lab::shared()?;
    let spec = Spec::no_op().with(json!({"suspend": true, "items": [{"a": "1"}]}));
    let batch = lab.submit("work", &spec)?;
    batch.patch(json!({"count": 2})).fails_with("count")?;
    batch.patch(json!({"items": [{"a": "2"}]})).fails_with("items")?;
    batch.patch(json!({"items": null})).fails_with("items")?;
    batch.patch(json!({"accessPoint": "other"})).fails_with("accessPoint")
}

#[test]
fn a_bad_pool_or_access_point_is_refused() -> Result<()> {
    let lab = Lab::shared()?;
    let selector = json!({"matchExpressions": [{"key": "zone", "operator": "Near"}]});
    let groups = json!([{"name": "near", "selector": selector}]);
    let all = json!({"name": "all", "selector": {}});
    let spaced = json!({"matchLabels": {"a b": "c"}});
    let resuming = json!({"name": "all", "selector": {}, "policy": {"continue": "true"}});
    let sharing = |share: Value| json!({"nodeGroups": [], "fairShare": {"namespaces": [share]}});
    for (kind, spec, words) in [
        ("Pool", json!({"nodeGroups": [resuming]}), "without suspend"),
        ("Pool", json!({"nodeGroups": [], "limitSets": {"a.b": {"capacity": 1}}}), "no dot"),
        ("Pool", sharing(json!({"name": "a", "floor": 5, "ceiling": 4})), "above ceiling"),
        ("Pool", sharing(json!({"name": "a", "floor": "101%"})), "whole cores"),
        ("Pool", json!({"nodeGroups": [], "unusedClaimTimeout": "soon"}), "unusedClaimTimeout"),
        ("Pool", json!({"nodeGroups": groups}), "spec.nodeGroups[0].selector"),
        ("Pool", json!({"nodeGroups": [all, all]}), "a name of its own"),
        ("AccessPoint", json!({"namespaceSelector": spaced}), "a label's name"),
        ("AccessPoint", json!({"storage": {"size": "big"}}), "spec.storage.size"),
    ] {
        lab.applying(kind, "bad", json!({"spec": spec}))
            .arg("--dry-run=server")
            .fails_with(words)?;
    }
    Ok(())
}

#[test]
fn a_batch_with_too_many_jobs_gets_a_condition() -> Result<()> {
    let lab = Lab::shared()?;
    let spec = Spec::no_op().count(100_000_000).with(json!({"matrix": {"side": ["l", "r"]}}));
    lab.submit("vast", &spec)?.is_not_accepted("InvalidSpec", "more than 100000000 jobs")?;
    lab.bystander_completes()
}

#[test]
fn kubectl_explains_the_fields() -> Result<()> {
    let lab = Lab::shared()?;
    let text = lab.kubectl("explain jb.spec.job.maxRetries").run()?;
    assert!(text.contains("DESCRIPTION") && !text.contains("<empty>"), "{text}");
    Ok(())
}
