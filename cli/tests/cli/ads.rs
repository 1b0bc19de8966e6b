//! `ad`, and `eval` against ads.

use axum::response::Response;
use serde_json::json;

use crate::script::*;

fn machine() -> Response {
    object(&json!({
        "apiVersion": "queue.kondor.dev/v1alpha1", "kind": "MachineAd", "metadata": {},
        "pool": "default",
        "attributes": {"Memory": "4096", "Half": "Memory/2", "Owner": "\"it\u{202e}\\033\""},
    }))
}

fn batch(requirements: &str) -> Response {
    let job = json!({
        "image": "busybox", "command": ["true"], "requirements": requirements,
        "resources": {"requests": {"memory": "1Gi"}},
    });
    object(&json!({
        "metadata": {"name": "sweep", "namespace": "lab"},
        "spec": {"owner": "ada", "job": job},
    }))
}

#[test]
fn a_node_prints_in_long_form_or_as_json() {
    let script = Script::new([machine(), machine()]);
    assert_eq!(
        script.run("ad node n1").text(),
        "Half = Memory / 2\nMemory = 4096\nOwner = \"it\\342\\200\\256\\033\"\n"
    );
    assert_eq!(
        script.run("ad node n1 -o json").json(),
        json!({"Half": "/Expr(Memory / 2)/", "Memory": 4096, "Owner": "it\u{202e}\x1b"})
    );
    assert_eq!(script.urls()[0], "/apis/queue.kondor.dev/v1alpha1/machines/n1/ad");
}

#[test]
fn a_batch_prints_its_ad_or_why_it_has_none() {
    let script = Script::new([batch("TARGET.Half > 1"), batch("1 +")]);
    let outcome = script.run("ad batch sweep");
    for line in ["RequestMemory = 1024", "Owner = \"ada\"", "Requirements = TARGET.Half > 1"] {
        assert!(outcome.text().lines().any(|it| it == line), "{}", outcome.text());
    }
    assert_eq!(script.urls(), ["/apis/kondor.dev/v1alpha1/namespaces/lab/jobbatches/sweep"]);

    let broken = script.run("ad batch sweep");
    broken.assert_error(1, "requirements");
    broken.assert_error(1, "at character 4");
    script.run("ad batch sweep -A").assert_error(1, "use -n");
}

#[test]
fn my_is_the_job_if_there_is_one_and_else_the_machine() {
    let fits = || batch("TARGET.Half >= RequestMemory");
    let script = Script::new([fits(), machine(), fits(), machine()]);
    let values = |ads| script.run(&format!("eval MY.Owner TARGET.Half Requirements {ads}"));
    assert_eq!(values("--node n1 --batch sweep").text(), "\"ada\"\n2048\ntrue\n");
    assert_eq!(values("--batch sweep").text(), "\"ada\"\nundefined\nundefined\n");
    assert_eq!(values("--node n1").text(), "\"it\\342\\200\\256\\033\"\nundefined\nundefined\n");
}

#[test]
fn nothing_is_evaluated_against_an_ad_that_cannot_be_had() {
    let outcome = Script::new([status(404, "NotFound", "no such node")]).run("eval 1 --node n9");
    outcome.assert_error(1, "no such node");
    assert!(outcome.stdout.is_empty());
}
