//! A job's time limit.

use kondor_protocol::v1::Process;

use super::*;
use crate::slot::course::TIME_LIMIT_GRACE;

fn limited_to(millis: u64) -> Run {
    let process = Process { time_limit_millis: Some(millis), ..Process::default() };
    Run { process: Some(process), ..run(FIRST) }
}

fn outcome(messages: &[Message]) -> Outcome {
    let Some(Message::Finished(result)) = messages.last() else { panic!("{messages:?}") };
    result.outcome()
}

#[test]
fn neither_the_inputs_nor_a_suspension_count() {
    let mut bench = Bench::preparing(limited_to(5000));
    bench.now += seconds(100);
    bench.slot.prepared(bench.now);
    assert_eq!(bench.wait(), (Duration::ZERO, Action::Launch));
    bench.now += seconds(2);
    bench.rule(FIRST, Measure::Suspend);
    assert_eq!(bench.wait().1, Action::Continue);
    assert_eq!(bench.wait(), (seconds(3), Action::Terminate));
    assert_eq!(bench.rule(FIRST, Measure::Suspend), []);
    assert_eq!(bench.wait(), (TIME_LIMIT_GRACE, Action::Kill));
    assert_eq!(outcome(&bench.end(exit(137))), Outcome::TimedOut);
}

#[test]
fn the_first_cause_to_stop_a_job_decides_its_outcome() {
    let mut bench = Bench::running_as(limited_to(1000));
    assert_eq!(bench.wait(), (seconds(1), Action::Terminate));
    bench.stop(FIRST, 2000);
    assert_eq!(bench.wait(), (seconds(2), Action::Kill));
    assert_eq!(outcome(&bench.end(exit(0))), Outcome::TimedOut);

    let mut bench = Bench::running_as(limited_to(1000));
    bench.stop(FIRST, 20_000);
    assert_eq!(bench.wait(), (Duration::ZERO, Action::Terminate));
    assert_eq!(bench.wait(), (seconds(20), Action::Kill));
    assert_eq!(outcome(&bench.end(exit(0))), Outcome::Vacated);
}

#[test]
fn an_absurd_limit_is_none() {
    let mut bench = Bench::running_as(limited_to(u64::MAX));
    bench.now += seconds(1 << 30);
    assert_eq!(bench.action(), None);
}
