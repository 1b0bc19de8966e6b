mod ending;
mod gate;
mod template;
mod variants;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kondor_crds::{JobBatchStatus, ads::job_ad};
use kondor_protocol::v1::{Counts, Obstacle};
use serde_json::Value;

use super::*;
use crate::control::{Sight, conditions};

const BAD: &str = "Cpus = 1";
const FAULT: &str = r#"job.requirements: expected "==" in place of "=" at character 6"#;

fn batch_of(spec: Value) -> JobBatch {
    let metadata = json!({"name": "sweep", "namespace": "lab", "uid": "u", "generation": 1});
    serde_json::from_value(json!({"metadata": metadata, "spec": spec})).unwrap()
}

fn fresh() -> JobBatch {
    batch_of(json!({"job": {"image": "a:1", "command": ["x"]}}))
}

fn summary(idle: u32, succeeded: u32, failed: u32) -> BatchSummary {
    let total = idle + succeeded + failed;
    let counts = Some(Counts { total, idle, succeeded, failed, ..Default::default() });
    BatchSummary { uid: "u".into(), cluster: 7, generation: 1, counts, ..Default::default() }
}

fn reported(batch: &JobBatch, standing: Standing) -> JobBatchStatus {
    status::status(batch, standing, None, Timestamp::now())
}

fn queued(summary: BatchSummary) -> JobBatch {
    JobBatch { status: Some(reported(&fresh(), Ok(summary))), ..fresh() }
}

/// The AccessPoint selects the namespaces of the team `ours`, and no batch in `after` is Complete.
fn step(batch: &JobBatch, team: Option<&str>, schedd: Sight<Option<BatchSummary>>) -> Step<()> {
    let spec = json!({"namespaceSelector": {"matchLabels": {"team": "ours"}}});
    let access_point = serde_json::from_value(json!({"metadata": {}, "spec": spec})).unwrap();
    let labels = team.map(|team| [("team".to_owned(), team.to_owned())].into());
    let observed = Observed {
        access_point: Some(&access_point),
        namespace_labels: labels.as_ref(),
        schedd: schedd.map(|summary| ((), summary.clone())),
        must_wait: !batch.spec.after.is_empty(),
    };
    plan::next_step(batch, observed)
}

fn step_without_access_point(batch: &JobBatch) -> Step<()> {
    let observed = Observed {
        access_point: None,
        namespace_labels: None,
        schedd: Sight::Unknown,
        must_wait: false,
    };
    plan::next_step(batch, observed)
}

fn step_in_queue(batch: &JobBatch, summary: BatchSummary) -> Step<()> {
    step(batch, Some("ours"), Sight::Up(Some(summary)))
}

/// Reconciles a batch about which the schedd must not be called.
fn mirror(batch: &mut JobBatch, summary: BatchSummary) -> JobBatchStatus {
    let Step::Report(standing) = step_in_queue(batch, summary) else { unreachable!() };
    let status = reported(batch, standing);
    batch.status.insert(status).clone()
}

fn badly_edited() -> JobBatch {
    let mut batch = queued(summary(2, 0, 0));
    (batch.spec.job.requirements, batch.metadata.generation) = (Some(BAD.into()), Some(2));
    batch
}

fn terms(batch: &JobBatch, is_gated: bool) -> Terms {
    Terms { ad: job_ad(batch).unwrap(), variants: Vec::new(), is_gated }
}

fn rejected(why: Rejection) -> Step<()> {
    Step::Report(Err(why))
}

#[test]
fn a_new_batch_is_submitted_only_from_a_namespace_known_to_be_selected() {
    let from = |team| step(&fresh(), team, Sight::Up(None));
    assert_eq!(from(Some("ours")), Step::Submit((), terms(&fresh(), false)));
    assert_eq!(from(Some("theirs")), rejected(Rejection::NamespaceNotSelected));
    assert_eq!(from(None), Step::Wait);
}

#[test]
fn a_missing_or_silent_access_point_is_reported_once_it_has_been_tried() {
    assert_eq!(step_without_access_point(&fresh()), rejected(Rejection::AccessPointNotFound));
    assert_eq!(step(&fresh(), Some("ours"), Sight::Unknown), Step::Wait);
    assert_eq!(
        step(&fresh(), Some("ours"), Sight::Down("why".into())),
        rejected(Rejection::AccessPointUnavailable("why".into()))
    );
}

