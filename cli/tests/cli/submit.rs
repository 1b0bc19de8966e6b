use std::fs::File;

use serde_json::json;

use crate::{script::*, submit_mock::*};

#[test]
fn flags_make_a_batch() {
    let desk = Desk::with(&[("p.CSV", "\u{feff}a;b\r\n1;2\r\n"), ("d/in.txt", "hello")]);
    let outcome = desk.submit(
        "--image reg/python:3 --count 2 --items p.CSV --input https://example.org/a --stdin \
         d/in.txt --input ./d/in.txt --output ./out/ --output r=r$(Process) --cpu 500m --memory \
         1Gi --disk 2Gi --env A=b=c --retries 3 --retry-memory 2Gi,4Gi --time-limit 1d30m \
         --priority -1 --requirements true --after jb/one --owner ada --access-point big \
         -- run --name $(a)",
    );
    assert_eq!(outcome.text(), "jobbatch.kondor.dev/python-x7k2q created\n");
    assert_eq!(outcome.stderr, format!("Sent 2 files ({} B).\n", desk.store().bytes_written));
    let batch = desk.store().batches[0].clone();
    assert_eq!(desk.listed(&batch), ["d/in.txt=hello"]);
    let items = sha256("\u{feff}a;b\r\n1;2\r\n".as_bytes());
    assert!(desk.store().uploads.contains_key(&items));
    let expected = json!({
        "accessPoint": "big", "owner": "ada", "count": 2, "after": [{"name": "one"}],
        "itemsFrom": {"upload": items, "format": "CSV"},
        "job": {
            "image": "reg/python:3", "command": ["run", "--name", "$(a)"],
            "env": [{"name": "A", "value": "b=c"}],
            "resources": {"requests": {"cpu": "500m", "memory": "1Gi", "ephemeral-storage": "2Gi"}},
            "inputs": [{"url": "https://example.org/a"}, {"path": "d/in.txt"}],
            "upload": desk.store().sealed[0], "stdin": "in.txt",
            "outputs": [{"path": "out"}, {"path": "r", "to": "r$(Process)"}],
            "maxRetries": 3, "retryMemory": ["2Gi", "4Gi"], "timeLimit": "24h30m", "priority": -1,
            "requirements": "true",
        },
    });
    assert_eq!(batch["spec"], expected);
}

#[test]
fn an_image_alone_runs_its_own_command() {
    let batch = Desk::with(&[]).submit("--image a --name b -o json").json();
    assert_eq!(batch["metadata"], json!({"name": "b", "namespace": "lab"}));
    assert_eq!(batch["spec"], json!({"job": {"image": "a"}}));
}

#[test]
fn flags_that_would_be_ignored_are_refused() {
    let desk = Desk::with(&[("m.yaml", &manifest("a", "", "items: [{a: b}]")), ("i", "x")]);
    for arguments in [
        "--name a",
        "m.yaml --count 2",
        "m.yaml --image a",
        "m.yaml -- true",
        "m.yaml -f m.yaml",
        "m.yaml --wait --dry-run",
        "m.yaml --items-format csv",
        "--image a --output json",
        "--image a --memory 1GB",
        "--image a --env A",
        "--image a --input=",
    ] {
        desk.submit(arguments).assert_error(2, "error");
    }
    desk.assert_refuses("m.yaml --timeout 1m", "need --wait");
    desk.assert_refuses("m.yaml --items i", "has items, matrix or itemsFrom already");
    desk.assert_refuses("- --items -", "can't both come from stdin");
}

#[test]
fn the_documents_of_a_manifest_are_created_in_turn_and_as_written() {
    let job = "args: null, volumes: [{name: v, secret: {defaultMode: 0644}}]";
    let two = [manifest("one", job, "matrix: {n: [y]}"), manifest("two", "", "")].join("---\n");
    let desk = Desk::with(&[("m.yaml", &format!("\u{feff}---\n{two}---\n").replace('\n', "\r\n"))]);
    desk.assert_refuses("m.yaml --name a", "need a manifest of one batch");
    let stdin = File::open(desk.path("m.yaml")).unwrap();
    let outcome = Outcome::of(desk.command("-f - -o name").stdin(stdin));
    assert_eq!(outcome.text(), "jobbatch.kondor.dev/one\njobbatch.kondor.dev/two\n");
    let job = json!({"image": "a", "volumes": [{"name": "v", "secret": {"defaultMode": 420}}]});
    assert_eq!(desk.store().batches[0]["spec"], json!({"job": job, "matrix": {"n": ["y"]}}));
}

