//! Submitting, running, editing and deleting, when nothing goes wrong.

use kondor_protocol::v1::{to_slot::Message as Told, *};
use kondor_schedd::queue::Refusal;

use crate::rig::*;

#[test]
fn one_slot_runs_each_job_in_turn() {
    let mut rig = Rig::new(batch(3));
    let mut attempt = rig.start(1);
    for next in 1..3 {
        rig.exit(1, attempt, 0);
        attempt = rig.job_for(1);
        assert_eq!(attempt.index, next);
    }
    rig.exit(1, attempt, 0);
    assert_eq!(rig.told(1), Some(Told::Settled(attempt)));
    assert_eq!((rig.counts(), rig.use_of(1)), ([0, 0, 3, 0], Some(Use::Idle)));
}

#[test]
fn a_slot_gets_no_job_before_it_is_granted_nor_from_another_node() {
    let mut rig = Rig::new(batch(2));
    rig.attach(1, None);
    assert_eq!(rig.counts(), [2, 0, 0, 0]);
    rig.grant(Grant { node: "elsewhere".into(), ..grant(1) });
    assert_eq!(rig.counts(), [2, 0, 0, 0]);
}

#[test]
fn a_batch_that_is_put_again_reruns_nothing() {
    let mut rig = Rig::new(batch(1));
    let attempt = rig.start(1);
    rig.exit(1, attempt, 0);
    let mut rig = rig.crash();
    assert_eq!(rig.put(batch(1)).cluster, 1);
    assert_eq!(rig.counts(), [0, 0, 1, 0]);
}

#[test]
fn a_failure_uses_the_retries_and_stops_no_other_job() {
    let mut rig = Rig::new(edited(batch(2), |it| it.max_retries = 1));
    let first = rig.start(1);
    rig.exit(1, first, 3);
    let second = rig.job_for(1);
    assert_eq!((second.index, second.number), (0, 2));
    rig.exit(1, second, 4);
    assert_eq!((rig.job_for(1).index, rig.counts()), (1, [0, 1, 0, 1]));
    assert_eq!(rig.summary().first_failure, "job 0: exited with code 4");
}

#[test]
fn an_edit_reaches_later_attempts_and_an_older_one_is_ignored() {
    let mut rig = Rig::new(batch(2));
    let attempt = rig.start(1);
    rig.put(edited(batch(2), |it| it.process.as_mut().unwrap().command = vec!["new".into()]));
    rig.put(batch(2));
    assert_eq!(rig.told(1), None);
    rig.exit(1, attempt, 0);
    assert_eq!(rig.run_for(1).process.unwrap().command, ["new"]);
}

#[test]
fn suspending_vacates_without_using_a_retry() {
    let mut rig = Rig::new(batch(1));
    let attempt = rig.start(1);
    let suspended = edited(batch(1), |it| it.suspended = true);
    rig.put(suspended.clone());
    assert!(rig.was_told_to_stop(1));
    rig.say(1, finished(attempt, Outcome::Vacated, 0));
    assert_eq!(rig.told(1), Some(Told::Settled(attempt)));
    assert_eq!((rig.counts(), rig.queue.all_needs().demands), ([1, 0, 0, 0], vec![]));
    rig.put(edited(suspended, |it| it.suspended = false));
    assert_eq!(rig.job_for(1).number, 2);
}

#[test]
fn a_recalled_slot_is_released_when_its_job_ends() {
    let mut rig = Rig::new(batch(2));
    let attempt = rig.start(1);
    rig.grant(Grant { recalled: true, ..grant(1) });
    assert_eq!((rig.told(1), rig.use_of(1)), (None, Some(Use::Busy)));
    rig.exit(1, attempt, 0);
    assert_eq!((rig.counts(), rig.use_of(1)), ([1, 0, 1, 0], Some(Use::Released)));
}

#[test]
fn a_slot_that_goes_from_job_to_job_is_no_news() {
    let mut rig = Rig::new(batch(5));
    let attempt = rig.start(1);
    assert_eq!(rig.queue.all_needs().demands[0].shape.as_ref().unwrap().spec, "spec");
    rig.exit(1, attempt, 0);
    let needs = rig.queue.changed_needs();
    assert_eq!((needs.uses, needs.demands[0].idle_jobs), (vec![], 3));
}

#[test]
fn deleting_stops_the_jobs_frees_the_disk_and_never_frees_the_number() {
    let mut rig = Rig::new(batch(5));
    let attempt = rig.start(1);
    rig.write(1, attempt, Stream::Stdout, 0, &"x".repeat(1 << 20));
    rig.queue.delete_batch(&UID.into());
    rig.commit();
    assert!(rig.was_told_to_stop(1));
    rig.exit(1, attempt, 0);
    assert_eq!(rig.use_of(1), Some(Use::Released));
    let mut rig = rig.crash();
    while rig.store.purge().unwrap() {}
    let files = rig.folder.path().read_dir().unwrap();
    let bytes: u64 = files.map(|file| file.unwrap().metadata().unwrap().len()).sum();
    assert!(bytes < 200_000, "{bytes} bytes are left");
    assert_eq!(rig.put(batch(1)).cluster, 2);
}

#[test]
fn a_bad_batch_is_refused_and_leaves_no_trace() {
    let mut rig = Rig::new(batch(1));
    let long = Some(Process { command: vec!["x".repeat(3 << 20)], ..Process::default() });
    for (bad, refusal) in [
        (batch(0), Refusal::NoJobs),
        (batch(100_000_001), Refusal::TooManyJobs),
        (edited(batch(1), |it| it.process = None), Refusal::Missing("process")),
        (edited(batch(1), |it| it.process = long), Refusal::TooLarge),
    ] {
        assert_eq!(
            rig.queue.put_batch(PutBatchRequest { uid: "bad".into(), ..bad }, None),
            Err(refusal)
        );
    }
    assert_eq!(rig.queue.flush().writes, []);
}
