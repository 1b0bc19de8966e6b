//! Choosing jobs by an expression.

use kondor_protocol::v1::*;
use kondor_schedd::{queue::records::UnixMillis, store::Error};

use crate::rig::*;

fn page(rig: &Rig, first_index: u32, constraint: &str) -> Result<JobPage, Error> {
    let (uid, constraint) = (UID.into(), constraint.into());
    let request = ListJobsRequest { uid, first_index, constraint, ..ListJobsRequest::default() };
    rig.store.reader().list_jobs(&request, UnixMillis(rig.now))
}

fn chosen(rig: &Rig, constraint: &str) -> Vec<u32> {
    page(rig, 0, constraint).unwrap().jobs.iter().map(|it| it.index).collect()
}

fn sweep(count: u32) -> PutBatchRequest {
    let axis = |name: &str, values: &[&str]| Axis {
        name: name.into(),
        values: values.iter().map(|it| it.to_string()).collect(),
    };
    let axes = vec![axis("alpha", &["0.10", "0.5", "none"]), axis("JobStatus", &["hidden"])];
    PutBatchRequest { items: Some(Items { count, axes, ..Items::default() }), ..batch(1) }
}

#[test]
fn a_constraint_sees_the_state_the_edits_and_the_item() {
    let mut rig = Rig::new(sweep(2));
    rig.set_time(5000);
    let attempt = rig.start(1);
    rig.exit(1, attempt, 3);
    rig.act(action(Action::Hold, &[(4, 5)]));
    rig.act(amending(&[(3, 4)], memory(2)));
    for (constraint, jobs) in [
        ("ExitCode == 3 && LastRemoteHost == \"a\" && CompletionDate == 5", &[0][..]),
        ("JobStatus == 2 && RemoteHost == \"a\" && JobCurrentStartDate == time()", &[1]),
        ("HoldReasonCode == 1 && NumHolds == 1", &[4, 5]),
        ("RequestMemory == 2048", &[3, 4]),
        ("ProcId % 2 == 1 && ClusterId == 1", &[1, 3, 5]),
        ("ALPHA == \"0.10\"", &[0, 1]),
        ("alpha > 0.2", &[2, 3]),
        ("NoSuchAttribute", &[]),
    ] {
        assert_eq!(chosen(&rig, constraint), jobs, "{constraint}");
    }
    assert!(matches!(page(&rig, 0, "alpha >"), Err(Error::BadConstraint(_))));
}

#[test]
fn an_act_evaluates_once_for_all_the_jobs_that_it_can_not_tell_apart() {
    let mut rig = Rig::new(sweep(30_000_000));
    let constraint = "alpha == 0.5 && JobStatus == 1".into();
    assert_eq!(rig.act(ActRequest { constraint, ..action(Action::Hold, &[]) }), (30_000_000, 0));
    assert_eq!(rig.list(29_999_999, 1, Some(JobState::Held)).jobs[0].index, 30_000_000);
}

#[test]
fn a_page_does_bounded_work_and_says_where_to_go_on() {
    let rig = Rig::new(batch(100_000_000));
    let first = page(&rig, 0, "ProcId == 60000").unwrap();
    assert_eq!(first.jobs, []);
    let second = page(&rig, first.next_index.unwrap(), "ProcId == 60000").unwrap();
    assert_eq!(second.jobs[0].index, 60_000);
    assert_eq!(page(&rig, 0, "JobStatus == 5").unwrap(), JobPage::default());
}

#[test]
fn an_act_whose_constraint_would_take_too_long_is_refused_whole() {
    let rig = Rig::new(batch(100_000_000));
    // Measuring a long string takes many steps and little time.
    let constraint = format!("size(\"{}\") > ProcId", "x".repeat(60_000));
    let request = ActRequest { constraint, ..action(Action::Remove, &[]) };
    let chosen = rig.store.reader().choose(request, UnixMillis(0));
    assert!(matches!(chosen, Err(Error::ConstraintTooCostly { reached: 1.. })));
}
