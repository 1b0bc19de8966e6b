//! How a job starts and ends.

use kondor_protocol::{
    limits::{OUTPUT_HEAD_BYTES, OUTPUT_TAIL_BYTES},
    v1::{Outcome, Process, Variable},
};

use crate::{
    harness::{Container, V1_COUNTER, V2_COUNTER},
    process::{command, shell},
};

#[test]
fn a_job_gets_its_arguments_environment_folder_and_program() {
    let mut container = Container::start();
    container.install("/volume/tool", "#!/bin/sh\necho $1 $WHERE; pwd >&2; cat; exit 3\n");
    let report = container.run(Process {
        env: vec![
            Variable::new("WHERE", "$(KONDOR_NODE)"),
            Variable::new("PATH", "/volume:$(PATH)"),
        ],
        working_dir: "out/$(alpha)".into(),
        ..command(&["tool", "$(alpha)"])
    });
    assert_eq!((&*report.stdout, &*report.stderr), ("0.5 node1\n", "/scratch/out/0.5\n"));
    assert_eq!(report.ending(), (Outcome::Exited, Some(3)));
    assert_eq!(container.stdout("pwd; echo ${WHERE-unset}"), "/scratch\nunset\n");
}

#[test]
fn a_job_inherits_no_signal_settings_and_no_files_and_cannot_read_the_starter() {
    let mut container = Container::start();
    let status = container.run(command(&["cat", "/proc/self/status"])).stdout;
    for field in ["SigBlk:\t", "SigIgn:\t"] {
        let mask = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
        // The C library has its own use for the two signals above 31.
        assert_eq!(u64::from_str_radix(mask, 16).unwrap() & !(0b11 << 31), 0, "{field}");
    }
    assert_eq!(container.stdout("ls /proc/$$/fd"), "0\n1\n2\n");
    assert!(container.run(shell("cat /proc/1/environ")).stderr.contains("Permission denied"));
}

#[test]
fn a_job_that_cannot_start_is_told_why_and_the_slot_goes_on() {
    let mut container = Container::start();
    container.install("/volume/orphan", "#!/no/such/shell\n");
    container.install("/volume/text", "echo\n");
    let elsewhere = Process { working_dir: "/volume/precious/x".into(), ..command(&["true"]) };
    for (process, cause) in [
        (command(&["nonesuch"]), r#""nonesuch" was not found in PATH "/usr/sbin:/usr/bin""#),
        (command(&["./nonesuch"]), "No such file"),
        (command(&["/volume/precious"]), "Permission denied"),
        (command(&["/volume/orphan"]), "interpreter"),
        (command(&["/volume/text"]), "#! line"),
        (command(&["echo", &"x".repeat(1 << 20)]), "Argument list too long"),
        (command(&[]), "nothing to run"),
        (elsewhere, r#"workingDir "/volume/precious/x": Not a directory"#),
    ] {
        let report = container.run(process);
        assert_eq!(report.ending(), (Outcome::CannotStart, None), "{cause}");
        assert!(report.result.detail.contains(cause), "{report:?}");
    }
    container.run(Process { working_dir: "made".into(), ..command(&["nonesuch"]) });
    assert_eq!(container.stdout("ls"), "token\n");
}

#[test]
fn death_by_a_signal_is_reported_as_a_shell_does() {
    let mut container = Container::start();
    for signal in [9, 13, 40] {
        let report = container.run(shell(&format!("kill -{signal} $$")));
        assert_eq!(report.ending(), (Outcome::Exited, Some(128 + signal)));
    }
}

#[test]
fn only_a_rise_of_the_cgroups_counter_is_a_memory_kill() {
    for counter in [V1_COUNTER, V2_COUNTER] {
        let mut container = Container::with_counter(counter);
        assert_eq!(container.run(shell("exit 137")).ending(), (Outcome::Exited, Some(137)));
        let report = container
            .run(shell(&format!("sed -n s/3/4/p {counter} >new; cat new >{counter}; kill -9 $$")));
        assert_eq!(report.ending(), (Outcome::OutOfMemory, Some(137)));
        assert!(report.result.detail.contains("memory limit"));
        container.settle();
        assert_eq!(container.exit_code(), Some(0));
    }
}

#[test]
fn long_output_keeps_its_head_and_tail() {
    let written: String = (1..=500_000).map(|line| format!("{line}\n")).collect();
    let (head, tail) =
        (&written[..OUTPUT_HEAD_BYTES], &written[written.len() - OUTPUT_TAIL_BYTES..]);
    let report = Container::start().run(shell("seq 500000 >&2 & seq 500000; wait"));
    for sent in [report.stdout, report.stderr] {
        assert!(sent.starts_with(head) && sent.ends_with(tail));
    }
}

#[test]
fn orphans_are_reaped_while_the_job_runs() {
    let script =
        "orphan=$(sh -c 'true & echo $!'); while [ -e /proc/$orphan ]; do sleep 0.01; done";
    assert_eq!(Container::start().stdout(script), "");
}

#[test]
fn run_is_refused_to_any_process_but_the_first() {
    // It is run again with the starter's own arguments.
    let script = "xargs -0 env </proc/1/cmdline || exit 1";
    let report = Container::start().run(shell(script));
    assert_eq!(report.ending(), (Outcome::Exited, Some(1)));
    assert!(report.stderr.contains("only as PID 1"), "{report:?}");
}

#[test]
fn a_signal_is_told_from_the_exit_code_that_stands_for_it() {
    let mut container = Container::start();
    for (script, signal) in [("kill -TERM $$", Some(15)), ("exit 143", None)] {
        let result = container.run(shell(script)).result;
        assert_eq!((result.exit_code, result.signal), (Some(143), signal));
    }
}
