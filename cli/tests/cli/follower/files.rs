//! What arrives in the submit folder.

use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};

use super::*;

/// HTCondor's `condor_wait` and `htcondor2.JobEventLog` read `kondor.log` as it is meant.
#[test]
fn every_kind_of_event_is_logged_in_htcondors_format() {
    let host = Host::new();
    host.submit(FILES, 3);
    assert_eq!(host.events("log"), ["000 (001.000", "000 (001.001", "000 (001.002"]);
    let forgery = "x\n...\n005 (001.002.000) 2027-01-02 04:04:05 Job terminated.";
    host.change(|queue| {
        queue.logs.insert((1, 2), ["so far".into(), String::new()]);
        for (index, kind, more) in [
            (0, "Started", Value::Null),
            (0, "Evicted", json!({"exitCode": 1})),
            (0, "Started", json!({"number": 2})),
            (0, "Terminated", json!({"number": 2, "exitCode": 3})),
            (1, "Held", json!({"reason": forgery, "holdCode": 34, "holdSubcode": 102})),
            (1, "Released", json!({"reason": "..."})),
            (1, "Started", Value::Null),
            (1, "Terminated", json!({"exitCode": 139, "signal": 11})),
            (2, "Started", Value::Null),
            (2, "Removed", json!({"reason": "via condor_rm (by user ann)"})),
            (2, "Evicted", json!({"outcome": "Vacated", "exitCode": 0})),
        ] {
            queue.tell((1, index), kind, more);
        }
    });
    host.wait("log");
    let log = host.read("log");
    let submitted_at = &log[18..37];
    assert_eq!(log.replace(submitted_at, "2027-01-02 04:04:00"), include_str!("kondor.log"));
    assert_eq!(host.read("out.2"), "so far");
    host.await_exit();
    for shelf in ["incoming", "following", "progress", "drafts"] {
        assert_eq!(fs::read_dir(host.state(shelf)).unwrap().count(), 0);
    }
    assert_eq!(fs::metadata(host.state("")).unwrap().mode() & 0o777, 0o700);
}

#[test]
fn files_replace_what_is_there_and_go_where_the_user_said() {
    let host = Host::new();
    for name in ["old", "out.0", "real"] {
        fs::write(host.path(name), "a longer text from before").unwrap();
    }
    symlink("real", host.path("link")).unwrap();
    let remaps = "a = ../a.$(Process); plots = all/plots; b = link; c = /dev/null";
    host.submit(&format!("{FILES}\ntransfer_output_remaps = \"{remaps}\""), 1);
    let kept =
        [("old", "new"), ("a", "1"), ("plots/x", "2"), ("b", "3"), ("_condor_stderr", "whole")];
    let others = [("c", "4"), ("../up", "5"), ("log", "6")];
    host.change(|queue| queue.complete((1, 0), &[&kept[..], &others].concat()));
    host.wait("log");
    let names = ["old", "../a.0", "all/plots/x", "real", "out.0", "err.0"];
    assert_eq!(names.map(|name| host.read(name)), ["new", "1", "2", "3", "out 0", "whole"]);
    for name in ["a", "c", "../up", "_condor_stderr", "old.~1~"] {
        assert!(!host.path(name).exists(), "{name}");
    }
    assert_eq!(host.events("log"), ["000 (001.000", "001 (001.000", "005 (001.000"]);
    assert!(
        fs::read_to_string(host.state("follower.log")).unwrap().contains("\"../up\" is not a name")
    );
}

#[test]
fn a_stream_arrives_while_its_job_runs() {
    let host = Host::new();
    host.submit(&format!("{FILES}\nstream_output = true"), 1);
    host.change(|queue| queue.tell((1, 0), "Started", Value::Null));
    for text in ["one", "one two"] {
        host.change(|queue| drop(queue.logs.insert((1, 0), [text.into(), "e".into()])));
        until(text, || host.read("out.0") == text);
    }
    assert_eq!(host.read("err.0"), "");
    let inode = || fs::metadata(host.path("out.0")).unwrap().ino();
    let before = inode();
    host.change(|queue| queue.tell((1, 0), "Terminated", json!({"exitCode": 0})));
    host.wait("log");
    assert_eq!(
        (host.read("out.0"), host.read("err.0"), inode()),
        ("one two".into(), "e".into(), before)
    );
}

