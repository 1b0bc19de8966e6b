//! What the startd is told, and what its rulings do.

use kondor_protocol::{
    limits::MAX_CHUNK_BYTES,
    v1::{Attribute, Closing, JobStatus, Preempted, Reschedule},
};

use super::*;
use crate::slot::{activity::SUSPENSION_LEASE, pulse::INTERVAL};

impl Bench {
    fn suspended() -> Self {
        let mut bench = Self::running();
        assert_eq!(bench.rule(FIRST, Measure::Suspend), [Action::Suspend]);
        bench
    }

    fn actions(&mut self) -> Vec<Action> {
        from_fn(|| self.action()).collect()
    }

    pub(super) fn rule(&mut self, id: AttemptId, measure: Measure) -> Vec<Action> {
        self.tell(to_slot::Message::Ruling(Ruling { attempt: Some(id), measure: measure.into() }));
        self.actions()
    }

    /// The status that is due after this long.
    fn status(&mut self, pause: Duration) -> Option<SlotStatus> {
        self.now += pause;
        self.action();
        from_fn(|| self.next_message()).find_map(|message| match message {
            Message::Status(status) => Some(status),
            Message::Attach(attach) => attach.status,
            _ => None,
        })
    }

    fn job(&mut self, pause: Duration) -> JobStatus {
        self.status(pause).unwrap().job.unwrap()
    }

    fn running_with(attributes: &[Attribute]) -> Self {
        Self::running_as(Run { attributes: attributes.into(), ..run(FIRST) })
    }
}

fn usage(cpu_millis: u64, period: Duration) -> Option<SlotStatus> {
    let (cpu_micros, period_micros) = (cpu_millis * 1000, period.as_micros() as u64);
    Some(SlotStatus { cpu_micros, period_micros, job: None })
}

#[test]
fn a_thousand_short_jobs_make_one_status_and_then_the_slot_rests() {
    let mut bench = Bench::idle();
    assert_eq!(bench.status(60 * INTERVAL), None);
    for round in 1..=2 {
        for index in 0..1000 {
            bench.offer(AttemptId { batch: round, index, number: 1 });
            assert_eq!(bench.status(INTERVAL / 2000), None);
            bench.end(exit(0));
        }
        bench.settle(AttemptId { batch: round, index: 999, number: 1 });
        bench.cpu_time += Duration::from_millis(400);
        assert_eq!(bench.status(INTERVAL / 2), usage(400, INTERVAL));
        assert_eq!((bench.slot.deadline(), bench.status(INTERVAL)), (None, None));
    }
}

#[test]
fn a_slot_reports_the_last_of_its_cpu_time_as_it_leaves() {
    let mut bench = Bench::ended();
    bench.settle(FIRST);
    bench.cpu_time = Duration::from_millis(70);
    bench.slot.evict(bench.now);
    assert_eq!(bench.status(INTERVAL / 10), usage(70, INTERVAL / 10));
}

#[test]
fn each_connection_is_given_the_ad_once_and_the_suspension_always() {
    let ad = [Attribute::new("Owner", "\"ann\"")];
    let mut bench = Bench::running_with(&ad);
    assert_eq!(bench.job(INTERVAL).attributes, ad);
    bench.rule(FIRST, Measure::Suspend);
    let suspended_for = |millis| JobStatus {
        attempt: Some(FIRST),
        attributes: Vec::new(),
        is_suspended: true,
        activity_millis: millis,
        runtime_millis: 1000,
        suspended_millis: millis,
    };
    assert_eq!(bench.job(INTERVAL), suspended_for(1000));

    bench.slot.disconnected(bench.now);
    bench.now += Duration::from_millis(500);
    assert_eq!(bench.action(), Some(Action::Dial));
    bench.slot.connected(bench.now);
    let Some(Message::Attach(attach)) = bench.next_message() else { panic!("no Attach") };
    let again = JobStatus { attributes: ad.into(), ..suspended_for(1500) };
    assert_eq!(attach.status.unwrap().job, Some(again));
}

