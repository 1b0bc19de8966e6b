use std::sync::atomic::Ordering::SeqCst;

use kondor_protocol::limits::MAX_DOWNLOAD_BYTES;
use serde_json::json;

use super::*;

const SWEEP: &str = "/apis/queue.kondor.dev/v1alpha1/namespaces/lab/outputs/sweep";

/// Five jobs, of which all but job 1 have saved the outputs of their second attempt.
async fn saved(output: &[u8]) -> Bed {
    let bed = Bed::start().await;
    bed.add_batch("lab", "sweep", &[JobState::Idle; 5]);
    for index in [0, 2, 3, 4] {
        bed.schedd.put_job("lab.sweep", Job { index, outputs_attempt: 2, ..Job::default() });
    }
    *bed.spool.output.lock().unwrap() = output.into();
    bed
}

fn content(index: u32, attempt: u32, path: &str, offset: usize) -> String {
    format!("{SWEEP}/content?index={index}&attempt={attempt}&path={path}&offset={offset}")
}

#[tokio::test]
async fn a_list_goes_on_where_the_spool_ended_it() {
    let bed = saved(b"abc").await;
    let page = async |from| {
        let page = bed.get(&format!("{SWEEP}?from={from}")).await.json();
        let indexes = page["items"].as_array().unwrap().iter().map(|it| it["index"].clone());
        json!([Value::from_iter(indexes), page["next"]])
    };
    assert_eq!(page(0).await, json!([[0, 2], 3]));
    assert_eq!(page(3).await, json!([[3, 4], null]));
    assert_eq!(page(5).await, json!([[], null]));
    let expected = json!({
        "index": 0, "attempt": 2, "path": "out", "size": 3, "sha256": "",
        "executable": false, "folder": false, "remapped": true,
    });
    assert_eq!(bed.get(SWEEP).await.json()["items"][0], expected);
}

#[tokio::test]
async fn a_list_ends_at_the_index_that_is_given() {
    let bed = saved(b"abc").await;
    let page = bed.get(&format!("{SWEEP}?from=1&to=2")).await.json();
    assert_eq!(
        json!([page["items"][0]["index"], page["items"][1], page["next"]]),
        json!([2, null, null])
    );
    bed.get(&format!("{SWEEP}?from=2&to=1")).await.assert_status(400, "BadRequest", "before from");
}

#[tokio::test]
async fn a_list_goes_on_after_a_page_of_jobs_without_outputs() {
    let bed = Bed::start().await;
    bed.add_batch("lab", "sweep", &[JobState::Idle; 1_001]);
    assert_eq!(bed.get(SWEEP).await.json(), json!({"items": [], "next": 1_000}));
}

#[tokio::test]
async fn more_downloads_than_fit_in_memory_take_turns() {
    let output: Vec<u8> = (0..=250).cycle().take(MAX_DOWNLOAD_BYTES + 4).collect();
    let bed = saved(&output).await;
    let get = async |offset| {
        let answer = bed.get(&content(0, 2, "out", offset)).await;
        assert_eq!(answer.headers["content-type"], "application/octet-stream");
        assert!(answer.body == output[offset..output.len().min(offset + MAX_DOWNLOAD_BYTES)]);
    };
    futures::future::join_all([0, 1, 2, 3, 4, MAX_DOWNLOAD_BYTES].map(get)).await;
}

#[tokio::test]
async fn only_what_the_schedd_vouches_for_is_read() {
    let bed = saved(b"abc").await;
    for (url, code, reason, words) in [
        (content(5, 2, "out", 0), 404, "NotFound", "no job 5"),
        (content(0, 2, "../out", 0), 400, "BadRequest", "not a name inside the folder"),
        (format!("{SWEEP}/content?index=0"), 400, "BadRequest", "missing field"),
    ] {
        bed.get(&url).await.assert_status(code, reason, words);
    }
    // Its number may be another batch's by now.
    bed.api_server.change_uid("lab/sweep");
    for url in [SWEEP, &content(0, 2, "out", 0)] {
        bed.get(url).await.assert_status(409, "CannotRun", "no record");
    }
    assert_eq!(bed.spool.calls.load(SeqCst), 0);
}

#[tokio::test]
async fn expired_outputs_are_told_from_missing_ones() {
    let bed = saved(b"abc").await;
    let absent = content(0, 2, "absent", 0);
    bed.get(&absent).await.assert_status(404, "NotFound", "no such file");
    bed.schedd.is_expired.store(true, SeqCst);
    for url in [SWEEP, &absent] {
        bed.get(url).await.assert_status(410, "Gone", "have expired");
    }
}
