//! Listing jobs and reading their output.

use kondor_protocol::{limits::MAX_OUTPUT_BYTES, v1::*};
use kondor_schedd::store::Error;

use crate::rig::*;

fn states(page: &JobPage) -> Vec<(u32, JobState)> {
    page.jobs.iter().map(|job| (job.index, job.state())).collect()
}

#[test]
fn pages_cover_jobs_that_have_no_record_yet() {
    let mut rig = Rig::new(batch(4));
    let attempt = rig.start(1);
    rig.exit(1, attempt, 0);
    let first = rig.list(0, 3, None);
    assert_eq!(
        states(&first),
        [(0, JobState::Succeeded), (1, JobState::Running), (2, JobState::Idle)]
    );
    let last = rig.list(first.next_index.unwrap(), 3, None);
    assert_eq!((states(&last), last.next_index), (vec![(3, JobState::Idle)], None));
    assert_eq!(states(&rig.list(0, 0, Some(JobState::Running))), [(1, JobState::Running)]);
}

#[test]
fn a_million_jobs_fail_in_one_record_and_each_can_be_read() {
    let mut rig = Rig::new(batch(1_000_000));
    rig.start(1);
    let failure = ShapeFailure { shape: "shape".into(), detail: "no image".into() };
    rig.queue.negotiator_said(Grants { failures: vec![failure], ..Grants::default() });
    let writes = rig.queue.flush().writes;
    assert_eq!(writes.len(), 2, "the jobs, and the batch's counts");
    rig.store.commit(&writes).unwrap();
    let rig = rig.crash();
    assert_eq!((rig.counts(), rig.job(777_777).detail), ([0, 1, 0, 999_999], "no image".into()));
}

#[test]
fn streams_and_attempts_are_kept_apart() {
    let mut rig = Rig::new(edited(batch(1), |it| it.max_retries = 1));
    let first = rig.start(1);
    rig.write(1, first, Stream::Stdout, 0, "first");
    rig.exit(1, first, 1);
    let second = rig.job_for(1);
    rig.write(1, second, Stream::Stdout, 0, "sec");
    rig.write(1, second, Stream::Stderr, 0, "error");
    rig.write(1, second, Stream::Stdout, 3, "ond");
    assert_eq!(rig.output(Stream::Stdout, 1, 0), "first");
    assert_eq!(rig.output(Stream::Stdout, 0, 2), "cond");
    assert_eq!(rig.output(Stream::Stderr, 0, 0), "error");
}

#[test]
fn output_is_capped_whatever_a_slot_sends() {
    let mut rig = Rig::new(batch(1));
    let attempt = rig.start(1);
    rig.write(1, attempt, Stream::Stdout, 0, &"x".repeat(2 * MAX_OUTPUT_BYTES));
    assert_eq!(rig.output(Stream::Stdout, 0, 0).len(), MAX_OUTPUT_BYTES);
}

#[test]
fn what_does_not_exist_is_named() {
    let rig = Rig::new(batch(2));
    let read = |uid: &str, index, attempt| {
        let request = ReadOutputRequest { uid: uid.into(), index, attempt, ..Default::default() };
        rig.store.reader().read_output(&request)
    };
    assert!(matches!(read("other", 0, 0), Err(Error::NoSuchBatch)));
    assert!(matches!(read(UID, u32::MAX, 0), Err(Error::NoSuchJob { total: 2, .. })));
    assert!(matches!(read(UID, 1, 1), Err(Error::NoSuchAttempt { starts: 0, .. })));
}