#[test]
fn a_fault_in_any_document_submits_nothing() {
    let desk = Desk::with(&[]);
    let plain = manifest("b", "", "");
    for (second, words) in [
        (manifest("b", "", "suspended: false"), "m.yaml, document 2: unknown field spec.suspended"),
        (manifest("b", "env: [{name: a, val: b}]", ""), "unknown field spec.job.env[0].val"),
        (manifest("b, lables: {}", "", ""), "unknown field metadata.lables"),
        (manifest("b", "", "items: [{a: 0.1}]"), "spec.items[0].a: invalid type"),
        (manifest("b", "", "count: 1, count: 2"), "line 9"),
        (manifest("b, namespace: other", "", ""), "has both lab and other"),
        (manifest("b, namespace: a/b", "", ""), "metadata.namespace"),
        (manifest("b", "", "count: 100000000, items: [{}, {}]"), "more than 100000000 jobs"),
        (manifest("a", "", ""), "two documents are named a"),
        (manifest("null", "", ""), "has no name"),
        (plain.replace("image: a", "image: invalid"), "must name an image"),
        (plain.replace("{image: a, }", "[a]"), "spec.job: expected an object"),
        (plain.replace("JobBatch", "ConfigMap"), "create the ConfigMap with kubectl"),
        ("[1]".into(), "expected apiVersion"),
    ] {
        desk.write("m.yaml", format!("{}---\n{second}", manifest("a", "", "")));
        desk.assert_refuses("m.yaml", words);
    }
    desk.write("m.yaml", "# nothing\n");
    desk.assert_refuses("m.yaml", "there is no JobBatch in it");
}

#[test]
fn the_namespace_is_the_manifests_unless_the_flag_disagrees() {
    let desk = Desk::with(&[("m.yaml", &manifest("a, namespace: other", "", ""))]);
    desk.assert_refuses("m.yaml -n lab", "has both other and lab");
    assert_eq!(desk.submit("m.yaml -o json").json()["metadata"]["namespace"], "other");
}

#[test]
fn bad_items_are_refused_by_their_line() {
    let desk = Desk::with(&[("p.txt", "a,b\n\n1\n")]);
    desk.assert_refuses("--image a --items p.txt --items-format csv", "p.txt: line 3: the row has");
}

#[test]
fn a_refusal_comes_before_the_upload() {
    let desk = Desk::with(&[("f", "data")]);
    desk.submit("--image a --name taken").text();
    desk.assert_refuses(
        "--image a --name taken --input f",
        "taken exists already in the namespace lab",
    );
    desk.assert_refuses("--image invalid --input f", "must name an image");
    desk.assert_refuses("--image invalid --input f --upload-only", "must name an image");
}

#[test]
fn a_dry_run_prints_what_would_be_created_and_sends_nothing() {
    let desk = Desk::with(&[("f", "data")]);
    let arguments = "--image a --name b --input f --items f";
    let client = desk.submit(&format!("{arguments} --kubeconfig missing --dry-run"));
    let client: serde_json::Value = serde_saphyr::from_str(client.text()).unwrap();
    let server = desk.submit(&format!("{arguments} --dry-run=server -o json")).json();
    assert!(desk.store().uploads.is_empty() && desk.store().batches.is_empty());
    let created = desk.submit(&format!("{arguments} -o json")).json();
    let mut spec = created["spec"].clone();
    spec["job"].as_object_mut().unwrap().remove("upload").unwrap();
    assert_eq!([&client["spec"], &server["spec"]], [&spec; 2]);
}

#[test]
fn what_upload_only_prints_needs_no_local_file() {
    let desk = Desk::with(&[("../f", "data")]);
    desk.submit("--image a --name taken").text();
    let outcome = desk.submit("--image a --name taken --input ../f --upload-only");
    assert_eq!(desk.store().batches.len(), 1);
    desk.write("m.yaml", outcome.text());
    desk.assert_refuses("m.yaml --input m.yaml", "job.upload is set");
    let batch = desk.submit("m.yaml --name other -o json").json();
    assert_eq!(batch["spec"]["job"]["inputs"], json!([{"path": "_1/f"}]));
    assert_eq!(desk.listed(&batch), ["_1/f=data"]);
}

#[test]
fn waiting_ends_as_the_batch_does() {
    let desk = Desk::with(&[]);
    let outcome = desk.submit("--image a --wait -o name");
    assert_eq!(outcome.text(), "jobbatch.kondor.dev/a-x7k2q\n");
    assert!(outcome.stderr.contains("Complete"), "{}", outcome.stderr);
}

#[test]
fn a_closed_pipe_does_not_hide_a_failure() {
    let desk = Desk::with(&[]);
    let (_, closed) = std::io::pipe().unwrap();
    let mut command = desk.command("--image a --name refused --wait -o yaml");
    Outcome::of(command.stdout(closed)).assert_error(1, "InvalidSpec");
}
