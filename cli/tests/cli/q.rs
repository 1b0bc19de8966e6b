use serde_json::{Value, json};

use crate::{batches::job, script::*};

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn json_has_the_jobs_of_every_page() {
    let script = Script::new([page(&[job(0), job(1)], "a&b"), page(&[], "c"), page(&[job(2)], "")]);
    let outcome = script.run("q sweep -o json");
    assert_eq!(json(outcome.text()), json!({"items": [job(0), job(1), job(2)]}));
    let urls = script.urls();
    assert!(urls.iter().all(|url| url.contains("labelSelector=kondor.dev%2Fbatch%3Dsweep")));
    assert!(urls[1].contains("continue=a%26b"), "{urls:?}");
}

#[test]
fn yaml_holds_the_same_as_json_whatever_the_variables_look_like() {
    let mut odd = job(1);
    let texts = ["no", "007", "1e3", "", " a: b #", "x\n\n", "\x1b[2J\n", "null", &"w ".repeat(99)];
    odd["variables"] = texts.iter().map(|text| (*text, *text)).collect();
    let script = Script::new([page(&[odd.clone()], "a"), page(&[job(2)], ""), page(&[], "")]);
    for items in [json!([odd, job(2)]), json!([])] {
        let outcome = script.run("q sweep -o yaml");
        assert!(!outcome.text().contains('\x1b'));
        assert_eq!(
            serde_saphyr::from_str::<Value>(outcome.text()).unwrap(),
            json!({"items": items})
        );
    }
}

#[test]
fn a_constraint_stays_text_and_searches_every_batch_if_none_is_named() {
    let script = Script::new([page(&[job(0)], "a"), page(&[], "")]);
    let outcome = script.run("q --constraint a+1>2&&b -o name");
    assert_eq!(outcome.text(), "batchjob.queue.kondor.dev/sweep-0\n");
    for url in script.urls() {
        assert!(url.ends_with("&constraint=a%2B1%3E2%26%26b") && !url.contains("label"), "{url}");
    }
}

#[test]
fn an_empty_list_is_still_json_and_is_no_table() {
    let script = Script::new([page(&[], ""), page(&[], "")]);
    assert_eq!(json(script.run("q sweep -o json").text()), json!({"items": []}));
    let table = script.run("q sweep");
    assert_eq!((table.text(), &*table.stderr), ("", "No jobs found in the namespace lab.\n"));
}

#[test]
fn a_list_that_breaks_off_is_not_json() {
    let script = Script::new([page(&[job(0)], "a"), status(503, "ServiceUnavailable", "down")]);
    let outcome = script.run("q sweep -o json");
    outcome.assert_error(1, "down");
    assert!(serde_json::from_slice::<Value>(&outcome.stdout).is_err());
}

#[test]
fn a_table_stops_at_the_limit_and_holds_no_control_character() {
    let script = Script::new([page(&[job(0)], "a"), page(&[job(1)], "b")]);
    assert_eq!(
        script.run("q sweep --limit 2 --state failed").text(),
        "NAME      STATE    NODE    STARTS   EXIT   RUNTIME   REASON\n\
         sweep-0   Failed   node1   1        3      7s        bad\\r\\u{1b}[1m\n\
         sweep-1   Failed   node1   1        3      7s        bad\\r\\u{1b}[1m\n"
    );
    let urls = script.urls();
    assert!(urls[1].contains("limit=1&") && urls[1].contains("state%3DFailed"), "{urls:?}");
}

#[test]
fn all_namespaces_and_wide_add_columns() {
    let outcome = Script::new([page(&[job(0)], "")]).run("q sweep -A -o wide");
    let row: Vec<_> = outcome.text().lines().last().unwrap().split_whitespace().collect();
    assert_eq!(row[..9].join(" "), "lab sweep-0 Failed node1 1 3 7s 2026-01-01T00:00:00Z a=1");
}

#[test]
fn batches_show_their_counts_and_why_they_wait() {
    let blocked = json!({
        "type": "Blocked", "status": "True", "reason": "NoMatchingNode",
        "message": "2 insufficient cpu", "lastTransitionTime": "2026-01-01T00:00:00Z",
    });
    let batches = [
        json!({
            "metadata": {"name": "big"}, "spec": {"accessPoint": "default"},
            "status": {"cluster": 1, "total": 10, "idle": 7, "succeeded": 2, "failed": 1, "conditions": [blocked]},
        }),
        json!({"metadata": {"name": "new"}, "spec": {"accessPoint": "default", "job": "unreadable"}}),
    ];
    let script = Script::new([page(&batches, ""), page(&batches, "")]);
    assert_eq!(
        script.run("q").text(),
        "NAME   STATE     TOTAL   IDLE   RUNNING   HELD   SUCCEEDED   FAILED   AGE   REASON\n\
         big    Blocked   10      7      0         0      2           1        -     NoMatchingNode: 2 insufficient cpu\n\
         new    Pending   0       0      0         0      0           0        -     -\n"
    );
    assert_eq!(json(script.run("q -o json").text())["items"][0]["idle"], 7);
}

#[test]
fn a_closed_pipe_ends_the_list_quietly() {
    for arguments in ["q sweep", "q sweep -o json", "q sweep -o yaml", "q sweep -o name"] {
        let script = Script::new([page(&vec![job(0); 500], "more")]);
        let (_, closed) = std::io::pipe().unwrap();
        let outcome = Outcome::of(script.command(arguments).stdout(closed));
        assert_eq!((outcome.code, &*outcome.stderr), (Some(0), ""));
    }
}
