//! Lost connections, orders to stop, and the end of a slot.

use std::fs;

use kondor_protocol::v1::{
    Leaving, Outcome, Stop, from_slot::Message as Said, to_slot::Message as Order,
};
use nix::sys::signal::Signal;

use crate::harness::Container;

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
    container.send(Order::Stop(Stop { attempt: Some(container.attempt), grace_millis: 50 }));
    assert_eq!(container.report().ending(), (Outcome::Vacated, Some(137)));
    assert_eq!(container.stdout("ls"), "token\n");
}

#[test]
fn the_kubelets_term_vacates_a_job_even_if_it_exits_with_0() {
    let mut container = Container::start();
    container.begin_until_output("trap 'echo saved; exit 0' TERM; echo ready; sleep 1000 & wait");
    container.signal(Signal::SIGTERM);
    assert_eq!(container.receive(), Said::Leaving(Leaving {}));
    let report = container.report();
    assert_eq!((report.ending(), &*report.stdout), ((Outcome::Vacated, Some(0)), "saved\n"));
    assert!(container.reconnect().leaving);
    container.settle();
    assert_eq!(container.exit_code(), Some(0));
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
