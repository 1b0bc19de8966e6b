//! The startd's rulings, and the CPU time that it is told of.

use std::fs;

use kondor_protocol::v1::{Measure, Outcome};

use crate::{
    harness::{Container, V1_CPU_TIME, V2_CPU_TIME, eventually},
    process::shell,
};

/// A child in a session of its own and an orphan, both forking all the time, and their parent.
const FAMILY: &str = "
    churn='until [ -e /go ]; do (true); done; echo done'
    setsid sh -c \"$churn\" >one &
    (sh -c \"$churn\" >two &)
    echo ready
    until [ -s one ] && [ -s two ]; do sleep 0.01; done";

/// The child comes first: one that inherits the trap can lose a signal before its `exec`.
const SAVES_ON_TERM: &str = "sleep 1000 & trap 'echo saved; exit 0' TERM; echo ready; wait";

/// Gives the number of stopped processes.
fn suspend(container: &mut Container) -> usize {
    container.rule(Measure::Suspend);
    eventually(|| {
        let states = container.process_states();
        // A parent waits in `D` for a child that was stopped between vfork and exec.
        let is_still = states.iter().all(|state| matches!(state, 'T' | 'Z' | 'D'));
        let stopped = states.iter().filter(|state| **state == 'T').count();
        (is_still && stopped > 0).then_some(stopped)
    })
}

#[test]
fn every_process_is_suspended_across_connections_and_then_continued() {
    let mut container = Container::start();
    container.begin_until_output(FAMILY);
    eventually(|| (suspend(&mut container) >= 3).then_some(()));
    fs::write(container.path("/go"), "").unwrap();

    assert!(container.reconnect().status.unwrap().job.unwrap().is_suspended);
    let job = container.status().job.unwrap();
    assert!(job.is_suspended && job.suspended_millis >= 1000, "{job:?}");
    for file in ["/scratch/one", "/scratch/two"] {
        assert_eq!(fs::read_to_string(container.path(file)).unwrap_or_default(), "");
    }

    container.rule(Measure::Continue);
    assert_eq!(container.report().ending(), (Outcome::Exited, Some(0)));
}

#[test]
fn a_suspended_job_sees_the_term_of_a_stop_and_the_slot_goes_on() {
    let mut container = Container::start();
    container.begin_until_output(SAVES_ON_TERM);
    suspend(&mut container);
    container.stop(30_000);
    let report = container.report();
    assert_eq!((report.ending(), &*report.stdout), ((Outcome::Vacated, Some(0)), "saved\n"));
    assert!(!report.preempted);
    assert_eq!(container.stdout("echo fine"), "fine\n");
}

#[test]
fn a_preempted_job_may_save_its_work_and_its_slot_ends() {
    let mut container = Container::start();
    container.begin_until_output(SAVES_ON_TERM);
    suspend(&mut container);
    container.rule(Measure::Preempt);
    let report = container.report();
    assert_eq!((report.ending(), &*report.stdout), ((Outcome::Vacated, Some(0)), "saved\n"));
    assert!(report.left && report.preempted && report.result.detail.contains("node's policy"));
    container.settle();
    assert_eq!(container.exit_code(), Some(0));
}

#[test]
fn cpu_time_is_read_under_either_cgroup_version() {
    let v2 = "usage_usec 2500\nuser_usec 2000\nsystem_usec 500\n";
    for (counter, text) in [(V1_CPU_TIME, "2500000\n"), (V2_CPU_TIME, v2)] {
        let mut container = Container::with_counter(counter);
        fs::write(container.path(counter), text).unwrap();
        container.begin(shell("sleep 1000"));
        assert_eq!(container.status().cpu_micros, 2500);
    }
}
