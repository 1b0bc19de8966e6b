use serde_json::{Value, json};

use crate::script::*;

fn explanation(reason: &str, message: &str) -> Value {
    json!({
        "apiVersion": "queue.kondor.dev/v1alpha1", "kind": "Explanation",
        "metadata": {"name": "sweep", "namespace": "lab"},
        "reason": reason, "message": message, "blocked": true,
        "nodes": null, "matchingNodes": null, "clauses": [], "notes": [], "job": null,
        "counts": {
            "total": 0, "idle": 0, "running": 0, "held": 0, "succeeded": 0, "failed": 0, "removed": 0,
        },
    })
}

fn judged() -> Value {
    let mut it = explanation("NoMatchingNode", "no node has \"\x1b[2J\"");
    (it["nodes"], it["matchingNodes"]) = (json!(12), json!(0));
    it["clauses"] = json!([
        {"text": "requirements: TARGET.Memroy\n> 4096", "nodesRuledOut": 12},
        {"text": "insufficient cpu", "nodesRuledOut": 3},
    ]);
    it["notes"] = json!([
        {"topic": "Limit", "text": "db is held by lab"},
        {"topic": "Spelling", "text": "did you mean Memory?"},
        {"topic": "Limit", "text": "net\r\u{202e} is free"},
    ]);
    for (state, jobs) in [("total", 10), ("idle", 7), ("succeeded", 3)] {
        it["counts"][state] = jobs.into();
    }
    it
}

#[test]
fn the_headline_comes_first_and_no_text_steers_the_terminal() {
    let script = Script::new([object(&judged())]);
    assert_eq!(
        script.run("why sweep").text(),
        r#"NoMatchingNode: no node has "\u{1b}[2J"

0 of 12 nodes match

RULES-OUT   CLAUSE
12          requirements: TARGET.Memroy\n> 4096
3           insufficient cpu

Limit:     db is held by lab
           net\r\u{202e} is free
Spelling:  did you mean Memory?
Jobs:      7 idle, 3 succeeded
"#
    );
    assert_eq!(
        script.urls(),
        ["/apis/queue.kondor.dev/v1alpha1/namespaces/lab/explanations/sweep"]
    );
}

#[test]
fn what_is_not_known_is_left_out() {
    let script = Script::new([object(&explanation("InvalidSpec", "job.rank: unclosed string"))]);
    assert_eq!(script.run("why sweep").text(), "InvalidSpec: job.rank: unclosed string\n");
}

#[test]
fn json_is_the_explanation_itself() {
    let script = Script::new([object(&judged())]);
    assert_eq!(script.run("why sweep 7 -o json -n other").json(), judged());
    assert!(script.urls()[0].ends_with("/other/explanations/sweep?index=7"));
}

#[test]
fn a_question_without_an_answer_is_an_error() {
    let script = Script::new([status(404, "NotFound", "there is no job 10")]);
    script.run("why sweep 10").assert_error(1, "there is no job 10");
    script.run("why sweep -A").assert_error(1, "use -n");
    script.run("why a/b").assert_error(2, "not a valid name");
    script.run("why sweep first").assert_error(2, "INDEX");
    assert_eq!(script.urls().len(), 1);
}