#[test]
fn an_ad_that_is_too_large_loses_its_largest_attributes() {
    let sized = |name, bytes| Attribute::new(name, "1".repeat(bytes));
    let mut bench =
        Bench::running_with(&[sized("a", MAX_CHUNK_BYTES - 100), sized("b", 1000), sized("c", 1)]);
    assert_eq!(bench.job(INTERVAL).attributes, [sized("c", 1), sized("b", 1000)]);
}

#[test]
fn suspended_time_is_no_runtime() {
    let mut bench = Bench::running();
    for (measure, action, seconds) in [
        (Measure::Suspend, Action::Suspend, 20),
        (Measure::Suspend, Action::Suspend, 10),
        (Measure::Continue, Action::Continue, 3),
        (Measure::Suspend, Action::Suspend, 5),
    ] {
        assert_eq!(bench.rule(FIRST, measure), [action]);
        bench.now += Duration::from_secs(seconds);
    }
    let job = bench.job(Duration::ZERO);
    assert_eq!(
        (job.activity_millis, job.runtime_millis, job.suspended_millis),
        (5000, 3000, 35_000)
    );
    assert_eq!(bench.end(exit(137)), [after(Duration::from_secs(3), exited(137))]);

    bench.settle(FIRST);
    bench.now += SUSPENSION_LEASE;
    assert_eq!(bench.actions(), []);
}

#[test]
fn a_suspension_lapses_unless_it_is_repeated() {
    let mut bench = Bench::suspended();
    bench.now += SUSPENSION_LEASE / 2;
    bench.rule(FIRST, Measure::Suspend);
    assert_eq!(bench.wait(), (SUSPENSION_LEASE, Action::Continue));
    assert!(!bench.job(Duration::ZERO).is_suspended);
}

#[test]
fn a_suspended_job_is_continued_for_any_term_and_not_suspended_again() {
    let closing = Some(Closing { vacate_unix_millis: EPOCH, close_unix_millis: EPOCH + 60_000 });
    let endings: [&dyn Fn(&mut Bench); 3] =
        [&|bench| bench.stop(FIRST, 9000), &|bench| bench.slot.evict(bench.now), &|bench| {
            bench.tell(to_slot::Message::Reschedule(Reschedule { closing }))
        }];
    for order_to_end in endings {
        let mut bench = Bench::suspended();
        order_to_end(&mut bench);
        assert_eq!(bench.actions(), [Action::Continue, Action::Terminate]);
        assert_eq!(bench.rule(FIRST, Measure::Suspend), []);
        assert_eq!(bench.status(INTERVAL), usage(0, INTERVAL));
    }
}

#[test]
fn a_preempted_job_is_vacated_with_its_reason_and_the_slot_leaves() {
    let mut bench = Bench::suspended();
    assert_eq!(bench.rule(FIRST, Measure::Preempt), [Action::Continue, Action::Terminate]);
    assert_eq!(bench.messages(), [LEAVING]);
    assert_eq!(bench.wait(), (PREEMPTION_GRACE, Action::Kill));
    let vacated = after(PREEMPTION_GRACE, finished(FIRST, Outcome::Vacated, Some(0), PREEMPTED));
    let report = [Message::Preempted(Preempted {}), vacated];
    assert_eq!(bench.end(exit(0)), report);
    bench.slot.disconnected(bench.now);
    assert_eq!(bench.connect()[1..], report);
    bench.settle(FIRST);
    assert_eq!(bench.action(), Some(Action::Exit));
}

#[test]
fn a_ruling_that_comes_after_its_job_does_nothing() {
    let mut bench = Bench::ended();
    assert_eq!(bench.rule(FIRST, Measure::Suspend), []);
    bench.offer(SECOND);
    bench.slot.prepared(bench.now);
    bench.actions();
    assert_eq!(bench.rule(FIRST, Measure::Preempt), []);
    assert!(!bench.slot.is_leaving());
}

#[test]
fn a_ruling_is_no_answer_from_the_schedd() {
    let mut bench = Bench::running();
    bench.slot.disconnected(bench.now);
    bench.connect();
    bench.rule(FIRST, Measure::Suspend);
    assert_eq!(bench.wait(), (ATTACH_TIMEOUT, Action::HangUp));
}
