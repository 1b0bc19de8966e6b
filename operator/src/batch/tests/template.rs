//! What the schedd is sent, and what it is not.

use kondor_protocol::v1::{
    Attribute, Files, InputFile, OutputFile, OutputFiles, Policy, Template, Variable,
    input_file::Source,
};

use super::*;

fn with_job(mut job: Value) -> JobBatch {
    job["image"] = json!("a:1");
    batch_of(json!({"pauseAfterFailures": 5, "job": job}))
}

fn template(job: Value) -> Template {
    let batch = with_job(job);
    request::edit(&batch, &terms(&batch, false)).unwrap().template.unwrap()
}

#[test]
fn a_template_has_the_ad_the_priority_and_the_cap_and_its_shape_the_owner() {
    let job = json!({"image": "a:1", "command": ["x"], "priority": -3, "rank": "Memory"});
    let batch = batch_of(json!({"owner": "ann", "maxJobsRunning": 4, "job": job}));
    let template = request::edit(&batch, &terms(&batch, false)).unwrap().template.unwrap();
    assert_eq!((template.priority, template.max_jobs_running), (-3, Some(4)));
    for (name, expression) in [("Rank", "Memory"), ("Owner", r#""ann""#), ("JobPrio", "-3")] {
        assert!(template.attributes.contains(&Attribute::new(name, expression)), "{name}");
    }
    let spec: Value = serde_json::from_str(&template.shape.unwrap().spec).unwrap();
    assert_eq!(spec["owner"], "ann");
}

#[test]
fn a_submission_splits_the_process_from_the_shape() {
    let secret = json!({"name": "KEY", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}});
    let env = json!([{"name": "A", "value": "$(y)"}, secret, {"name": "EMPTY"}]);
    let job = json!({"image": "a:1", "command": ["x"], "args": ["1"], "env": env});
    let batch = batch_of(json!({"matrix": {"y": ["1"], "x": ["2"]}, "job": job}));
    let PutBatchRequest { items, template, .. } =
        request::submission(&batch, &terms(&batch, false), None).unwrap();
    let (items, template) = (items.unwrap(), template.unwrap());
    let (process, shape) = (template.process.unwrap(), template.shape.unwrap());

    assert_eq!(items.axes.iter().map(|it| &it.name).collect::<Vec<_>>(), ["x", "y"]);
    assert_eq!([process.command, process.args], [["x"], ["1"]]);
    assert_eq!(process.env, [Variable::new("A", "$(y)"), Variable::new("EMPTY", "")]);
    assert_eq!(serde_json::from_str::<Value>(&shape.spec).unwrap()["job"]["env"], json!([secret]));
    assert_eq!((shape.key.len(), shape.image.as_str()), (32, "a:1"));
}

#[test]
fn a_template_has_the_files() {
    let files = |job| template(job).process.unwrap().files.unwrap();
    assert_eq!(files(json!({})), Files::default());
    assert_eq!(files(json!({"outputs": []})).outputs, Some(OutputFiles::default()));
    let given = files(json!({
        "upload": "ff",
        "inputs": [{"path": "data/"}, {"url": "s3://b/k", "name": "k2", "sha256": "AB"}],
        "stdin": "k2",
        "outputs": [{"path": "out", "to": "$(Process).txt", "optional": true}],
        "outputDestination": "s3://b/results",
        "checkpoint": {"paths": ["state"]},
    }));
    let folder = InputFile { source: Some(Source::Path("data/".into())), ..Default::default() };
    let url = Some(Source::Url("s3://b/k".into()));
    let output = OutputFile { path: "out".into(), to: "$(Process).txt".into(), is_optional: true };
    let expected = Files {
        upload: "ff".into(),
        inputs: vec![folder, InputFile { source: url, name: "k2".into(), sha256: "ab".into() }],
        stdin: "k2".into(),
        outputs: Some(OutputFiles { files: vec![output] }),
        output_destination: "s3://b/results".into(),
        checkpoint_paths: vec!["state".into()],
    };
    assert_eq!(given, expected);
}