#[test]
fn a_batch_in_the_queue_is_mirrored_whatever_its_status_and_namespace() {
    let known = Sight::Up(Some(summary(1, 0, 0)));
    assert_eq!(step(&fresh(), Some("theirs"), known), Step::Report(Ok(summary(1, 0, 0))));
}

#[test]
fn a_batch_that_was_queued_is_never_submitted_again() {
    let mut batch = queued(summary(1, 0, 0));
    assert_eq!(step(&batch, Some("ours"), Sight::Up(None)), Step::ConfirmLoss(()));
    batch.status = Some(reported(&batch, Err(Rejection::QueueLost)));
    batch.metadata.generation = Some(2);
    assert_eq!(step(&batch, Some("ours"), Sight::Up(None)), Step::ConfirmLoss(()));
}

#[test]
fn a_finished_batch_outlives_its_queue() {
    for batch in [queued(summary(0, 1, 0)), queued(summary(0, 0, 1))] {
        let ended = batch.status.as_ref().unwrap().conditions[0].last_transition_time.0;
        assert_eq!(step(&batch, Some("ours"), Sight::Up(None)), Step::Outlive(ended));
        assert_eq!(step(&batch, Some("ours"), Sight::Down("why".into())), Step::Wait);
        assert_eq!(step_without_access_point(&batch), Step::Outlive(ended));
    }
}

#[test]
fn after_a_restore_a_batch_goes_on_unless_it_has_ended_since() {
    let restored = BatchSummary { is_gated: true, ..summary(1, 0, 0) };
    assert!(matches!(step_in_queue(&queued(summary(1, 0, 0)), restored.clone()), Step::Edit(..)));
    for batch in [queued(summary(0, 1, 0)), queued(summary(0, 0, 1))] {
        assert!(matches!(step_in_queue(&batch, restored.clone()), Step::Outlive(_)));
    }
}

#[test]
fn an_edit_is_sent_without_items() {
    let mut batch = queued(summary(1, 0, 0));
    batch.metadata.generation = Some(2);
    let terms = terms(&batch, false);
    let edit = request::edit(&batch, &terms).unwrap();
    assert_eq!((edit.generation, edit.items), (2, None));
    assert_eq!(step_in_queue(&batch, summary(1, 0, 0)), Step::Edit((), terms, summary(1, 0, 0)));
}

#[test]
fn a_new_batch_with_a_bad_expression_is_not_submitted() {
    let mut batch = fresh();
    batch.spec.job.requirements = Some(BAD.into());
    let Step::Report(standing) = step(&batch, Some("ours"), Sight::Up(None)) else {
        unreachable!()
    };
    let status = reported(&batch, standing);
    let [verdict, why] = &status.conditions[..] else { unreachable!() };
    assert_eq!([&why.type_, &why.status, &why.message], ["Waiting", "True", FAULT]);
    assert_eq!(
        [&verdict.type_, &verdict.status, &verdict.reason],
        ["Accepted", "False", "InvalidSpec"]
    );
    assert_eq!((verdict.message.as_str(), status.cluster), (FAULT, None));
}

#[test]
fn after_a_bad_edit_the_counts_move_on_and_the_batch_can_end() {
    let mut batch = badly_edited();
    let status = mirror(&mut batch, summary(1, 1, 0));
    assert_eq!((status.succeeded, status.conditions[0].reason.as_str()), (1, "InvalidSpec"));
    assert!(status.conditions[0].message.starts_with(&format!("{FAULT}; until that is mended")));
    assert!(!conditions::holds(&status.conditions, "Suspended"));

    let ended = mirror(&mut batch, summary(0, 2, 0)).conditions;
    assert_eq!([&ended[0].reason, &ended[1].reason], ["Completed", "InvalidSpec"]);
}

