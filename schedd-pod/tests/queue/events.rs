//! The event log.

use kondor_protocol::v1::{EventKind::*, *};
use kondor_schedd::store::Error;

use crate::{farm::*, rig::*};

fn recording(count: u32) -> PutBatchRequest {
    PutBatchRequest { records_events: true, ..batch(count) }
}

impl Rig {
    fn event_page(&self, cluster: u64, after: u64) -> Result<EventPage, Error> {
        self.store.reader().list_events(&ListEventsRequest {
            namespace: "lab".into(),
            cluster,
            after,
        })
    }

    /// Of every batch.
    pub fn events(&self, mut after: u64) -> Vec<LoggedEvent> {
        let next = || {
            let page = self.event_page(0, after).unwrap();
            after = page.cursor;
            Some(page.events).filter(|it| !it.is_empty())
        };
        std::iter::from_fn(next).flatten().collect()
    }

    fn logged(&self) -> Vec<(EventKind, u32, u32)> {
        let brief = |it: LoggedEvent| (it.kind(), it.jobs.unwrap().first, it.jobs.unwrap().last);
        self.events(0).into_iter().map(brief).collect()
    }
}

/// What becomes of jobs by these events, each of which must be possible when it comes. A job counts
/// as succeeded if it exited with 0.
pub fn replay(mut states: Vec<JobState>, events: &[LoggedEvent]) -> Vec<JobState> {
    use JobState as State;
    assert!(events.is_sorted_by(|a, b| a.sequence < b.sequence));
    let mut attempts = vec![None; states.len()];
    for event in events {
        let IndexRange { first, last } = event.jobs.unwrap();
        let attempt = event.attempt.clone().unwrap_or_default();
        for index in first as usize..=last as usize {
            match event.kind() {
                Started => assert_eq!(attempts[index].replace(attempt.number), None),
                Evicted | Terminated => assert_eq!(attempts[index].take(), Some(attempt.number)),
                _ => {}
            }
            let is_success = attempt.outcome() == Outcome::Exited && attempt.exit_code == Some(0);
            states[index] = match (event.kind(), states[index]) {
                (Started, State::Idle) => State::Running,
                (Evicted, State::Running) | (Released, State::Held | State::Failed) => State::Idle,
                (Evicted, state) => state,
                (Terminated, State::Running | State::Idle) if is_success => State::Succeeded,
                (Terminated, State::Running | State::Idle) => State::Failed,
                (Held, State::Idle | State::Running) => State::Held,
                (Removed, State::Idle | State::Running | State::Held) => State::Removed,
                (_, state) => panic!("job {index} is {state:?} at {event:?}"),
            };
        }
    }
    states
}

#[test]
fn a_hold_follows_the_end_of_an_attempt_only_if_that_caused_it() {
    let mut rig = Rig::new(recording(1));
    let attempt = rig.start(1);
    rig.act(ActRequest { reason: "why".into(), ..action(Action::Hold, &[]) });
    assert!(rig.was_told_to_stop(1));
    rig.say(1, finished(attempt, Outcome::Vacated, 143));
    rig.all_told(1);
    rig.act(action(Action::Release, &[]));
    let attempt = rig.job_for(1);
    rig.say(1, saved(attempt, Outcome::OutputFailed, 0, Saved::Outputs));
    let events = rig.crash().events(0);
    let kinds: Vec<_> = events.iter().map(LoggedEvent::kind).collect();
    assert_eq!(kinds, [Started, Held, Evicted, Released, Started, Evicted, Held]);
    assert_eq!(
        events[0].attempt,
        Some(Attempt { number: 1, node: "a".into(), ..Attempt::default() })
    );
    assert_eq!(events[1].hold.as_ref().unwrap().reason, "why (by user ada)");
    assert_eq!((&*events[3].reason, &*events[3].user), ("released by ada", "ada"));
    assert_eq!((events[2].saved_outputs, events[5].saved_outputs), (false, true));
    assert_eq!(events[6].hold.as_ref().unwrap().code(), HoldCode::Output);
}

#[test]
fn what_happens_to_many_jobs_is_one_event() {
    let mut rig = Rig::new(recording(1_000_000));
    let failure = ShapeFailure { shape: "shape".into(), ..ShapeFailure::default() };
    rig.hear(Grants { failures: vec![failure], ..Grants::default() });
    rig.act(action(Action::Remove, &[(5, 999_999)]));
    assert_eq!(rig.logged(), [(Held, 0, 999_999), (Removed, 5, 999_999)]);
}

#[test]
fn the_jobs_of_one_variant_are_named_exactly_across_pages() {
    let items = column("variant", (0..5000).map(|it| if it % 4 < 2 { "doomed" } else { "" }));
    let doom =
        |it: &mut Template| it.policy.get_or_insert_default().periodic_remove = "true".into();
    let rig = Rig::new(with_variant(PutBatchRequest { items, ..recording(1) }, "doomed", doom));
    assert_eq!(rig.logged(), Vec::from_iter((0..1250).map(|it| (Removed, 4 * it, 4 * it + 1))));
    assert_eq!(rig.clusters(Scope::All)[0].last_event, rig.events(0)[1249].sequence);
}

#[test]
fn a_namespace_sees_its_own_events_and_no_number_is_used_twice() {
    let mut rig = Rig::new(recording(1));
    let others = [("quiet", "lab", false), ("foreign", "other", true), ("second", "lab", true)];
    for (uid, namespace, records_events) in others {
        rig.put(PutBatchRequest {
            namespace: namespace.into(),
            records_events,
            ..named(uid, 1, |_| {})
        });
        rig.act(ActRequest { uid: uid.into(), ..action(Action::Hold, &[]) });
    }
    rig.act(action(Action::Hold, &[]));
    let brief =
        |rig: &Rig| Vec::from_iter(rig.events(0).iter().map(|it| (it.cluster, it.sequence)));
    assert_eq!(brief(&rig), [(4, 2), (1, 3)]);
    assert_eq!(rig.event_page(2, 0).unwrap(), EventPage { events: Vec::new(), cursor: 3 });
    assert_eq!(rig.event_page(1, u64::MAX).unwrap().cursor, u64::MAX);
    assert!(matches!(rig.event_page(3, 0), Err(Error::NoSuchBatch)));

    rig.queue.delete_batch(&UID.into());
    rig.commit();
    while rig.store.purge().unwrap() {}
    let connection = rusqlite::Connection::open(rig.folder.path().join("queue.db")).unwrap();
    assert_eq!(connection.query_row("SELECT count(*) FROM log", [], |row| row.get(0)), Ok(2));
    let mut rig = rig.crash();
    rig.act(ActRequest { uid: "second".into(), ..action(Action::Remove, &[]) });
    assert_eq!(brief(&rig), [(4, 2), (4, 4)]);
}

#[test]
fn a_black_hole_makes_no_job_end_twice() {
    for retries in [0, 1, 1000] {
        let batch = edited(recording(100), |it| it.max_retries = retries);
        let farm = Farm::of(batch, &[7, 7]).run(|node, _| if node == "b" { BAD } else { GOOD });
        let ends = farm.rig.logged().into_iter().filter(|it| it.0 == Terminated);
        let mut ended: Vec<_> = ends.map(|it| it.1).collect();
        ended.sort_unstable();
        assert_eq!(ended, Vec::from_iter(0..100), "{retries}");
        replay(vec![JobState::Idle; 100], &farm.rig.events(0));
        if retries == 1000 {
            assert_eq!((farm.set_aside(), farm.rig.counts()), (vec!["b"], [0, 0, 100, 0]));
        }
    }
}
