use std::sync::atomic::Ordering::SeqCst;

use kondor_protocol::v1::{
    Amendment, Hold, HoldCode,
    JobState::{Failed, Held, Idle, Succeeded},
    Usage, Variable,
};
use serde_json::json;

use super::{mock_api_server::*, *};

const SWEEP: &str = "labelSelector=kondor.dev/batch=sweep";

/// Follows `continue` to the end, and gives each page's `NAMESPACE/NAME`s.
async fn pages(bed: &Bed, url: &str) -> Vec<Vec<String>> {
    let (mut pages, mut token) = (Vec::new(), String::new());
    loop {
        let page = bed.get(&format!("{url}&continue={token}")).await.json();
        let names = page["items"].as_array().unwrap().iter().map(|job| {
            ["namespace", "name"].map(|field| job["metadata"][field].as_str().unwrap()).join("/")
        });
        pages.push(names.collect());
        match page["metadata"]["continue"].as_str() {
            Some(next) => token = next.into(),
            None => return pages,
        }
    }
}

fn failed_job() -> Job {
    Job {
        index: 1,
        state: Failed.into(),
        starts: 2,
        variables: vec![Variable::new("alpha", "\x1b[2J")],
        detail: "exited with code 3".into(),
        node: "node1".into(),
        exit_code: Some(3),
        started_unix_millis: Some(1_000),
        ended_unix_millis: Some(62_500),
        ..Job::default()
    }
}

#[tokio::test]
async fn a_job_has_every_field_and_null_where_none_applies() {
    let bed = Bed::start().await;
    bed.add_batch("lab", "sweep", &[Idle, Idle]);
    bed.schedd.put_job("lab.sweep", failed_job());
    let expected = json!({
        "apiVersion": "queue.kondor.dev/v1alpha1", "kind": "BatchJob",
        "metadata": {"namespace": "lab", "name": "sweep-1", "labels": {"kondor.dev/batch": "sweep"}},
        "index": 1, "state": "Failed", "node": "node1", "starts": 2, "exitCode": 3,
        "holdCode": null, "holdSubcode": null, "holdReason": null, "reason": "exited with code 3",
        "usage": null, "edits": null,
        "startedAt": "1970-01-01T00:00:01Z", "endedAt": "1970-01-01T00:01:02.5Z",
        "variables": {"alpha": "\x1b[2J"},
    });
    assert_eq!(bed.get(&format!("{JOBS}/sweep-1")).await.json(), expected);
    let idle = bed.get(&format!("{JOBS}/sweep-0")).await.json();
    for field in ["node", "exitCode", "reason", "startedAt"] {
        assert_eq!(idle.get(field), Some(&Value::Null), "{field}");
    }
}

#[tokio::test]
async fn a_held_job_has_its_hold_its_usage_and_its_edits() {
    let bed = Bed::start().await;
    bed.add_batch("lab", "sweep", &[Idle, Idle]);
    let requests = vec![Variable::new("memory", "2Gi")];
    let held = Job {
        state: Held.into(),
        hold: Some(Hold { code: HoldCode::Resources.into(), subcode: 102, reason: "more".into() }),
        usage: Some(Usage { wall_millis: 1, cpu_millis: 2, peak_memory_bytes: 3 }),
        amendment: Some(Amendment { requests, ..Amendment::default() }),
        ..failed_job()
    };
    bed.schedd.put_job("lab.sweep", held);
    let job = bed.get(&format!("{JOBS}/sweep-1")).await.json();
    assert_eq!(
        json!([job["holdCode"], job["holdSubcode"], job["holdReason"]]),
        json!([34, 102, "more"])
    );
    assert_eq!(job["usage"], json!({"wallMillis": 1, "cpuMillis": 2, "peakMemoryBytes": 3}));
    assert_eq!(
        job["edits"],
        json!({"image": null, "requests": {"memory": "2Gi"}, "priority": null})
    );
    let table = call(&bed.proxy, as_kubectl(&format!("{JOBS}/sweep-1"))).await.json();
    assert_eq!(table["rows"][0]["cells"].as_array().unwrap().last().unwrap(), "more");
}

