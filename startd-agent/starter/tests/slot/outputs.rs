//! What is saved after a job.

use kondor_protocol::{
    limits::MAX_SAVED_FILES,
    v1::{Files, Finished, Outcome, OutputFile, Process, Saved},
};
use nix::sys::signal::Signal;

use crate::{
    harness::Container,
    process::{inputs, output, outputs, uploaded, with_files},
    spool::Spool,
};

/// What a job in a slot of its own saves, and its result.
fn save(process: Process) -> (Vec<String>, Finished) {
    let mut container = Container::start();
    container.begin(process);
    let files = Spool::accept(&mut container).store(&container, Saved::Outputs);
    let report = container.report();
    assert!(report.result.saved() == Saved::Outputs && !report.left, "{report:?}");
    (files, report.result)
}

#[test]
fn by_default_the_top_files_that_a_job_made_or_changed_are_saved() {
    let mut container = Container::start();
    let script = "printf b 1<>changed; printf 1 >.made; : >tool; chmod +x tool; cat same
        mkdir folder; touch folder/below; ln -s /volume/precious link; mkfifo pipe; exit 3";
    container.begin(with_files(script, Files { outputs: None, ..inputs([uploaded("in/")]) }));
    let mut spool = Spool::asked(&mut container);
    spool.send_set(&[("same", "a"), ("changed", "a")]);
    assert_eq!(spool.store(&container, Saved::Outputs), [".made=1", "changed=b", "tool*="]);
    assert_eq!(container.report().ending(), (Outcome::Exited, Some(3)));
}

#[test]
fn named_files_and_folders_are_saved_whatever_their_modes_and_without_links() {
    let script = "mkdir -p a/b/empty; printf 1 >a/b/c; printf 2 >0.5; yes | head -c 200000 >large
        ln -s /volume a/folder; ln -s /volume/precious a/file; mkfifo a/pipe; touch unnamed
        chmod 0 a/b/c a/b a . ";
    let (files, result) = save(with_files(
        script,
        outputs([
            output("a", ""),
            output("a/b/c", ""),
            output("a/b", "copy"),
            output("$(alpha)", "all/$(alpha).txt"),
            output("large", ""),
            OutputFile { is_optional: true, ..output("0.5/nonesuch", "") },
        ]),
    ));
    let small = ["a/b/c=1", "a/b/empty/", ">all/0.5.txt=2", ">copy/c=1", ">copy/empty/"];
    assert_eq!((&files[..5], result.outcome()), (&small.map(String::from)[..], Outcome::Exited));
    assert!(files[5..] == [format!("large={}", "y\n".repeat(100_000))]);
}

#[test]
fn one_bad_output_fails_the_job_and_the_others_are_saved() {
    for (script, bad, cause) in [
        ("", output("bad", ""), "the output \"bad\" is missing"),
        ("ln -s /volume/precious bad", output("bad", ""), "symbolic link"),
        ("ln -s /volume bad", output("bad/precious", ""), "symbolic link"),
        ("mkfifo bad", output("bad", ""), "not a regular file"),
        ("touch bad", output("bad", "good"), "two outputs would be saved as \"good\""),
    ] {
        let script = format!("printf 1 >good\n{script}\nexit 4");
        let (files, result) = save(with_files(&script, outputs([output("good", ""), bad])));
        assert_eq!(files, ["good=1"]);
        assert_eq!((result.outcome(), result.exit_code), (Outcome::OutputFailed, Some(4)));
        assert!(result.detail.contains(cause), "{result:?}");
    }
    let (files, result) = save(with_files("touch good 'a\nb' $(printf '\\377')", Files::default()));
    assert_eq!((files, result.outcome()), (vec!["good=".into()], Outcome::OutputFailed));
    assert!(result.detail.ends_with("(and 1 more)"), "{result:?}");
}

#[test]
fn a_working_folder_that_became_a_link_is_not_followed() {
    let mut container = Container::start();
    let process = with_files("cd ..; rmdir work; ln -s /volume work", Files::default());
    let report = container.run(Process { working_dir: "work".into(), ..process });
    assert_eq!(report.ending(), (Outcome::OutputFailed, Some(0)));
    assert!(!container.has_dialled());
}

