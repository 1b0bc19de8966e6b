use std::sync::atomic::Ordering::SeqCst;

use kondor_protocol::limits::{MAX_CHECKED_UPLOADS, MAX_UPLOAD_BYTES};
use serde_json::json;
use tonic::Status;

use super::*;

const HASH: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
const UPLOADS: &str = "/apis/queue.kondor.dev/v1alpha1/namespaces/lab/uploads";

async fn put(bed: &Bed, size: usize, offset: usize, data: &[u8]) -> Answer {
    let url = format!("{UPLOADS}/{HASH}?accessPoint=default&size={size}&offset={offset}");
    send(&bed.proxy, as_ada(&url).method("PUT"), data.into()).await
}

#[tokio::test]
async fn an_upload_arrives_whole_through_small_pieces() {
    let bed = Bed::start().await;
    let data: Vec<u8> = (0..=250).cycle().take(MAX_UPLOAD_BYTES + 7).collect();
    let (first, rest) = data.split_at(MAX_UPLOAD_BYTES);
    let check = json!({"accessPoint": "default", "blobs": [{"sha256": HASH, "size": data.len()}]});

    assert_eq!(put(&bed, data.len(), 0, first).await.json()["status"], "Success");
    let missing = bed.post(UPLOADS, &check).await.json();
    assert_eq!(missing, json!({"missing": [{"sha256": HASH, "offset": first.len()}]}));
    put(&bed, data.len(), first.len(), rest).await.json();
    assert_eq!(bed.post(UPLOADS, &check).await.json(), json!({"missing": []}));
    assert!(bed.spool.uploads.lock().unwrap()[&format!("lab/{HASH}")] == data);
    assert!(bed.spool.largest_write.load(SeqCst) <= MAX_UPLOAD_BYTES / 2);

    bed.post(UPLOADS, &json!({"accessPoint": "default", "seal": HASH})).await.json();
    assert_eq!(*bed.spool.sealed.lock().unwrap(), [format!("lab/{HASH}")]);
}

#[tokio::test]
async fn an_empty_file_is_stored() {
    let bed = Bed::start().await;
    put(&bed, 0, 0, b"").await.json();
    assert_eq!(bed.spool.uploads.lock().unwrap()[&format!("lab/{HASH}")], b"");
}

#[tokio::test]
async fn only_an_access_point_that_admits_the_namespace_is_called() {
    let bed = Bed::start().await;
    for (namespace, access_point, code, reason, words) in [
        ("zoo", "default", 403, "Forbidden", r#"does not select the namespace "zoo""#),
        ("gone", "default", 404, "NotFound", r#"no namespace "gone""#),
        ("lab", "absent", 404, "NotFound", r#"no AccessPoint "absent""#),
        ("lab", "a.lab", 400, "BadRequest", "not a valid name"),
    ] {
        let url = format!("{API}/namespaces/{namespace}/uploads");
        let check = bed.post(&url, &json!({"accessPoint": access_point})).await;
        check.assert_status(code, reason, words);
        let url = format!("{url}/{HASH}?accessPoint={access_point}&size=0&offset=0");
        call(&bed.proxy, as_ada(&url).method("PUT")).await.assert_status(code, reason, words);
    }
    assert_eq!(bed.spool.calls.load(SeqCst), 0);
}

#[tokio::test]
async fn what_is_past_a_limit_never_reaches_the_spool() {
    let bed = Bed::start().await;
    put(&bed, 3, 1, b"abc").await.assert_status(400, "BadRequest", "past the upload's size of 3");
    let url = format!("{UPLOADS}/{HASH}?accessPoint=default&size=9000000&offset=0");
    let vast = as_ada(&url).method("PUT").header("Content-Length", MAX_UPLOAD_BYTES + 1);
    let vast = send(&bed.proxy, vast, vec![0; MAX_UPLOAD_BYTES + 1]).await;
    vast.assert_status(413, "RequestEntityTooLarge", "larger than 2097152 bytes");

    let blobs = vec![json!({"sha256": HASH, "size": 1}); MAX_CHECKED_UPLOADS + 1];
    for (check, words) in [
        (json!({"accessPoint": "default", "blobs": blobs}), "at most 10000"),
        (json!({"accessPoint": "default", "seal": "../a"}), "not a SHA-256"),
    ] {
        bed.post(UPLOADS, &check).await.assert_status(400, "BadRequest", words);
    }
    assert_eq!(bed.spool.calls.load(SeqCst), 0);
}

#[tokio::test]
async fn a_spools_refusal_keeps_its_cause() {
    let bed = Bed::start().await;
    put(&bed, 9, 5, b"a").await.assert_status(409, "Conflict", "gap");
    for (status, code, reason) in [
        (Status::resource_exhausted("words"), 403, "SpoolFull"),
        (Status::invalid_argument("words"), 400, "BadRequest"),
        (Status::data_loss("words"), 404, "NotFound"),
        (Status::internal("words"), 503, "ServiceUnavailable"),
    ] {
        *bed.spool.failure.lock().unwrap() = Some(status);
        put(&bed, 1, 0, b"a").await.assert_status(code, reason, "words");
    }
}

#[tokio::test]
async fn too_many_uploads_are_refused_and_crowd_out_nothing() {
    let bed = Bed::start().await;
    bed.add_batch("lab", "sweep", &[JobState::Idle]);
    let _pause = bed.spool.pause.write().await;
    let uploads = (0..33).map(|_| Box::pin(put(&bed, 1, 0, b"a")));
    let (first_answer, _, _waiting) = futures::future::select_all(uploads).await;
    first_answer.assert_status(429, "TooManyRequests", "try again");
    bed.get(JOBS).await.json();
    bed.post(&format!("{LAB}/jobactions"), &json!({"batch": "sweep", "verb": "Hold"})).await.json();
}
