//! `condor_submit` and `convert`. The words are those that HTCondor prints for the same files.

use std::{fs, os::unix::process::CommandExt, process::Command};

use serde_json::json;

use crate::{script::*, submit_mock::*};

const SCRIPT: (&str, &str) = ("run.sh", "#!/bin/sh");

fn desk(lines: &str) -> Desk {
    Desk::with(&[
        SCRIPT,
        ("a", "A"),
        ("b", "B"),
        ("job.sub", &format!("executable = run.sh\n{lines}\n")),
    ])
}

fn condor_submit(desk: &Desk, arguments: &[&str]) -> Outcome {
    let like = desk.command("");
    let mut command = Command::new(like.get_program());
    command.env_clear().envs(like.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.env("USER", "ann").env("XDG_STATE_HOME", desk.path("../state"));
    Outcome::of(command.arg0("condor_submit").args(arguments).current_dir(desk.path("")))
}

#[test]
fn a_file_becomes_one_batch_with_its_files_and_its_log() {
    let desk = desk("log = job.log\ntransfer_input_files = $(f)\nqueue f in (a, b)");
    let outcome = condor_submit(&desk, &["job.sub"]);
    assert_eq!(outcome.text(), "Submitting job(s)..\n2 job(s) submitted to cluster 12.\n");
    let batch = desk.store().batches[0].clone();
    let spec = &batch["spec"];
    assert_eq!([&spec["reservedCluster"], &spec["recordEvents"]], [&json!(12), &json!(true)]);
    assert_eq!(
        (&spec["job"]["image"], &spec["items"]),
        (&json!("site"), &json!([{"f": "a"}, {"f": "b"}]))
    );
    let listed = desk.listed(&batch);
    let names = Vec::from_iter(listed.iter().map(|file| file.split_once("/work/").unwrap().1));
    assert_eq!(names, ["a=A", "b=B", "run.sh*=#!/bin/sh"]);
    assert!(fs::read_to_string(desk.path("job.log")).unwrap().contains("000 (012.001.000)"));
}

#[test]
fn the_command_line_adds_to_the_file() {
    let desk = desk("arguments = $(x)\ntransfer_output_files = \"\"");
    let arguments =
        ["--terse", "x=1", "-a", "priority=2", "-batch-name", "n", "job.sub", "-queue", "3"];
    assert_eq!(condor_submit(&desk, &arguments).text(), "12.0 - 12.2\n");
    let spec = desk.store().batches[0]["spec"].clone();
    assert_eq!(
        [&spec["count"], &spec["job"]["args"], &spec["job"]["priority"]],
        [&json!(3), &json!(["1"]), &json!(2)]
    );
    assert_eq!(spec["job"]["queueAttributes"]["JobBatchName"], "\"n\"");
    assert_eq!(spec.get("recordEvents"), None);
}

#[test]
fn many_items_go_to_the_spool() {
    let desk = desk("arguments = $(x)\nqueue x from list");
    desk.write("list", String::from_iter((0..4000).map(|number| format!("{}\n", number * 7))));
    condor_submit(&desk, &["-terse", "job.sub"]).text();
    let store = desk.store();
    let source = &store.batches[0]["spec"]["itemsFrom"];
    assert_eq!(source["format"], "JSONLines");
    assert!(store.uploads[source["upload"].as_str().unwrap()].ends_with(b"{\"x\":\"27993\"}\n"));
}

#[test]
fn a_refused_file_submits_nothing() {
    for (lines, words) in [
        ("queue\nshould_transfer_files = NO\nqueue", "ERROR: on Line 4 of"),
        ("transfer_input_files = gone\nqueue", "gone"),
        ("queue 3", "ERROR: Number of submitted jobs would exceed -maxjobs (2)"),
    ] {
        let desk = desk(&format!("log = job.log\n{lines}"));
        condor_submit(&desk, &["-maxjobs", "2", "job.sub"]).assert_error(1, words);
        assert!(desk.store().batches.is_empty() && desk.store().uploads.is_empty());
        assert!(!desk.path("job.log").exists());
    }
    let words = "ERROR: Failed to open command file (none) (No such file or directory)\n";
    condor_submit(&desk(""), &["none"]).assert_error(1, words);
}

#[test]
fn a_batch_that_the_queue_refuses_is_taken_back() {
    let desk = desk("batch_name = refused\nqueue");
    condor_submit(&desk, &["job.sub"]).assert_error(1, "the queue refused the jobs: too odd");
    assert!(desk.store().batches.is_empty());
}

#[test]
fn a_dry_run_writes_the_ads_and_nothing_else() {
    let desk = desk("log = job.log\noutput = o.$(Process)\nqueue 2");
    let outcome = condor_submit(&desk, &["-dry-run", "ads", "job.sub"]);
    assert_eq!(outcome.text(), "Dry-Run job(s)..\n2 job(s) dry-run to cluster 1.\n");
    assert!(fs::read_to_string(desk.path("ads")).unwrap().contains("Out=\"o.1\""));
    assert!(desk.store().batches.is_empty() && !desk.path("job.log").exists());
    condor_submit(&desk, &["-dry-run", "job.sub"]).assert_error(1, "would overwrite job.sub");
}

#[test]
fn submit_takes_what_convert_prints() {
    let desk = desk(
        "arguments = $(Cluster).$(Process)\noutput = o\nrequest_memory = 2G\nqueue\n\
         transfer_input_files = $(f)\nqueue f in (a, b)",
    );
    let converted =
        Outcome::of(Script::new([]).command("convert job.sub").current_dir(desk.path("")));
    for words in ["output is left out", "chmod +x run.sh", "names no image"] {
        assert!(converted.stderr.contains(words), "{}", converted.stderr);
    }
    desk.write("job.yaml", converted.text());
    let batch = desk.submit("job.yaml -o json").json();
    assert_eq!(desk.listed(&batch), ["a=A", "b=B", "run.sh=#!/bin/sh"]);
    let job = json!({
        "image": "debian:stable-slim", "command": ["./run.sh"], "args": ["$(Cluster).$(Process)"],
        "inputs": [{"path": "run.sh"}], "resources": {"requests": {"memory": "2Gi"}},
        "upload": batch["spec"]["job"]["upload"],
    });
    assert_eq!((&batch["metadata"]["name"], &batch["spec"]["job"]), (&json!("job"), &job));
    assert_eq!(
        batch["spec"]["variants"],
        json!({"v2": {"inputs": [{"path": "run.sh"}, {"path": "$(f)"}]}})
    );
}
