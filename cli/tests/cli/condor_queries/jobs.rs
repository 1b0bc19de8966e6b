use std::{io, process::Stdio};

use serde_json::{Value, json};

use super::mock::{Schedd, command, run};
use crate::script::*;

fn job(cluster: u64, index: u32, more: &str) -> String {
    format!("[Owner = \"user\"; JobStatus = 1; ClusterId = {cluster}; ProcId = {index}; {more}]\n")
}

fn cluster_list() -> Value {
    let counts = json!({
        "total": 9, "idle": 9, "running": 0, "held": 0, "succeeded": 0, "failed": 0, "removed": 0,
    });
    json!({"items": [{
        "cluster": 7, "batch": "sweep", "uid": "u", "counts": counts, "lingering": 0,
        "queued": [0, 8], "attributes": {}, "lastEvent": 0,
    }]})
}

#[test]
fn the_answers_are_those_of_htcondor() {
    let schedd = Schedd::recorded();
    let answers = include_str!("recorded/answers.txt");
    for answer in answers.split("$ condor_").skip(1) {
        let (line, expected) = answer.split_once('\n').unwrap();
        let outcome = schedd.run(&format!("condor_{line}"));
        let lines = outcome.text().split_inclusive('\n');
        let is_banner = |line: &str| line.starts_with("-- Schedd: default : <lab> @ ");
        let shown: String =
            lines.map(|it| if is_banner(it) { "-- Schedd\n" } else { it }).collect();
        assert_eq!(shown, expected, "condor_{line}");
    }
}

#[test]
fn the_batches_and_the_totals_need_no_ads() {
    let schedd = Schedd::recorded();
    for line in ["condor_q", "condor_q -totals", "condor_q 2 user"] {
        assert!(schedd.run(line).text().contains("Total for query: 11 jobs"));
    }
    assert_eq!(schedd.jobs.lock().unwrap().ad_queries, []);
}