#[test]
fn memory_steps_begin_above_the_limit() {
    let resources = json!({"requests": {"memory": "1Gi"}, "limits": {"memory": "4Gi"}});
    assert_eq!(template(json!({"resources": resources})).memory_bytes, 4 << 30);
}

#[test]
fn a_template_has_the_policy() {
    let plain = template(json!({}));
    assert_eq!((plain.memory_bytes, plain.policy.unwrap().retry_backoff_millis), (128 << 20, 1000));
    let given = template(json!({
        "resources": {"limits": {"memory": "10M"}},
        "retryBackoff": "0s",
        "retryMemory": ["20Mi", "30M"],
        "successExitCodes": [0, 3],
        "noRetryExitCodes": [2],
        "timeLimit": "1m",
        "policy": {
            "periodicHold": "A", "periodicRelease": "B", "periodicRemove": "C",
            "onExitHold": "D", "onExitRemove": "E",
        },
    }));
    let expected = Policy {
        retry_backoff_millis: 0,
        success_exit_codes: vec![0, 3],
        no_retry_exit_codes: vec![2],
        memory_steps_bytes: vec![20 << 20, 30_000_000],
        pause_after_failures: 5,
        periodic_hold: "A".into(),
        periodic_release: "B".into(),
        periodic_remove: "C".into(),
        on_exit_hold: "D".into(),
        on_exit_remove: "E".into(),
    };
    assert_eq!((given.memory_bytes, given.policy), (10_000_000, Some(expected)));
    assert_eq!(given.process.unwrap().time_limit_millis, Some(60_000));
}

#[test]
fn a_bad_policy_is_left_out_of_a_suspension() {
    let batch = with_job(json!({"policy": {"onExitHold": "1 +"}}));
    let template = request::suspension(&batch, false).unwrap().template.unwrap();
    assert_eq!(template.policy.unwrap().on_exit_hold, "");
}

#[test]
fn what_the_schema_lets_through_is_refused_by_its_field() {
    for (job, field) in [
        (json!({"policy": {"periodicRemove": "("}}), "policy.periodicRemove"),
        (json!({"retryMemory": ["1GB"]}), "retryMemory"),
        (json!({"inputs": [{"url": "s3://b/k", "name": "a\n"}]}), "inputs[].name"),
        (json!({"outputs": [{"path": "x".repeat(256)}]}), "outputs[].path"),
        (json!({"outputs": [{"path": "a", "to": "a\t"}]}), "outputs[].to"),
        (json!({"checkpoint": {"paths": ["\u{1b}"]}}), "checkpoint.paths"),
    ] {
        let step = step(&with_job(job), Some("ours"), Sight::Up(None));
        let Step::Report(Err(Rejection::InvalidSpec(why))) = step else { unreachable!() };
        assert!(why.starts_with(&format!("job.{field}: ")), "{why}");
    }
    let outputs = json!([{"path": "a", "to": "s3://b/"}, {"path": "a", "to": "folder/"}]);
    assert!(kondor_crds::check::check(&with_job(json!({"outputs": outputs}))).is_ok());
}

#[test]
fn items_that_may_yet_come_or_be_mended_are_looked_at_again() {
    let pause = |from: &Value, why, age| {
        let mut batch = batch_of(json!({"itemsFrom": from, "job": {"image": "a:1"}}));
        batch.metadata.creation_timestamp = Some(Time(Timestamp::UNIX_EPOCH));
        recheck(&batch, &Err(why), Timestamp::from_second(age).unwrap()).map(|it| it.as_secs())
    };
    let (map, upload) =
        (json!({"configMapKeyRef": {"name": "m", "key": "k"}}), json!({"upload": "ff"}));
    let missing = || Rejection::ItemsNotFound(String::new());
    let bad = || Rejection::InvalidSpec(String::new());
    assert_eq!([0, 40, 4000].map(|age| pause(&upload, missing(), age)), [1, 10, 30].map(Some));
    assert_eq!([&map, &upload, &Value::Null].map(|it| pause(it, bad(), 0)), [Some(1), None, None]);
}
