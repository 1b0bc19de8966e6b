//! What a job can ask for its two streams.

use std::fs;

use kondor_protocol::{
    limits::{OUTPUT_HEAD_BYTES, OUTPUT_TAIL_BYTES},
    v1::{Files, Outcome, Process, Saved},
};

use crate::{harness::Container, process::shell, spool::Spool};

const LOG_BYTES: usize = OUTPUT_HEAD_BYTES + OUTPUT_TAIL_BYTES;

fn keeping(script: &str) -> Process {
    Process { keeps_whole_logs: true, ..shell(script) }
}

#[test]
fn merged_streams_keep_their_order() {
    let process = Process { merges_stderr: true, ..shell("echo 1; echo 2 >&2; echo 3") };
    let report = Container::start().run(process);
    assert_eq!((&*report.stdout, &*report.stderr), ("1\n2\n3\n", ""));
}

#[test]
fn a_stream_is_saved_whole_only_if_its_log_has_a_gap() {
    let mut container = Container::start();
    let fitting = container.run(keeping(&format!("yes | head -c {LOG_BYTES}")));
    assert_eq!((fitting.stdout.len(), fitting.result.saved()), (LOG_BYTES, Saved::Nothing));

    let numbers: String = (1..=300_000).map(|it| format!("{it}\n")).collect();
    let script = "seq 300000 >&2; echo short";
    container.begin(keeping(script));
    let mut spool = Spool::accept(&mut container);
    assert!(spool.store(&container, Saved::Outputs) == [format!("_condor_stderr={numbers}")]);
    let report = container.report();
    assert!(report.stderr.len() < numbers.len() && report.stderr.ends_with("\n300000\n"));
    assert_eq!(report.result.saved(), Saved::Outputs);
    assert_eq!(fs::metadata(container.path("/ads/_condor_stderr")).unwrap().len(), 0);

    let elsewhere = Files { output_destination: "s3://b/c".into(), ..Files::default() };
    let (files, working_dir) = (Some(elsewhere), "gone".into());
    container.begin(Process { files, working_dir, ..keeping("seq 300000; rmdir ../gone") });
    assert!(spool.store(&container, Saved::Outputs) == [format!("_condor_stdout={numbers}")]);
    assert_eq!(container.report().ending(), (Outcome::Exited, Some(0)));

    assert_eq!(container.run(shell(script)).result.saved(), Saved::Nothing);
}

#[test]
fn a_stream_that_could_not_be_kept_is_a_failed_output() {
    let report = Container::start().run(keeping("chmod 500 /ads; seq 300000"));
    assert_eq!(report.ending(), (Outcome::OutputFailed, Some(0)));
    assert!(report.result.detail.contains(r#"could not write "_condor_stdout""#));
}