#[test]
fn too_many_outputs_fail_the_job() {
    let script = format!("mkdir many; cd many; seq 0 {MAX_SAVED_FILES} | xargs touch");
    let (files, result) = save(with_files(&script, outputs([output("many", "")])));
    assert_eq!((files.len(), result.outcome()), (MAX_SAVED_FILES, Outcome::OutputFailed));
    assert!(result.detail.contains("more than 10000 files"), "{result:?}");
}

#[test]
fn a_save_is_repeated_after_an_outage_but_not_after_a_refusal() {
    let mut container = Container::start();
    container.begin(with_files("printf 1 >out", Files::default()));
    for (error, is_transient) in [("the schedd is away", true), ("the quota is full", false)] {
        let mut spool = Spool::asked(&mut container);
        assert_eq!(spool.receive_set(), ["out=1"]);
        spool.fail(error, is_transient);
    }
    let result = container.report().result;
    assert_eq!((result.outcome(), result.saved()), (Outcome::OutputFailed, Saved::Nothing));
    assert_eq!(result.detail, "the quota is full");
}

#[test]
fn a_job_that_has_exited_keeps_its_success_through_an_eviction_only_with_its_outputs() {
    let mut container = Container::start();
    container.begin(with_files("touch out", Files::default()));
    let mut spool = Spool::asked(&mut container);
    spool.receive_set();
    container.discard();
    spool.await_close();
    let result = container.report().result;
    assert_eq!((result.outcome(), result.saved()), (Outcome::Vacated, Saved::Nothing));

    container.begin(with_files("touch out", Files::default()));
    let mut spool = Spool::asked(&mut container);
    spool.receive_set();
    container.signal(Signal::SIGTERM);
    container.receive();
    spool.end();
    let result = container.report().result;
    assert_eq!((result.outcome(), result.saved()), (Outcome::Exited, Saved::Outputs));
}

fn vacate(container: &mut Container, on_term: &str, grace_millis: u32) {
    let checkpoint_paths = ["state", "log", "nonesuch"].map(String::from).into();
    let script = format!("touch other; sleep 1000 & trap '{on_term}' TERM; echo ready; wait");
    container.begin(with_files(&script, Files { checkpoint_paths, ..Files::default() }));
    container.await_output();
    container.stop(grace_millis);
}

#[test]
fn a_checkpoint_is_saved_whole_or_not_at_all() {
    let mut container = Container::start();
    for (on_term, grace_millis) in [
        ("exit", 30_000),
        ("touch log; ln -s log state; exit", 30_000),
        ("touch log; sleep 1000", 50),
    ] {
        vacate(&mut container, on_term, grace_millis);
        let result = container.report().result;
        assert_eq!((result.outcome(), result.saved()), (Outcome::Vacated, Saved::Nothing));
    }
    assert!(!container.has_dialled());

    vacate(&mut container, "mkdir state; printf 7 >state/step; touch log; exit", 30_000);
    let files = Spool::accept(&mut container).store(&container, Saved::Checkpoint);
    assert_eq!(files, ["log=", "state/step=7"]);
    let result = container.report().result;
    assert_eq!((result.outcome(), result.saved()), (Outcome::Vacated, Saved::Checkpoint));
}

#[test]
fn a_checkpoint_is_saved_only_if_some_process_has_dealt_with_the_signal() {
    let mut container = Container::start();
    let stop = |container: &mut Container, script| {
        let checkpoint_paths = vec!["state".into()];
        container.begin(with_files(script, Files { checkpoint_paths, ..Files::default() }));
        container.await_output();
        container.stop(30_000);
    };
    stop(&mut container, "printf torn >state; echo ready; exec sleep 1000");
    let result = container.report().result;
    assert_eq!((result.exit_code, result.saved()), (Some(143), Saved::Nothing));

    stop(&mut container, "(sleep 1000 & trap 'printf 7 >state; exit' TERM; echo ready; wait); :");
    assert_eq!(Spool::accept(&mut container).store(&container, Saved::Checkpoint), ["state=7"]);
    let result = container.report().result;
    assert_eq!((result.exit_code, result.saved()), (Some(143), Saved::Checkpoint));
}
