//! A batch's logs go some time after it ends, and its history stays.

use kondor_protocol::v1::*;

use crate::rig::*;

const KEPT: i64 = EXPIRE_AFTER.as_millis() as i64;

/// Job 0 has failed at time 1000.
fn ended() -> Rig {
    let mut rig = Rig::new(batch(1));
    let attempt = rig.start(1);
    rig.write(1, attempt, Stream::Stdout, 0, "old");
    rig.set_time(1000);
    rig.say(1, saved(attempt, Outcome::Exited, 1, Saved::Outputs));
    rig.crash()
}

fn is_expired(rig: &Rig, attempt: u32) -> bool {
    let request = ReadOutputRequest { uid: UID.into(), attempt, ..Default::default() };
    rig.store.reader().read_output(&request).unwrap().is_expired
}

fn chunks_left(rig: &mut Rig) -> u32 {
    while rig.store.purge().unwrap() {}
    let connection = rusqlite::Connection::open(rig.folder.path().join("queue.db")).unwrap();
    connection.query_row("SELECT count(*) FROM output", [], |row| row.get(0)).unwrap()
}

#[test]
fn the_logs_go_on_time_and_the_jobs_stay() {
    let mut rig = ended();
    rig.wait_until(KEPT + 999);
    assert_eq!((rig.summary().is_expired, chunks_left(&mut rig)), (false, 1));
    rig.queue.changed_batches();
    rig.wait_until(KEPT + 1000);
    assert!(rig.queue.changed_batches().changed[0].is_expired);
    let mut rig = rig.crash();
    assert_eq!((chunks_left(&mut rig), is_expired(&rig, 1)), (0, true));
    assert_eq!((rig.job(0).exit_code, rig.job(0).outputs_attempt), (Some(1), 0));
    assert_eq!((rig.history(0).attempts.len(), rig.queue.next_alarm()), (1, None));
}

#[test]
fn a_retry_makes_the_batch_live_and_a_purge_that_is_under_way_spares_its_logs() {
    let mut rig = ended();
    rig.wait_until(2 * KEPT);
    rig.act(action(Action::Retry, &[]));
    let attempt = rig.start(1);
    rig.write(1, attempt, Stream::Stdout, 0, "new");
    rig.exit(1, attempt, 0);
    assert_eq!((chunks_left(&mut rig), rig.output(Stream::Stdout, 2, 0)), (1, "new".into()));
    assert_eq!([1, 2].map(|it| is_expired(&rig, it)), [true, false]);
    assert_eq!((rig.summary().is_expired, rig.job(0).outputs_attempt), (false, 0));
    rig.wait_until(3 * KEPT);
    assert_eq!(chunks_left(&mut rig), 0);
}

#[test]
fn a_batch_with_a_held_job_does_not_expire() {
    let mut rig = Rig::new(batch(1));
    rig.act(action(Action::Hold, &[]));
    assert_eq!(rig.queue.next_alarm(), None);
}