#[test]
fn submissions_share_a_log_and_a_poll() {
    let host = Host::new();
    (0..10).for_each(|_| host.submit("log = log", 1));
    host.change(|queue| (1..=10).for_each(|cluster| queue.complete((cluster, 0), &[])));
    host.wait("log");
    let mut events = host.events("log");
    events.sort();
    let of_kind = |kind| (1..=10).map(move |cluster| format!("{kind} ({cluster:03}.000"));
    assert_eq!(events, Vec::from_iter(["000", "001", "005"].into_iter().flat_map(of_kind)));
    for url in &host.queue.borrow().urls {
        assert!(!url.contains("wait=true") || url.contains("cluster=0&"), "{url}");
        let is_a_jobs_log = url.contains("/batchjobs/") && url.contains("/log?");
        assert!(!url.contains("/outputs/") && !is_a_jobs_log, "{url}");
    }
}

#[test]
fn the_follower_keeps_no_pipe_of_its_caller_and_not_its_folder() {
    let host = Host::new();
    host.write_submit_file(FILES, 1);
    // The output ends only when nobody has the pipe, which is also the descriptor 7.
    host.in_shell("exec ./condor_submit job.sub 7>&1").text();
    until("the follower's id", || fs::read(host.state("follower.pid")).unwrap().ends_with(b"\n"));
    let id = fs::read_to_string(host.state("follower.pid")).unwrap();
    assert_eq!(fs::read_link(format!("/proc/{}/cwd", id.trim())).unwrap(), Path::new("/"));
}

#[test]
fn one_event_ends_thousands_of_jobs() {
    let host = Host::new();
    host.submit(FILES, 3_000);
    assert_eq!(host.events("log").len(), 3_000);
    host.change(|queue| queue.tell((1, 0), "Removed", json!({"jobs": [0, 2_999]})));
    host.wait("log");
    assert_eq!(host.events("log").len(), 6_000);
}

#[test]
fn a_listed_result_follows_links_and_nothing_in_the_way_holds_up_the_log() {
    let host = Host::new();
    for folder in ["elsewhere", "folder"] {
        fs::create_dir(host.path(folder)).unwrap();
    }
    fs::write(host.path("file"), "mine").unwrap();
    for (target, link) in [("elsewhere", "results"), ("../file", "elsewhere/link")] {
        symlink(target, host.path(link)).unwrap();
    }
    host.submit(&format!("{FILES}\ntransfer_output_files = deep/results, file"), 1);
    let names = ["results/a", "results/link", "folder", "file/b"];
    host.change(|queue| queue.complete((1, 0), &names.map(|name| (name, "new"))));
    host.wait("log");
    assert_eq!(["elsewhere/a", "file"].map(|name| host.read(name)), ["new", "mine"]);
    let log = fs::read_to_string(host.state("follower.log")).unwrap();
    for name in &names[1..] {
        assert!(log.contains(&format!("{name} is left out")), "{log}");
    }
}

#[test]
fn a_long_stream_is_not_cut_by_a_restart_or_a_removal() {
    let host = Host::new();
    host.submit(&format!("{FILES}\nstream_output = true"), 1);
    let print = |queue: &mut Queue, text: &str| queue.logs.entry((1, 0)).or_default()[0] += text;
    let ends_with = |text| until(text, || host.read("out.0").ends_with(text));
    host.change(|queue| {
        print(queue, &"a\n".repeat(600_000));
        queue.tell((1, 0), "Started", Value::Null);
    });
    until("the first part", || host.read("out.0").len() > 1 << 20);
    let (first, more) = (host.read("out.0"), "b\n".repeat(100_000));
    assert!(first.contains("[kondor: 151424 bytes of output left out]"));

    host.kill_follower();
    host.change(|queue| print(queue, &more));
    host.run("condor_q 1 -af JobStatus").text();
    ends_with("b\n");
    host.change(|queue| {
        print(queue, "last words");
        queue.tell((1, 0), "Removed", Value::Null);
        queue.tell((1, 0), "Evicted", json!({"outcome": "Vacated"}));
    });
    host.wait("log");
    assert!(host.read("out.0") == format!("{first}{more}last words"));
}

#[test]
fn a_log_that_has_expired_leaves_its_file_alone() {
    let host = Host::new();
    host.submit(&format!("{FILES}\nstream_output = true"), 1);
    host.change(|queue| {
        queue.logs.insert((1, 0), ["so far".into(), String::new()]);
        queue.tell((1, 0), "Started", Value::Null);
    });
    until("the stream", || host.read("out.0") == "so far");
    host.change(|queue| {
        queue.hook = Some(Box::new(|request| {
            let is_log = request.uri().path().ends_with("/log");
            is_log.then(|| crate::script::status(410, "Gone", "the logs have expired"))
        }));
        queue.tell((1, 0), "Terminated", json!({"exitCode": 0}));
    });
    host.wait("log");
    assert_eq!(host.read("out.0"), "so far");
}
