//! Lost connections, orders to stop, and the end of a slot.

use std::{fs, process::Command, time::Duration};

use kondor_protocol::v1::{Leaving, Outcome, from_slot::Message as Said};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};

use crate::harness::{Container, eventually};

const UNTIL_GO: &str = "until [ -e /go ]; do sleep 0.01; done";

#[test]
fn a_job_and_then_its_result_outlive_their_connections() {
    let mut container = Container::start();
    container.begin_until_output(&format!("echo before; {UNTIL_GO}; echo after"));
    assert_eq!(container.reconnect().holding, Some(container.attempt));
    fs::write(container.path("/go"), "").unwrap();
    assert_eq!(container.report().stdout, "before\nafter\n");

    assert_eq!(container.reconnect().holding, Some(container.attempt));
    let report = container.report();
    assert_eq!((report.ending(), &*report.stdout), ((Outcome::Exited, Some(0)), "before\nafter\n"));
    container.settle();
    assert_eq!(container.reconnect().holding, None);
}

#[test]
fn a_bad_frame_costs_only_the_connection() {
    let mut container = Container::start();
    for frame in [&[0xff; 4][..], &[0, 0, 0, 1, 0xff]] {
        container.write(frame);
        container.await_attach();
    }
    assert_eq!(container.stdout("echo fine"), "fine\n");
}

#[test]
fn a_job_that_ignores_a_stop_is_killed_and_the_slot_goes_on() {
    let mut container = Container::start();
    container.begin_until_output("trap '' TERM; touch litter; echo ready; sleep 1000");
    container.stop(50);
    assert_eq!(container.report().ending(), (Outcome::Vacated, Some(137)));
    assert_eq!(container.stdout("ls"), "token\n");
}

#[test]
fn the_kubelets_term_vacates_a_job_even_if_it_exits_with_0() {
    let mut container = Container::start();
    container.begin_until_output("sleep 1000 & trap 'echo saved; exit 0' TERM; echo ready; wait");
    container.signal(Signal::SIGTERM);
    assert_eq!(container.receive(), Said::Leaving(Leaving {}));
    let report = container.report();
    assert_eq!((report.ending(), &*report.stdout), ((Outcome::Vacated, Some(0)), "saved\n"));
    assert!(container.reconnect().leaving);
    container.settle();
    assert_eq!(container.exit_code(), Some(1));
}

#[test]
fn an_idle_slot_leaves_without_waiting_for_an_answer() {
    for signal in [Signal::SIGTERM, Signal::SIGQUIT] {
        let mut container = Container::start();
        container.signal(signal);
        assert_eq!(container.receive(), Said::Leaving(Leaving {}));
        assert_eq!(container.exit_code(), Some(0));
    }
}

#[test]
fn a_jobs_signals_do_nothing_to_the_starter() {
    let mut container = Container::start();
    container.stdout("for signal in TERM INT HUP STOP KILL ALRM; do kill -$signal 1; done");
    assert_eq!(container.stdout("echo fine"), "fine\n");
}

#[test]
fn at_vacate_time_a_shells_child_is_told_and_may_outlive_the_shell() {
    let mut container = Container::start();
    let child = "sleep 1000 & trap 'sleep 0.2; echo saved; exit' TERM; echo ready; wait";
    container.begin_until_output(&format!("setsid sh -c \"{child}\"; echo unreached"));
    container.close(Duration::from_millis(50), Duration::from_secs(3600));
    let report = container.report();
    assert_eq!((report.ending(), &*report.stdout), ((Outcome::Vacated, Some(143)), "saved\n"));
    assert!(report.left && report.result.runtime_millis >= 200, "{report:?}");
}

#[test]
fn a_child_that_ignores_the_order_to_vacate_is_killed_for_the_close() {
    let mut container = Container::start();
    container.begin_until_output("(trap '' TERM; echo ready; sleep 1000) & wait");
    container.close(Duration::ZERO, Duration::from_secs(1));
    assert_eq!(container.report().ending(), (Outcome::Vacated, Some(143)));
    container.settle();
    assert_eq!(container.exit_code(), Some(0));
}

#[test]
fn a_placeholder_waits_as_pid_1_until_it_is_told_to_stop() {
    let mut unshare = Command::new("unshare")
        .args(["--map-root-user", "--pid", "--kill-child"])
        .args([env!("CARGO_BIN_EXE_kondor-starter"), "wait"])
        .spawn()
        .unwrap();
    let children = format!("/proc/{0}/task/{0}/children", unshare.id());
    let pid = eventually(|| fs::read_to_string(&children).unwrap().trim().parse().ok());
    // PID 1 gets no signal until it is ready for one.
    eventually(|| {
        _ = kill(Pid::from_raw(pid), Signal::SIGTERM);
        unshare.try_wait().unwrap()
    });
    assert!(unshare.wait().unwrap().success());
}
