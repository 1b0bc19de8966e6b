//! The end of a slot's stay on its node.

use kondor_protocol::v1::{Closing, Reschedule};

use super::*;
use crate::slot::stay::KILL_MARGIN_MILLIS;

pub const MARGIN: Duration = Duration::from_millis(KILL_MARGIN_MILLIS as u64);

/// In seconds from the bench's start.
pub fn closing(vacate: i64, close: i64) -> Option<Closing> {
    Some(Closing {
        vacate_unix_millis: EPOCH + vacate * 1000,
        close_unix_millis: EPOCH + close * 1000,
    })
}

impl Bench {
    fn running_until(closing: Option<Closing>) -> Self {
        Self::running_as(Run { closing, ..run(FIRST) })
    }

    fn reschedule(&mut self, closing: Option<Closing>) {
        self.tell(to_slot::Message::Reschedule(Reschedule { closing }));
    }
}

#[test]
fn a_job_is_vacated_on_time_even_if_it_exits_with_0() {
    let mut bench = Bench::running_until(closing(60, 90));
    assert_eq!(bench.wait(), (seconds(60), Action::Terminate));
    assert_eq!(bench.messages(), [LEAVING]);
    bench.now += seconds(2);
    let vacated = finished(FIRST, Outcome::Vacated, Some(0), CLOSING);
    assert_eq!(bench.end(exit(0)), [after(seconds(62), vacated)]);
    bench.settle(FIRST);
    assert_eq!(bench.action(), Some(Action::Exit));
}

#[test]
fn the_closing_holds_without_a_link() {
    let mut bench = Bench::running_until(closing(60, 90));
    bench.slot.disconnected(bench.now);
    for (expected, at) in [(Action::Terminate, seconds(60)), (Action::Kill, seconds(90) - MARGIN)] {
        let action = from_fn(|| Some(bench.wait().1))
            .find(|action| !matches!(action, Action::Dial | Action::HangUp));
        assert_eq!(action, Some(expected));
        assert!((at..at + Duration::from_millis(2)).contains(&(bench.now - bench.began)));
    }
}

#[test]
fn a_run_that_comes_after_vacate_time_is_handed_back() {
    let mut bench = Bench::idle();
    bench.tell(to_slot::Message::Run(Run { closing: closing(0, 90), ..run(FIRST) }));
    assert_eq!(bench.action(), None);
    assert_eq!(bench.messages(), [LEAVING, finished(FIRST, Outcome::Vacated, None, CLOSING)]);
}

#[test]
fn a_stay_can_be_lengthened_until_vacate_time() {
    let mut bench = Bench::running_until(closing(60, 90));
    bench.reschedule(None);
    bench.now += seconds(1);
    assert_eq!((bench.action(), bench.slot.deadline()), (None, None));
    bench.reschedule(closing(600, 630));
    assert_eq!(bench.wait(), (seconds(599), Action::Terminate));
    bench.reschedule(closing(6000, 6030));
    bench.reschedule(None);
    assert_eq!(bench.wait(), (seconds(30) - MARGIN, Action::Kill));
}

#[test]
fn an_earlier_closing_takes_effect_at_once() {
    let mut bench = Bench::running_until(closing(60, 90));
    bench.reschedule(closing(-5, 80));
    assert_eq!(bench.wait(), (Duration::ZERO, Action::Terminate));
    bench.reschedule(closing(-5, -5));
    assert_eq!(bench.wait(), (Duration::ZERO, Action::Kill));
}

#[test]
fn the_close_cuts_short_the_grace_of_an_eviction() {
    let mut bench = Bench::running_until(closing(5, 10));
    bench.slot.evict(bench.now);
    assert_eq!(bench.wait(), (Duration::ZERO, Action::Terminate));
    assert_eq!(bench.wait(), (seconds(10) - MARGIN, Action::Kill));
}

#[test]
fn a_clock_that_jumps_is_noticed_within_a_second() {
    let mut bench = Bench::running_until(closing(3600, 3700));
    bench.epoch += 3_600_000;
    bench.now = bench.slot.deadline().unwrap();
    assert_eq!((bench.now - bench.began, bench.action()), (seconds(1), Some(Action::Terminate)));
}

#[test]
fn an_idle_slot_leaves_at_vacate_time() {
    let mut bench = Bench::idle();
    bench.reschedule(closing(60, 90));
    assert_eq!(bench.wait(), (seconds(60), Action::Exit));
}

#[test]
fn a_reschedule_is_no_answer_to_an_attach() {
    let mut bench = Bench::new();
    bench.connect();
    bench.reschedule(None);
    assert_eq!(bench.wait(), (ATTACH_TIMEOUT, Action::HangUp));
}

#[test]
fn absurd_times_are_taken_at_their_word() {
    for (vacate_unix_millis, close_unix_millis, actions) in [
        (i64::MAX, i64::MAX, vec![]),
        (i64::MIN, i64::MAX, vec![Action::Terminate]),
        (i64::MAX, i64::MIN, vec![Action::Terminate, Action::Kill]),
        (i64::MIN, i64::MIN, vec![Action::Terminate, Action::Kill]),
    ] {
        let mut bench = Bench::running();
        bench.reschedule(Some(Closing { vacate_unix_millis, close_unix_millis }));
        assert!(bench.slot.deadline().is_some());
        assert_eq!(Vec::from_iter(from_fn(|| bench.action())), actions);
    }
}
