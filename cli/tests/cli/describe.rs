use serde_json::json;

use crate::{batches::*, script::*};

fn troubled() -> Script {
    let mut report = report([0, 0, 8, 2, 3]);
    report["requests"] = json!({"cpu": "1", "memory": "128Mi"});
    report["wallMillis"] = json!({"mean": 1_500, "max": 62_000});
    report["peakMemoryBytes"] = json!({"mean": 100 << 20, "max": 128 << 20});
    report["troubles"] = json!([
        {"state": "Held", "holdCode": 34, "cause": "out of memory", "jobs": 8, "indexes": [0, 1, 2, 3, 4]},
        {"state": "Failed", "cause": "bad\x1b[2J", "jobs": 2, "indexes": [9, 11]},
    ]);
    Script::new([object(&batch("sweep", [5, 8, 0, 0, 0])), object(&report)])
}

#[test]
fn a_batch_has_its_troubles_with_their_cures_and_its_use() {
    assert_eq!(
        troubled().run("describe sweep").text(),
        r"Name:       sweep
Namespace:  lab
State:      Held
Jobs:       13 (8 held, 2 succeeded, 3 failed)
Requests:   cpu=1,memory=128Mi
Created:    Thu 2026-01-01 01:00:00 CET

8 jobs Held (code 34): out of memory
  Indexes: 0, 1, 2, 3, 4, ...
  kubectl kondor edit -n lab sweep --constraint 'HoldReasonCode == 34 && HoldReasonSubCode == 102' --memory 256Mi
  kubectl kondor release -n lab sweep --constraint 'HoldReasonCode == 34 && HoldReasonSubCode == 102'

2 jobs Failed: bad\u{1b}[2J
  Indexes: 9, 11
  kubectl kondor logs -n lab sweep 9 --stderr
  kubectl kondor retry -n lab sweep 9,11

1 job failed or held for rarer causes

USE           REQUESTED   MEAN    MAX
Wall time     -           1.5s    1m2s
Peak memory   128Mi       100Mi   128Mi
"
    );
    let json = troubled().run("describe sweep -o json").json();
    assert_eq!((&json["held"], &json["troubles"][1]["indexes"]), (&json!(8), &json!([9, 11])));
}

#[test]
fn a_batch_needs_its_schedd_only_if_it_is_queued() {
    let answers = [object(&refused("sweep", "bad rank")), status(409, "CannotRun", "refused")];
    assert!(Script::new(answers).run("describe sweep").text().contains("InvalidSpec: bad rank"));

    let answers = [object(&batch("sweep", [1; 5])), status(503, "ServiceUnavailable", "down")];
    let outcome = Script::new(answers).run("describe sweep");
    outcome.assert_error(1, "down");
    assert_eq!(outcome.stdout, b"");
}

#[test]
fn a_job_has_its_edits_attempts_and_events() {
    let mut job = job(7);
    job["edits"] = json!({"image": "a:2", "requests": {"memory": "1Gi"}});
    let attempts = json!([
        {
            "number": 1, "node": "ws1", "outcome": "Vacated", "detail": "node lost",
            "startedAt": "2026-01-01T00:00:00Z", "endedAt": "2026-01-01T00:01:00Z",
        },
        {
            "number": 2, "node": "ws2", "outcome": "Exited", "exitCode": 3, "usage": job["usage"],
            "startedAt": "2026-01-01T00:02:00Z", "endedAt": "2026-01-01T00:02:08Z",
        },
    ]);
    let events =
        json!([{"at": "2026-01-01T00:01:30Z", "kind": "Held", "user": "ada", "detail": "a\nb"}]);
    let script =
        Script::new([object(&json!({"job": job, "attempts": attempts, "events": events}))]);
    assert_eq!(
        script.run("describe sweep 7").text(),
        r"Name:       sweep-7
Namespace:  lab
State:      Failed
Reason:     bad\r\u{1b}[1m
Variables:  a=1
Edits:      image=a:2,memory=1Gi

ATTEMPT   NODE   STARTED                       OUTCOME   EXIT   WALL   CPU     MEMORY   DETAIL
1         ws1    Thu 2026-01-01 01:00:00 CET   Vacated   -      1m0s   -       -        node lost
2         ws2    Thu 2026-01-01 01:02:00 CET   Exited    3      7.0s   250ms   3Mi      -

EVENT   TIME                          USER   DETAIL
Held    Thu 2026-01-01 01:01:30 CET   ada    a\nb
"
    );
    assert!(script.urls()[0].ends_with("/namespaces/lab/batchjobs/sweep-7/history"));
}

#[test]
fn the_commands_repeat_the_connections_flags() {
    let outcome = troubled().run("describe sweep --as ada");
    assert!(outcome.text().contains("kubectl kondor retry -n lab --as=ada sweep 9,11"));
}

#[test]
fn a_name_with_an_index_is_a_batchs_before_it_is_a_jobs() {
    let (unknown, sweep) =
        (|name| status(404, "NotFound", name), || object(&batch("sweep", [1; 5])));
    let history = || object(&json!({"job": job(7), "attempts": [], "events": []}));
    for (name, answers) in [
        ("sweep-7", vec![unknown("sweep-7"), sweep(), history()]),
        ("batchjob.queue.kondor.dev/sweep-7", vec![history()]),
    ] {
        let script = Script::new(answers);
        assert!(script.run(&format!("describe {name}")).text().contains("sweep-7"));
        assert!(script.urls().last().unwrap().ends_with("/batchjobs/sweep-7/history"));
    }
    let script = Script::new([sweep(), sweep(), object(&report([1; 5]))]);
    assert!(script.run("describe sweep-7").text().contains("Jobs:"));
    let script = Script::new([unknown("no sweep-7"), unknown("no sweep")]);
    script.run("describe sweep-7").assert_error(1, "no sweep-7");
}