#[tokio::test]
async fn the_schedd_gets_the_constraint_and_the_states_that_are_left() {
    let bed = Bed::start().await;
    bed.add_batch("lab", "sweep", &[Failed, Succeeded, Idle]);
    let url = format!("{JOBS}?fieldSelector=state!=Idle,state!=Failed&constraint=ProcId+%3E+0");
    assert_eq!(pages(&bed, &url).await, [["lab/sweep-1"]]);
    assert_eq!(*bed.schedd.constraints.lock().unwrap(), ["ProcId > 0"]);
}

#[tokio::test]
async fn kubectl_gets_a_table() {
    let bed = Bed::start().await;
    bed.add_batch("lab", "sweep", &[Idle, Idle, Idle]);
    bed.schedd.put_job("lab.sweep", failed_job());
    let table = async |path: String| {
        let accept = "application/json;as=Table;v=v1;g=meta.k8s.io,application/json";
        call(&bed.proxy, as_ada(&path).header("Accept", accept)).await.json()
    };
    let list = table(format!("{JOBS}?limit=2")).await;
    assert_eq!([&list["apiVersion"], &list["kind"]], ["meta.k8s.io/v1", "Table"]);
    assert!(list["metadata"]["continue"].is_string());
    let row = &list["rows"][1];
    let cells =
        "sweep-1|Failed|node1|2|3|1m1s|1970-01-01T00:00:01Z|alpha=\\u{1b}[2J|exited with code 3";
    assert_eq!(row["cells"], json!(Vec::from_iter(cells.split('|'))));
    assert_eq!(list["columnDefinitions"].as_array().unwrap().len(), 9);
    assert_eq!(row["object"]["apiVersion"], "meta.k8s.io/v1");
    assert_eq!(row["object"]["metadata"]["namespace"], "lab");

    let one = table(format!("{JOBS}/sweep-1?includeObject=Object")).await;
    assert_eq!(one["rows"][0]["object"]["exitCode"], 3);
}

#[tokio::test]
async fn pages_of_any_size_give_each_job_once_and_in_order() {
    let bed = Bed::start().await;
    let mut expected = Vec::new();
    // More batches than one chunk, in namespaces whose order depends on the separator.
    for namespace in ["lab-b", "lab"] {
        for number in 0..30 {
            let jobs = 1 + number % 3;
            bed.add_batch(namespace, &format!("b{number:02}"), &vec![Idle; jobs]);
            expected.extend((0..jobs).map(|index| format!("{namespace}/b{number:02}-{index}")));
        }
    }
    bed.api_server.put_batch("lab", "b10x", "absent", refused("AccessPointNotFound"));
    bed.api_server.put_batch("lab", "lost", "default", queued(1));
    for limit in [1, 2, 7, 100, 5_000] {
        let pages = pages(&bed, &format!("{API}/batchjobs?limit={limit}")).await;
        assert!(pages.iter().all(|page| page.len() <= limit));
        assert_eq!(pages.concat(), expected, "limit {limit}");
    }
}

#[tokio::test]
async fn selectors_narrow_a_list() {
    let bed = Bed::start().await;
    bed.add_batch("lab", "other", &[Failed]);
    bed.add_batch("lab", "sweep", &[Failed, Succeeded, Failed]);
    bed.add_batch("zoo", "sweep", &[Failed]);
    let failed =
        async |url: String| pages(&bed, &format!("{url}&fieldSelector=state=Failed")).await;
    assert_eq!(failed(format!("{JOBS}?{SWEEP}&limit=1")).await, [["lab/sweep-0"], ["lab/sweep-2"]]);
    assert_eq!(failed(format!("{JOBS}?")).await, [["lab/other-0", "lab/sweep-0", "lab/sweep-2"]]);
    assert_eq!(
        failed(format!("{API}/batchjobs?{SWEEP}")).await,
        [["lab/sweep-0", "lab/sweep-2", "zoo/sweep-0"]]
    );
}

#[tokio::test]
async fn a_page_of_large_jobs_ends_early() {
    let bed = Bed::start().await;
    for name in ["a", "b", "c"] {
        bed.add_batch("lab", name, &[Idle]);
        let variables = vec![Variable::new("text", "x".repeat(1 << 20))];
        bed.schedd.put_job(&format!("lab.{name}"), Job { variables, ..Job::default() });
    }
    let pages = pages(&bed, &format!("{JOBS}?")).await;
    assert_eq!(pages, [vec!["lab/a-0", "lab/b-0"], vec!["lab/c-0"]]);
}

