//! What is brought before a job starts.

use std::fs;

use kondor_protocol::v1::{
    FetchInputs, FileEntry, Files, Outcome, Process, Run, Saved, piece::Piece, transfer::Transfer,
};

use crate::{
    harness::{Container, Report},
    process::{inputs, outputs, uploaded, with_files},
    spool::{Spool, entry, sha256},
};

pub fn assert_input_failed(report: &Report, cause: &str) {
    assert_eq!(report.ending(), (Outcome::InputFailed, None), "{report:?}");
    assert!(report.result.detail.contains(cause), "{report:?}");
}

fn reader() -> Process {
    with_files("cat data", inputs([uploaded("data")]))
}

#[test]
fn inputs_arrive_in_the_jobs_folder_on_a_link_that_is_kept() {
    let mut container = Container::start();
    let files = Files { stdin: "in/$(alpha)".into(), ..inputs([uploaded("$(alpha)/")]) };
    let process = with_files("./tool; find . -empty; wc -c", files);
    container.begin(Process { working_dir: "work".into(), ..process });
    let mut spool = Spool::accept(&mut container);
    let asked = FetchInputs { upload: "listing".into(), inputs: vec![uploaded("0.5/")] };
    assert_eq!(spool.request(&container), Transfer::Inputs(asked));
    spool.send_file(FileEntry { is_executable: true, ..entry("tool") }, "#!/bin/sh\npwd\n");
    spool.send(Piece::Begin(FileEntry { is_folder: true, ..entry("a/empty") }));
    spool.send_set(&[("in/0.5", &"x".repeat(300_000))]);
    assert_eq!(container.report().stdout, "/scratch/work\n./a/empty\n300000\n");

    container.begin(with_files("ls", inputs([uploaded("data")])));
    spool.request(&container);
    spool.send_set(&[("data", "")]);
    assert_eq!(container.report().stdout, "data\ntoken\n");
}

#[test]
fn outages_and_passing_damage_are_waited_out() {
    let mut container = Container::start();
    container.begin(reader());
    Spool::asked(&mut container).fail("the schedd is away", true);
    let mut spool = Spool::asked(&mut container);
    spool.send(Piece::Begin(entry("data")));
    spool.send(Piece::Data(b"a longer beginning".into()));
    spool.send(Piece::Sha256(sha256("other")));
    drop(Spool::asked(&mut container));
    Spool::asked(&mut container).send_set(&[("data", "whole")]);
    assert_eq!(container.report().stdout, "whole");
}

#[test]
fn a_refusal_lasting_damage_or_a_name_that_escapes_fails_the_input() {
    let mut container = Container::start();
    container.begin(reader());
    Spool::asked(&mut container).fail("it was never sent", false);
    assert_input_failed(&container.report(), "it was never sent");

    container.begin(reader());
    for _ in 0..3 {
        let mut spool = Spool::asked(&mut container);
        spool.send(Piece::Begin(entry("data")));
        spool.send(Piece::Sha256(sha256("other")));
    }
    assert_input_failed(&container.report(), "\"data\" keeps arriving damaged");

    for path in ["../volume/precious", "/volume/precious"] {
        container.begin(reader());
        Spool::asked(&mut container).send(Piece::Begin(entry(path)));
        assert_input_failed(&container.report(), "not a name inside the folder");
    }
    assert_eq!(container.stdout("ls; cat /volume/precious"), "token\ndata\n");
}

#[test]
fn no_input_is_written_through_a_link() {
    let mut container = Container::start();
    container.begin(reader());
    let mut spool = Spool::asked(&mut container);
    std::os::unix::fs::symlink("/volume/precious", container.path("/scratch/data")).unwrap();
    std::os::unix::fs::symlink("/volume", container.path("/scratch/link")).unwrap();
    spool.send_file(entry("data"), "new");
    spool.send(Piece::Begin(entry("link/precious")));
    assert_input_failed(&container.report(), "symbolic link");
    assert_eq!(fs::read_to_string(container.path("/volume/precious")).unwrap(), "data\n");
}

#[test]
fn a_slot_reports_and_obeys_while_its_inputs_stall() {
    let mut container = Container::start();
    container.begin(reader());
    let mut spool = Spool::asked(&mut container);
    spool.send(Piece::Begin(entry("data")));
    assert_eq!(container.status().job, None);
    assert_eq!(container.reconnect().holding, Some(container.attempt));
    container.stop(3_600_000);
    assert_eq!(container.report().ending(), (Outcome::Vacated, None));
    drop(spool);
    assert_eq!(container.stdout("ls"), "token\n");
}

#[test]
fn stdin_may_be_absolute_but_must_be_a_file() {
    let mut container = Container::start();
    container.stdout("mkfifo /volume/pipe");
    let mut cat = |stdin: &str| {
        container.run(with_files("cat", Files { stdin: stdin.into(), ..outputs([]) }))
    };
    assert_eq!(cat("/volume/precious").stdout, "data\n");
    assert_eq!(cat("/dev/null").ending(), (Outcome::Exited, Some(0)));
    assert_input_failed(&cat("/volume/pipe"), "not a regular file");
    assert_input_failed(&cat("nonesuch"), "\"nonesuch\" as stdin: No such file");
    assert_input_failed(&cat("../volume/precious"), "not a name inside the folder");
}

fn resume(container: &mut Container, process: Process) {
    container.begin_run(Run { process: Some(process), checkpoint_attempt: 4, ..Run::default() });
}

#[test]
fn a_checkpoint_is_restored_over_the_inputs_and_counts_as_made() {
    let mut container = Container::start();
    resume(
        &mut container,
        with_files("true", Files { outputs: None, ..inputs([uploaded("in/")]) }),
    );
    let mut spool = Spool::asked(&mut container);
    spool.send_set(&[("data", "1"), ("state", "1")]);
    assert_eq!(spool.request(&container), Transfer::Restore(4));
    spool.send_set(&[("state", "2"), ("log", "3")]);
    assert_eq!(spool.store(&container, Saved::Outputs), ["log=3", "state=2"]);
    assert_eq!(container.report().ending(), (Outcome::Exited, Some(0)));
}

#[test]
fn a_job_never_starts_on_part_of_a_checkpoint() {
    let mut container = Container::start();
    resume(&mut container, with_files("true", outputs([])));
    let mut spool = Spool::asked(&mut container);
    spool.send_file(entry("one"), "1");
    spool.fail("the schedd is away", true);
    let mut spool = Spool::asked(&mut container);
    spool.end();
    assert_eq!(container.report().ending(), (Outcome::Vacated, None));

    resume(&mut container, with_files("ls", outputs([])));
    spool.request(&container);
    spool.end();
    assert_eq!(container.report().stdout, "token\n");
}