#[test]
fn the_default_is_ones_own_jobs_and_those_of_no_submit_file() {
    let queue = [
        job(1, 1, r#"JobBatchName = "batch-1""#),
        job(2, 0, r#"Owner = "ann""#),
        job(3, 0, r#"Owner = "default"; JobBatchName = "batch-3"; SubmitFile = false"#),
    ];
    let schedd = Schedd::new(&queue.concat(), &job(1, 0, "JobStatus = 4"));
    let outcome = schedd.run("condor_q");
    let table = "
OWNER    BATCH_NAME    SUBMITTED   DONE   RUN    IDLE  TOTAL JOB_IDS
user     ID: 1        1/1  00:00      1      _      1      2 1.1
default  batch-3      1/1  00:00      _      _      1      1 3.0

Total for query: 2 jobs;";
    assert!(outcome.text().contains(table), "{}", outcome.text());
    for (flags, clusters) in [("-all", "1\n2\n3\n"), ("ann", "2\n"), ("-sub ann 1", "1\n2\n")] {
        assert_eq!(schedd.run(&format!("condor_q {flags} -af ClusterId")).text(), clusters);
    }
}

#[test]
fn many_batches_and_pages_come_in_order() {
    let ids = || (1..=20).flat_map(|cluster| (0..5).map(move |index| (cluster, index)));
    let schedd = Schedd::new(&String::from_iter(ids().map(|id| job(id.0, id.1, ""))), "");
    let expected: String = ids().map(|id| format!("{}.{} 1\n", id.0, id.1)).collect();
    assert_eq!(schedd.run("condor_q -af:j JobStatus").text(), expected);
    assert_eq!(schedd.run("condor_q -af:j JobStatus -limit 7").text(), &expected[..42]);
    assert!(schedd.jobs.lock().unwrap().ad_queries.iter().all(|it| it.projection == "JobStatus"));
}

#[test]
fn history_is_in_the_order_of_time_and_not_of_ids() {
    let ended = |index| format!("JobStatus = 4; EnteredCurrentStatus = {}", index * 7 % 10);
    let schedd = Schedd::new("", &String::from_iter((0..10).map(|it| job(1, it, &ended(it)))));
    assert_eq!(schedd.run("condor_history -af ProcId -limit 2").text(), "7\n4\n");
    assert_eq!(schedd.run("condor_history -af ProcId -limit 2 -forwards").text(), "0\n3\n");
    let recent = Schedd::recorded().run("condor_history -completedsince 1 -af:j ExitCode");
    assert_eq!(recent.text(), "12.0 0\n1.1 1\n1.0 0\n");
}

#[test]
fn a_jobs_text_cannot_steer_the_terminal_or_forge_a_line() {
    let text = r#""a\033[2J\nb""#;
    let more = format!("JobStatus = 5; JobBatchName = {text}; Args = {text}; HoldReason = {text}");
    let schedd = Schedd::new(&job(1, 0, &more), "");
    for flags in ["-batch", "-nobatch", "-hold", "-long", "-af Args", "-f %s Args", "-analyze"] {
        let outcome = schedd.run(&format!("condor_q {flags}"));
        assert!(outcome.text().contains(r"a\u{1b}[2J\nb"), "{flags}: {}", outcome.text());
    }
}

#[test]
fn a_bad_command_line_is_refused_before_any_call() {
    let script = Script::new([]);
    for (line, words) in [
        ("condor_q -bogus", "Error: unrecognized argument -bogus"),
        ("condor_q -constraint a=", "invalid expression \"a=\""),
        ("condor_q -constraint", "-constraint requires another argument"),
        ("condor_q -af -long", "-autoformat requires another argument"),
        ("condor_q -af:z Owner", "modifiers out of"),
        ("condor_q -format %d%d ProcId", "one conversion"),
        ("condor_q -limit 0", "-limit requires a number"),
        ("condor_q -run -hold", "are incompatible"),
        ("condor_q -wide:0", "a width"),
        ("condor_q -name ../x", "AccessPoint"),
        ("condor_q 1.2.3", "is not a cluster"),
        ("condor_history -bogus", "Error: Unknown argument -bogus"),
        ("condor_status -bogus", "Error:  Unknown option -bogus"),
        ("condor_status -pool a,b", "the name of a Pool"),
        ("condor_userprio -setfactor ann 1", "Unknown option -setfactor"),
        ("condor_version -bogus", "ERROR: unrecognized argument: '-bogus'"),
    ] {
        run(&script, line).assert_error(1, words);
    }
    assert_eq!(script.urls(), [""; 0]);
}

#[test]
fn an_outage_is_never_an_empty_queue() {
    let down = || status(503, "ServiceUnavailable", "the schedd is down");
    for line in ["condor_q -nobatch", "condor_q -json", "condor_q 7.1", "condor_history"] {
        for answers in [vec![down()], vec![object(&cluster_list()), down()]] {
            let outcome = run(&Script::new(answers), line);
            outcome.assert_error(1, "the schedd is down");
            assert_eq!(outcome.stdout, b"", "{line}");
        }
    }
    for line in ["condor_q", "condor_status", "condor_status -schedd", "condor_userprio"] {
        let outcome = run(&Script::new([down()]), line);
        outcome.assert_error(1, "the schedd is down");
        assert_eq!(outcome.stdout, b"", "{line}");
    }
}

#[test]
fn a_batch_that_is_deleted_meanwhile_has_no_jobs() {
    let script = Script::new([object(&cluster_list()), status(404, "NotFound", "no such batch")]);
    assert_eq!(run(&script, "condor_q -name other -af ProcId").text(), "");
    assert!(script.urls()[0].contains("accessPoint=other&"));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let schedd = Schedd::recorded();
    for line in ["condor_q", "condor_q -long", "condor_history", "condor_version"] {
        let (_, writer) = io::pipe().unwrap();
        let outcome = Outcome::of(command(&schedd.script, line).stdout(Stdio::from(writer)));
        assert_eq!((outcome.code, outcome.stderr.as_str()), (Some(0), ""), "{line}");
    }
}

#[test]
fn an_analysis_takes_the_first_job_in_each_state() {
    let job =
        |index, status| json!({"index": index, "shared": 0, "attributes": {"JobStatus": status}});
    let ads = json!({
        "shared": [{"Requirements": "TARGET.Memory > 9"}],
        "items": [job(0, "2"), job(1, "1"), job(2, "1")],
    });
    let explanation = json!({
        "apiVersion": "", "kind": "", "metadata": {}, "blocked": true, "nodes": 12,
        "reason": "NoMatchingNode", "message": "no node fits", "matchingNodes": 0,
        "clauses": [{"text": "insufficient cpu", "nodesRuledOut": 3}],
        "notes": [{"topic": "Limit", "text": "db is full"}],
        "counts": cluster_list()["items"][0]["counts"],
    });
    let script = Script::new([object(&cluster_list()), object(&ads), object(&explanation)]);
    let outcome = run(&script, "condor_q -better 7");
    for part in [
        "007.000:  Job is running.\n",
        "for job 7.001 is\n\n    TARGET.Memory > 9\n",
        "[0]           9  insufficient cpu\n",
        "007.001:  Job is idle. NoMatchingNode: no node fits\n\nLimit: db is full\n",
        "      0 are able to run your job\n",
    ] {
        assert!(outcome.text().contains(part), "{}", outcome.text());
    }
    assert!(script.urls()[2].ends_with("/explanations/sweep?index=1"));
}

#[test]
fn an_expression_that_can_read_anything_gets_the_whole_ad() {
    let outcome = Schedd::recorded().run(r#"condor_q 5.0 -af eval(strcat("Ha","lf"))"#);
    assert_eq!(outcome.text(), "0.5\n");
}
