//! The fields that submit files need.

use kondor_protocol::v1::Attribute;

use super::*;

fn with_variants(variants: Value) -> JobBatch {
    let job = json!({"image": "a:1", "command": ["x"], "queueAttributes": {"In": "\"$(in)\""}});
    batch_of(json!({"job": job, "variants": variants, "reservedCluster": 9, "recordEvents": true}))
}

fn refusal(batch: &JobBatch) -> String {
    let step = step(batch, Some("ours"), Sight::Up(None));
    let Step::Report(Err(Rejection::InvalidSpec(why))) = step else { unreachable!() };
    why
}

#[test]
fn a_variant_is_sent_whole_with_its_own_shape_and_ad() {
    let batch = with_variants(json!({
        "big": {"resources": {"requests": {"memory": "1Gi"}}, "startHeld": true},
        "quiet": {"network": "None", "mergeStderr": true, "keepWholeLogs": true, "leaveInQueue": true},
    }));
    let Step::Submit((), terms) = step(&batch, Some("ours"), Sight::Up(None)) else {
        unreachable!()
    };
    let request = request::submission(&batch, &terms, None).unwrap();
    assert_eq!((request.reserved_cluster, request.records_events), (9, true));
    let plain = request.template.unwrap();
    let [big, quiet] = [0, 1].map(|it| plain.variants[it].template.clone().unwrap());

    assert!(big.attributes.contains(&Attribute::new("RequestMemory", 1024)));
    assert_eq!(big.queue_attributes, [Attribute::new("In", "\"$(in)\"")]);
    assert_eq!((big.memory_bytes, big.starts_held, plain.starts_held), (1 << 30, true, false));
    assert!(big.shape != plain.shape && quiet.shape == plain.shape && quiet.leaves_in_queue);
    let process = quiet.process.unwrap();
    assert!(process.is_offline && process.merges_stderr && process.keeps_whole_logs);
}

#[test]
fn a_bad_variant_is_refused_by_its_name() {
    for (variants, words) in [
        (json!({"a": {"volumes": []}}), r#"variants.a: "volumes" is not one of the fields"#),
        (json!({"a": {}, "b": {"rank": "("}}), "variants.b: job.rank: "),
        (json!({"": {}}), "variants: a name can't be empty"),
    ] {
        let why = refusal(&with_variants(variants));
        assert!(why.starts_with(words), "{why}");
    }
}

#[test]
fn variants_that_would_not_fit_in_a_message_are_refused() {
    let mut batch = with_variants(Value::from_iter((0..70).map(|it| (it.to_string(), json!({})))));
    batch.spec.job.args = vec!["a".repeat(1 << 20)];
    assert!(refusal(&batch).contains("more than 64 MiB"));
}

#[test]
fn a_batch_with_a_bad_variant_can_be_suspended_and_keeps_its_names() {
    let mut batch = with_variants(json!({"a": {"rank": "("}}));
    (batch.spec.suspend, batch.metadata.generation) = (true, Some(2));
    assert!(matches!(step_in_queue(&batch, summary(1, 0, 0)), Step::Suspend(..)));
    assert_eq!(request::suspension(&batch, false).unwrap().template.unwrap().variants[0].name, "a");
    let suspended = BatchSummary { generation: 2, ..summary(1, 0, 0) };
    let step = step_in_queue(&batch, suspended);
    assert!(matches!(step, Step::Report(Err(Rejection::InvalidEdit(..)))));
}
