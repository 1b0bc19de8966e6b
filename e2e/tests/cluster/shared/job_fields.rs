//! Each field of a JobBatch reaches the job.

use anyhow::Result;
use kondor_e2e::{Lab, Spec};
use serde_json::json;

#[test]
fn items_and_a_matrix_give_each_job_its_variables() -> Result<()> {
    let lab = Lab::shared()?;
    let items = json!({"count": 2, "items": [{"word": "a b"}, {"word": "'; exit 1"}]});
    let spec = Spec::command(&["echo", "$(Process)"]).job(json!({"args": ["$(word)"]})).with(items);
    let outputs = lab.submit("items", &spec)?.outputs()?;
    assert_eq!(outputs, ["0 a b", "1 a b", "2 '; exit 1", "3 '; exit 1"]);

    let matrix = json!({"matrix": {"size": ["S", "L"], "colour": ["red", "blue"]}});
    let spec = Spec::command(&["echo", "$(colour)", "$(size)"]).with(matrix);
    assert_eq!(lab.submit("matrix", &spec)?.outputs()?, ["red S", "red L", "blue S", "blue L"]);
    Ok(())
}

#[test]
fn variables_expand_by_the_rule_of_kubernetes() -> Result<()> {
    let lab = Lab::shared()?;
    let script = r#"echo "$@" $KONDOR_INDEX $JOB_COMPLETION_INDEX $KONDOR_NODE "$GREETING" $PWD"#;
    let spec =
        Spec::script(script).on("node2").with(json!({"items": [{"dir": "tmp"}]})).job(json!({
            "args": ["sh", "$(Cluster)", "$(unknown)", "$$(dir)", "$(GREETING)"],
            "env": [{"name": "GREETING", "value": "in-$(dir)"}],
            "workingDir": "/$(dir)",
        }));
    let batch = lab.submit("expand", &spec)?;
    let cluster = batch.completes()?.cluster.unwrap();
    assert_eq!(
        batch.outputs()?,
        [format!("{cluster} $(unknown) $(dir) in-tmp 0 0 node2 in-tmp /tmp")]
    );
    Ok(())
}

#[test]
fn config_maps_and_secrets_reach_the_job() -> Result<()> {
    let lab = Lab::shared()?;
    lab.apply("v1/ConfigMap", "settings", json!({"data": {"MODE": "fast"}}))?;
    lab.apply("v1/Secret", "keys", json!({"stringData": {"key": "sesame"}}))?;
    let key = json!({"secretKeyRef": {"name": "keys", "key": "key"}});
    let spec = Spec::script("echo $MODE $KEY; cat /settings/MODE /keys/key; touch /cache/file")
        .job(json!({
            "envFrom": [{"configMapRef": {"name": "settings"}}],
            "env": [{"name": "KEY", "valueFrom": key}],
        }))
        .mount("/settings", json!({"configMap": {"name": "settings"}}))
        .mount("/keys", json!({"secret": {"secretName": "keys"}}))
        .mount("/cache", json!({"emptyDir": {}}));
    assert_eq!(lab.submit("settings", &spec)?.outputs()?, ["fast sesame\nfastsesame"]);
    Ok(())
}

#[test]
fn a_token_is_mounted_only_for_a_job_that_asks() -> Result<()> {
    let lab = Lab::shared()?;
    lab.apply("v1/ServiceAccount", "robot", json!({}))?;
    let spec = Spec::script(
        "[ -s /var/run/secrets/kubernetes.io/serviceaccount/token ] && echo token || echo none",
    );
    let plain = lab.submit("plain", &spec)?;
    let asking = lab.submit("asking", &spec.job(json!({"serviceAccountName": "robot"})))?;
    assert_eq!(plain.outputs()?, ["none"]);
    assert_eq!(asking.outputs()?, ["token"]);
    Ok(())
}

#[test]
fn pod_fields_reach_the_slot() -> Result<()> {
    let lab = Lab::shared()?;
    let volume = lab.volume("shared")?;
    let spec = Spec::script_with(&volume, "id -u; gate finish").job(json!({
        "podMetadata": {"labels": {"team": "optics"}, "annotations": {"example.com/bill": "42"}},
        "securityContext": {"runAsUser": 1234},
        "imagePullPolicy": "Always",
        "imagePullSecrets": [{"name": "registry"}],
    }));
    let batch = lab.submit("fields", &spec)?;
    batch.runs(1)?;

    let pod = lab.slots()?.remove(0).0;
    assert_eq!(pod["metadata"]["labels"]["team"], "optics");
    assert_eq!(pod["metadata"]["annotations"]["example.com/bill"], "42");
    assert_eq!(pod["spec"]["imagePullSecrets"], json!([{"name": "registry"}]));
    assert_eq!(pod["spec"]["containers"][0]["imagePullPolicy"], "Always");
    assert_eq!(pod["spec"]["containers"][0]["resources"]["limits"]["memory"], "32Mi");
    assert_eq!(pod["spec"]["priority"], -5);
    volume.open("finish")?;
    assert_eq!(batch.outputs()?, ["1234"]);
    Ok(())
}