#[test]
fn a_batch_with_a_bad_edit_is_suspended_at_once_and_resumed_when_mended() {
    let at = |generation| BatchSummary { generation, ..summary(2, 0, 0) };
    let mut batch = badly_edited();
    (batch.spec.suspend, batch.metadata.generation) = (true, Some(3));
    assert_eq!(step_in_queue(&batch, at(1)), Step::Suspend((), FAULT.into(), at(1)));
    assert!(request::suspension(&batch, false).unwrap().template.unwrap().suspended);

    for (suspend, generation) in [(true, 3), (false, 4)] {
        (batch.spec.suspend, batch.metadata.generation) = (suspend, Some(generation));
        let conditions = mirror(&mut batch, at(3)).conditions;
        assert_eq!([&conditions[0].reason, &conditions[1].reason], ["InvalidSpec", "Suspended"]);
    }

    (batch.spec.job.requirements, batch.metadata.generation) = (None, Some(5));
    assert!(matches!(step_in_queue(&batch, at(3)), Step::Edit(..)));
    assert_eq!(mirror(&mut batch, at(5)).conditions[0].reason, "Queued");
}

#[test]
fn any_obstacle_is_waited_for_but_a_turn_does_not_block() {
    let seen = |is_turn: Option<bool>| {
        let obstacle =
            is_turn.map(|is_turn| Obstacle { reason: "R".into(), message: "m".into(), is_turn });
        let all = reported(&fresh(), Ok(BatchSummary { obstacle, ..summary(1, 0, 0) })).conditions;
        let waiting = all.iter().find(|it| it.type_ == "Waiting").unwrap();
        json!([all[0].reason, conditions::holds(&all, "Blocked"), waiting.status, waiting.message])
    };
    assert_eq!(seen(None), json!(["Queued", false, "False", ""]));
    assert_eq!(seen(Some(true)), json!(["Queued", false, "True", "m"]));
    assert_eq!(seen(Some(false)), json!(["R", true, "True", "m"]));
}

#[test]
fn the_first_condition_says_most() {
    let headline = |batch: &JobBatch, summary| reported(batch, Ok(summary)).conditions.remove(0);
    let obstacle = Some(Obstacle { reason: "NoMatchingNode".into(), ..Default::default() });
    let first_failure = "job 3: exited with code 2".to_owned();
    let mut suspended = fresh();
    suspended.spec.suspend = true;

    assert_eq!(headline(&fresh(), summary(1, 1, 1)).type_, "Accepted");
    assert_eq!(headline(&suspended, summary(1, 0, 0)).type_, "Suspended");
    assert_eq!(headline(&fresh(), BatchSummary { obstacle, ..summary(1, 0, 0) }).type_, "Blocked");
    assert_eq!(headline(&suspended, summary(0, 2, 0)).type_, "Complete");
    let failed = headline(&fresh(), BatchSummary { first_failure, ..summary(0, 4, 1) });
    assert_eq!(failed.type_, "Failed");
    assert_eq!(failed.message, "1 of 5 jobs failed; first job 3: exited with code 2");
}

#[test]
fn the_same_summary_gives_the_same_status_later() {
    let batch = queued(summary(1, 2, 0));
    let later = status::status(&batch, Ok(summary(1, 2, 0)), None, Timestamp::MAX);
    assert_eq!(Some(later), batch.status);
}

#[test]
fn a_batch_is_gone_when_its_own_job_batch_is() {
    let gone = |namesake| sweep::is_gone(&summary(1, 0, 0), namesake);
    let own = fresh().metadata;
    let (mut successor, mut finalizing) = (own.clone(), own.clone());
    successor.uid = Some("other".into());
    finalizing.deletion_timestamp = Some(Time(Timestamp::now()));
    assert!(!gone(Some(&own)));
    assert!(gone(None) && gone(Some(&successor)) && gone(Some(&finalizing)));
}

#[test]
fn each_batch_is_written_once_a_second() {
    let (mut throttle, start) = (Throttle::default(), Instant::now());
    let mut wait = |uid: &str, millis| {
        throttle.admit(&uid.into(), start + Duration::from_millis(millis)).map(|it| it.as_millis())
    };
    assert_eq!(wait("a", 0), None);
    assert_eq!(wait("b", 100), None);
    assert_eq!(wait("a", 400), Some(600));
    assert_eq!(wait("a", 1000), None);
    assert_eq!(wait("a", 1001), Some(999));
}
