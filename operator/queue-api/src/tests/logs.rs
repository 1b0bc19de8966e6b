use std::sync::atomic::Ordering::SeqCst;

use kondor_crds::queue::{LOG_PROGRESS_HEADER, LogQuery, LogStream};
use kondor_protocol::v1::Stream;
use serde_json::json;

use super::*;

/// With one job, whose second attempt runs.
async fn running() -> Bed {
    let bed = Bed::start().await;
    bed.add_batch("lab", "sweep", &[JobState::Idle]);
    let job = Job { state: JobState::Running.into(), starts: 2, ..Job::default() };
    bed.schedd.put_job("lab.sweep", job);
    bed.schedd.output.lock().unwrap().extend([
        ((1, Stream::Stderr), b"first".into()),
        ((2, Stream::Stdout), b"<html>\xff\0".into()),
    ]);
    bed
}

async fn log(bed: &Bed, query: LogQuery) -> (Vec<u8>, Value) {
    let answer = bed.get(&format!("{JOBS}/sweep-0/log?{query}")).await;
    assert_eq!(answer.headers["content-type"], "application/octet-stream");
    (answer.body, serde_json::from_slice(answer.headers[LOG_PROGRESS_HEADER].as_bytes()).unwrap())
}

/// Reads past the end of the output, and does `event` once the server has found nothing twice.
async fn wait_for(bed: &Bed, event: impl FnOnce()) -> Vec<u8> {
    let query = LogQuery { attempt: 2, offset: 8, wait: true, ..LogQuery::default() };
    let ((data, _), ()) = tokio::join!(log(bed, query), async {
        eventually(async || bed.schedd.calls.load(SeqCst) >= 2).await;
        event();
    });
    data
}

#[tokio::test]
async fn the_query_picks_the_bytes_and_a_header_says_how_the_job_stands() {
    let bed = running().await;
    let progress =
        json!({"attempt": 2, "complete": false, "nextOffset": 8, "starts": 2, "state": "Running"});
    assert_eq!(log(&bed, LogQuery::default()).await, (b"<html>\xff\0".into(), progress));

    let query = LogQuery { stream: LogStream::Stderr, attempt: 1, offset: 3, wait: false };
    let progress =
        json!({"attempt": 1, "complete": true, "nextOffset": 5, "starts": 2, "state": "Running"});
    assert_eq!(log(&bed, query).await, (b"st".into(), progress));
}

#[tokio::test]
async fn a_waiting_read_gets_the_next_output() {
    let bed = running().await;
    let write = || {
        let mut output = bed.schedd.output.lock().unwrap();
        output.get_mut(&(2, Stream::Stdout)).unwrap().extend(b"more");
    };
    assert_eq!(wait_for(&bed, write).await, b"more");
}

#[tokio::test]
async fn a_read_of_an_ended_attempt_does_not_wait() {
    let bed = running().await;
    log(&bed, LogQuery { attempt: 1, wait: true, ..LogQuery::default() }).await;
    assert_eq!(bed.schedd.calls.load(SeqCst), 1);
}

#[tokio::test]
async fn an_expired_log_is_not_an_empty_one() {
    let bed = running().await;
    bed.schedd.is_expired.store(true, SeqCst);
    let answer = bed.get(&format!("{JOBS}/sweep-0/log?wait=true")).await;
    answer.assert_status(410, "Gone", r#""sweep" have expired"#);
}

#[tokio::test]
async fn a_shutdown_answers_those_who_wait() {
    let bed = running().await;
    assert_eq!(wait_for(&bed, || bed.shutdown.cancel()).await, b"");
    bed.server.await.unwrap().unwrap();
}

#[tokio::test]
async fn too_many_readers_are_refused_and_crowd_out_neither_a_list_nor_another_namespace() {
    let bed = running().await;
    let url = format!("{JOBS}/sweep-0/log?offset=8&wait=true");
    let readers = (0..129).map(|_| Box::pin(bed.get(&url)));
    let (first_answer, _, _waiting) = futures::future::select_all(readers).await;
    first_answer.assert_status(429, "TooManyRequests", "try again");
    assert_eq!(bed.get(JOBS).await.code, 200);
    bed.add_batch("zoo", "sweep", &[JobState::Idle]);
    assert_eq!(bed.get(&format!("{API}/namespaces/zoo/batchjobs/sweep-0/log")).await.code, 200);
}
