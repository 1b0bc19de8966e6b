//! Kills, outages and folders that can't be written.

use std::{process::Stdio, time::SystemTime};

use http::{Method, header::AUTHORIZATION};
use serde_json::{Value, json};

use super::*;
use crate::script::status;

const TWO_JOBS: [&str; 6] = [
    "000 (001.000",
    "000 (001.001",
    "001 (001.000",
    "005 (001.000",
    "001 (001.001",
    "005 (001.001",
];

/// Two jobs have ended while no follower ran.
fn after_a_reboot() -> Host {
    let host = Host::new();
    host.submit(FILES, 2);
    host.kill_follower();
    host.change(|queue| queue.complete((1, 0), &[("r0", "result 0")]));
    host.change(|queue| queue.complete((1, 1), &[("r1", "result 1")]));
    host
}

fn assert_files_precede_their_events(host: &Host) {
    for index in (0..2).filter(|index| host.read("log").contains(&format!("005 (001.00{index}"))) {
        let files = ["out.", "err.", "r"].map(|name| host.read(&format!("{name}{index}")));
        assert_eq!(files, ["out", "err", "result"].map(|text| format!("{text} {index}")));
    }
}

#[test]
fn a_kill_at_any_call_loses_and_doubles_nothing() {
    for fatal in 0.. {
        let host = after_a_reboot();
        let (lock, mut calls) = (host.state("follower.pid"), 0..);
        host.change(|queue| {
            queue.urls.clear();
            queue.hook = Some(Box::new(move |request| {
                let is_poll = request.uri().to_string().contains("wait=true");
                if !is_poll && calls.next() == Some(fatal) {
                    kill_follower(&lock);
                }
                None
            }));
        });
        host.run("condor_wait -wait 0 log").text();
        host.await_exit();
        assert_files_precede_their_events(&host);
        let was_killed = host.events("log") != TWO_JOBS;
        host.wait("log");
        assert_eq!(host.events("log"), TWO_JOBS, "killed at call {fatal}");
        assert_files_precede_their_events(&host);
        if !was_killed {
            return assert!(fatal > 10);
        }
    }
}

#[test]
fn a_kill_in_the_middle_of_an_event_loses_and_doubles_nothing() {
    const LIMIT: usize = 64 * 512;
    for room in [0, 30, 200] {
        let host = after_a_reboot();
        let (submitted, end) = (host.read("log"), "\n...\n");
        let filler = "#".repeat(LIMIT - room - submitted.len() - end.len());
        fs::write(host.path("log"), format!("{filler}{end}{submitted}")).unwrap();
        // The write that passes the limit is cut short, and the next one is fatal.
        host.in_shell("ulimit -c 0; ulimit -f 64; exec ./condor_wait -wait 0 log").text();
        host.await_exit();
        assert_eq!(host.read("log").len(), LIMIT);
        host.wait("log");
        assert_eq!(host.events("log")[1..], TWO_JOBS);
    }
}

/// Kills a `condor_submit` that can't get past this call.
fn cut_off_submission(host: &Host, method: Method, path: &'static str) {
    let is_cut = move |request: &axum::extract::Request| {
        request.method() == method && request.uri().path().ends_with(path)
    };
    host.change(|queue| {
        queue.hook =
            Some(Box::new(move |request| is_cut(request).then(|| status(503, "", "away"))));
    });
    host.write_submit_file(FILES, 2);
    let mut submit = host.command("condor_submit job.sub").stderr(Stdio::null()).spawn().unwrap();
    until("the creation", || {
        host.queue.borrow().urls.iter().any(|url| url.contains("/jobbatches"))
    });
    until("the batch", || path == "jobbatches" || !host.queue.borrow().batches.is_empty());
    submit.kill().unwrap();
    submit.wait().unwrap();
    host.change(|queue| queue.hook = None);
}

#[test]
fn a_submission_whose_command_was_killed_is_followed() {
    let host = Host::new();
    cut_off_submission(&host, Method::GET, "clusters");
    host.change(|queue| (0..2).for_each(|index| queue.complete((1, index), &[])));
    host.await_exit();
    assert_eq!(host.events("log"), TWO_JOBS);
}

#[test]
fn a_submission_that_never_arrives_is_dropped() {
    let host = Host::new();
    cut_off_submission(&host, Method::POST, "jobbatches");
    let record = || fs::read_dir(host.state("following")).unwrap().next();
    until("the record", || record().is_some());
    File::open(record().unwrap().unwrap().path())
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH)
        .unwrap();
    host.await_exit();
    assert!(record().is_none());
    assert_eq!(host.read("log"), "");
}

#[test]
fn the_log_of_a_deleted_batch_is_ended() {
    let host = Host::new();
    host.submit(FILES, 1);
    host.kill_follower();
    host.change(|queue| queue.batches.clear());
    host.wait("log");
    assert!(host.read("log").ends_with("Job was aborted.\n\tits JobBatch was deleted\n...\n"));
}

#[test]
fn it_outlasts_an_outage_and_takes_up_new_credentials() {
    let host = Host::new();
    host.submit(FILES, 1);
    let mut refusals = [503, 429].into_iter();
    host.change(|queue| {
        queue.hook = Some(Box::new(move |request| {
            let is_known =
                request.headers().get(AUTHORIZATION).is_some_and(|it| it == "Bearer new");
            Some(status(refusals.next().or((!is_known).then_some(401))?, "", "Unauthorized"))
        }));
    });
    let log = || fs::read_to_string(host.state("follower.log")).unwrap();
    until("the complaint", || log().contains("does not accept your credentials"));
    host.change(|queue| queue.complete((1, 0), &[]));
    let mut config: Value =
        serde_json::from_slice(&fs::read(&host.script.kubeconfig).unwrap()).unwrap();
    config["users"] = json!([{"name": "ann", "user": {"token": "new"}}]);
    config["contexts"][0]["context"]["user"] = "ann".into();
    config["current-context"] = "bare".into();
    fs::write(&host.script.kubeconfig, config.to_string()).unwrap();
    host.wait("log");
    assert_eq!(host.read("out.0"), "out 0");
}

#[test]
fn a_submission_that_is_stuck_is_reported_and_holds_up_no_other() {
    let host = Host::new();
    fs::create_dir(host.path("texts")).unwrap();
    host.submit("log = stuck\noutput = texts/out", 1);
    host.submit("log = log", 1);
    fs::remove_dir_all(host.path("texts")).unwrap();
    fs::create_dir_all(host.path("texts/out")).unwrap();
    host.change(|queue| queue.complete((1, 0), &[]));
    host.change(|queue| queue.complete((2, 0), &[("b", "2")]));
    host.wait("log");
    let warning = || host.run("condor_wait log").stderr;
    until("the warning", || warning().contains("texts/out: Is a directory"));
    assert!(warning().starts_with("WARNING: the log and the files of cluster 1 are held up"));
    assert!(!host.read("stuck").contains("terminated"));

    fs::remove_dir(host.path("texts/out")).unwrap();
    host.wait("stuck");
    assert_eq!(host.read("texts/out"), "out 0");
    host.await_exit();
    assert_eq!(warning(), "");
}
