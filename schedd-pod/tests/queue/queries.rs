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

fn measured(attempt: AttemptId, outcome: Outcome, code: i32, usage: Usage) -> from_slot::Message {
    from_slot::Message::Finished(Finished {
        attempt: Some(attempt),
        outcome: outcome.into(),
        exit_code: Some(code),
        runtime_millis: usage.wall_millis,
        cpu_millis: usage.cpu_millis,
        peak_memory_bytes: usage.peak_memory_bytes,
        ..Finished::default()
    })
}

#[test]
fn a_job_that_ends_with_no_outputs_does_not_offer_an_earlier_attempts() {
    let mut rig = Rig::new(edited(batch(1), |it| it.max_retries = 1));
    let first = rig.start(1);
    rig.say(1, saved(first, Outcome::Exited, 1, Saved::Outputs));
    assert_eq!(rig.job(0).outputs_attempt, 1);
    let second = rig.job_for(1);
    rig.exit(1, second, 0);
    assert_eq!(rig.job(0).outputs_attempt, 0);
}

#[test]
fn a_history_has_each_attempt_with_what_it_used() {
    let mut rig = Rig::new(edited(batch(1), |it| it.max_retries = 1));
    rig.start(1);
    rig.end(1, Cause::Lost);
    let second = rig.start(2);
    let usage = Usage { wall_millis: 900, cpu_millis: 800, peak_memory_bytes: u64::MAX };
    rig.set_time(1000);
    rig.say(2, measured(second, Outcome::TimedOut, 143, usage));
    let attempts = rig.history(0).attempts;
    let told: Vec<_> = attempts.iter().map(|it| (it.number, it.outcome, it.usage)).collect();
    let stored = Usage { peak_memory_bytes: i64::MAX as u64, ..usage };
    let [vacated, timed_out] = [Outcome::Vacated, Outcome::TimedOut].map(|it| Some(it.into()));
    assert_eq!(told, [(1, vacated, None), (2, timed_out, Some(stored)), (3, None, None)]);
    assert_eq!((&*attempts[0].detail, attempts[1].ended_unix_millis), ("the cause", Some(1000)));
}

#[test]
fn a_report_groups_the_troubles_and_sums_up_the_use() {
    let mut rig = Rig::new(batch(20));
    rig.act(action(Action::Hold, &[(5, 19)]));
    rig.open_slot(grant(1));
    for (outcome, code, wall_millis) in [
        (Outcome::Exited, 3, 1000),
        (Outcome::Vacated, 0, 50_000),
        (Outcome::Exited, 0, 1000),
        (Outcome::TimedOut, 143, 6000),
        (Outcome::Exited, 3, 1000),
        (Outcome::OutOfMemory, 137, 1000),
    ] {
        let usage = Usage { wall_millis, cpu_millis: 1000, peak_memory_bytes: wall_millis };
        let attempt = rig.job_for(1);
        rig.say(1, measured(attempt, outcome, code, usage));
    }
    let rig = rig.crash();
    let report = rig.store.reader().report(UID).unwrap();
    let troubles = report.troubles.iter();
    let troubles: Vec<_> = troubles.map(|it| (&it.cause[..10], it.jobs, &it.indexes[..])).collect();
    let expected = [
        ("held by ad", 15, &[5, 6, 7, 8, 9][..]),
        ("exit code ", 2, &[0, 3]),
        ("ran out of", 1, &[4]),
        ("time limit", 1, &[2]),
    ];
    assert_eq!((troubles, &*report.troubles[1].cause), (expected.into(), "exit code 3"));
    let spreads = [report.wall_millis, report.millicpus, report.peak_memory_bytes];
    let spreads = spreads.map(|it| it.map(|it| (it.mean, it.max)).unwrap());
    assert_eq!(spreads, [(2000, 6000), (500, 1000), (2000, 6000)]);
}