#[tokio::test]
async fn a_list_does_not_run_on_into_a_new_batch_of_the_same_name() {
    let bed = Bed::start().await;
    bed.add_batch("lab", "sweep", &[Idle, Idle]);
    let first = bed.get(&format!("{JOBS}?{SWEEP}&limit=1")).await.json();
    bed.api_server.change_uid("lab/sweep");
    let token = first["metadata"]["continue"].as_str().unwrap();
    let second = bed.get(&format!("{JOBS}?{SWEEP}&continue={token}")).await;
    second.assert_status(410, "Expired", "deleted and made again");
}

#[tokio::test]
async fn a_failure_names_its_cause() {
    let bed = Bed::start().await;
    bed.add_batch("lab", "sweep", &[Idle, Idle]);
    bed.api_server.put_batch("lab", "lost", "default", queued(1));
    bed.api_server.put_batch("lab", "new", "default", json!({}));
    for (path, code, reason, words) in [
        ("/absent-0", 404, "NotFound", r#"no JobBatch "absent" in the namespace "lab""#),
        ("?labelSelector=kondor.dev/batch=absent", 404, "NotFound", "no JobBatch"),
        ("/sweep-2", 404, "NotFound", r#"no job 2: the batch "sweep" has 2"#),
        ("/sweep-2/log", 404, "NotFound", "no such job"),
        ("/lost-0", 409, "CannotRun", "no record"),
        ("/lost-0/log", 409, "CannotRun", "no record"),
        ("/new-0", 409, "NotQueued", "not submitted it yet"),
        ("/sweep", 400, "BadRequest", "BATCH-INDEX"),
        ("/a%2Fb-0", 400, "BadRequest", "BATCH-INDEX"),
        ("/sweep-0/log?stream=both", 400, "BadRequest", "stream"),
        ("/sweep-0/status", 404, "NotFound", "no such route"),
        ("?labelSelector=app=x", 400, "BadRequest", "use kondor.dev/batch=VALUE"),
        ("?fieldSelector=state=Done", 400, "BadRequest", "not a state"),
        ("?constraint=1+%2B", 400, "BadRequest", "constraint: "),
        ("?limit=-1", 400, "BadRequest", "limit"),
        ("?continue=x", 400, "BadRequest", "continue token"),
        ("?continue=0~~~old", 410, "Expired", "too old"),
        ("?watch=true", 405, "MethodNotAllowed", "not support watch"),
    ] {
        bed.get(&format!("{JOBS}{path}")).await.assert_status(code, reason, words);
    }
    let delete = call(&bed.proxy, as_ada(&format!("{JOBS}/sweep-0")).method("DELETE")).await;
    delete.assert_status(405, "MethodNotAllowed", "not support DELETE");

    bed.schedd.is_down.store(true, SeqCst);
    let words = r#"AccessPoint "default" is unavailable: stopping"#;
    bed.get(JOBS).await.assert_status(503, "ServiceUnavailable", words);
}

#[tokio::test]
async fn only_an_access_point_that_the_operator_found_is_called() {
    let bed = Bed::start().await;
    bed.api_server.put_batch("lab", "stray", "absent", refused("AccessPointNotFound"));
    bed.api_server.put_batch("lab", "dotted", "a.lab", queued(1));
    let stray = bed.get(&format!("{JOBS}/stray-0")).await;
    stray.assert_status(409, "NotQueued", "AccessPointNotFound: details");
    bed.get(&format!("{JOBS}/dotted-0")).await.assert_status(409, "NotQueued", "spec.accessPoint");
    assert_eq!(bed.schedd.calls.load(SeqCst), 0);
}

#[tokio::test]
async fn a_list_passes_over_a_batch_whose_access_point_is_gone() {
    let bed = Bed::start().await;
    bed.api_server.put_batch("lab", "orphan", "deleted", queued(1));
    bed.schedd.is_down.store(true, SeqCst);
    assert_eq!(bed.get(JOBS).await.json()["items"], json!([]));
}

#[tokio::test]
async fn an_invalid_batch_is_told_from_one_that_waits() {
    let bed = Bed::start().await;
    bed.api_server.put_batch("lab", "vast", "default", refused("InvalidSpec"));
    let log = bed.get(&format!("{JOBS}/vast-0/log")).await;
    log.assert_status(409, "CannotRun", "InvalidSpec: details");
}
