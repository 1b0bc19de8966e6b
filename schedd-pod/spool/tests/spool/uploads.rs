use kondor_protocol::v1::{Blob, FileEntry, UploadName};
use tonic::Code;

use crate::rig::*;

#[tokio::test]
async fn an_upload_resumes_after_a_restart_and_parts_may_be_repeated() {
    let mut rig = Rig::start().await;
    let data = content(300_000, 0);
    let name = blob(&data);
    assert_eq!(rig.check(name.clone()).await.unwrap(), Some(0));
    rig.write(&name, 0, &data[..10]).await.unwrap();
    rig.write(&name, 0, &data[..100_000]).await.unwrap();
    assert_refused(rig.write(&name, 100_001, &data[..1]).await, Code::OutOfRange, "100000");
    assert_refused(rig.read_upload(&data).await, Code::NotFound, "not in the spool");

    let mut rig = rig.restart().await.unwrap();
    assert_eq!(rig.check(name.clone()).await.unwrap(), Some(100_000));
    for _repeat in 0..2 {
        rig.write(&name, 50_000, &data[50_000..]).await.unwrap();
    }
    assert_eq!(rig.check(name).await.unwrap(), None);
    assert!(rig.read_upload(&data).await.unwrap() == data);
    assert_eq!(rig.used(), data.len());
}

#[tokio::test]
async fn small_and_empty_uploads_need_no_file() {
    let mut rig = Rig::start().await;
    for data in [&b""[..], b"abc"] {
        assert_eq!(rig.check(blob(data)).await.unwrap(), Some(0));
        rig.write(&blob(data), 0, data).await.unwrap();
        assert_eq!(rig.read_upload(data).await.unwrap(), data);
    }
    assert_eq!(rig.files(), 0);
}

#[tokio::test]
async fn an_upload_with_the_wrong_hash_or_size_is_dropped() {
    let mut rig = Rig::start().await;
    let name = blob(b"abcd");
    assert_refused(rig.write(&name, 0, b"abcx").await, Code::InvalidArgument, "another hash");
    rig.write(&name, 0, b"xb").await.unwrap();
    assert_refused(rig.write(&name, 2, b"cd").await, Code::InvalidArgument, "another hash");
    eventually(|| (rig.used(), rig.files()) == (0, 0)).await;

    assert_refused(rig.write(&name, 0, b"abcde").await, Code::InvalidArgument, "past");
    let misnamed = Blob { sha256: "../a".into(), size: 1 };
    assert_refused(rig.write(&misnamed, 0, b"a").await, Code::InvalidArgument, "SHA-256");
    let longer = Blob { size: 5, ..name.clone() };
    rig.write(&longer, 0, b"abcd").await.unwrap();
    assert_eq!(rig.check(name.clone()).await.unwrap(), Some(0));
    rig.write(&name, 0, b"abcd").await.unwrap();
    assert_refused(rig.write(&longer, 0, b"abcd").await, Code::InvalidArgument, "has 4 bytes");
    assert_eq!(rig.used(), 4);
}

#[tokio::test]
async fn what_would_pass_the_quota_is_refused_before_and_while_it_arrives() {
    let mut rig = Rig::start().await;
    let data = content(QUOTA + 1, 0);
    assert_refused(rig.check(blob(&data)).await, Code::ResourceExhausted, "namespaceQuota");
    assert_eq!(rig.used(), 0);
    assert_refused(rig.upload(&data).await, Code::ResourceExhausted, "namespaceQuota");
    let boundless = Blob { size: u64::MAX, ..blob(b"") };
    assert_refused(rig.check(boundless).await, Code::ResourceExhausted, "volume is full");
    assert_eq!(rig.restart().await.unwrap().used(), QUOTA);
}

#[tokio::test]
async fn only_a_sound_listing_of_stored_files_is_sealed() {
    let mut rig = Rig::start().await;
    let sha256 = rig.upload(b"abc").await.unwrap();
    let name = UploadName { namespace: NAMESPACE.into(), sha256 };
    assert_refused(rig.users.seal_listing(name).await, Code::InvalidArgument, "not a list");
    for (files, words) in [
        (vec![entry("a", b"unsent")], "\"a\" has not arrived"),
        (vec![FileEntry { size: 2, ..entry("a", b"abc") }], "another size"),
        (vec![FileEntry { size: 0, ..entry("a", b"abc") }], "can't have"),
        (vec![entry("../a", b"abc")], "inside the folder"),
        (vec![entry("b", b"abc"), entry("a", b"abc")], "out of order"),
    ] {
        assert_refused(rig.seal(files).await, Code::InvalidArgument, words);
    }
    let folder = FileEntry { path: "d".into(), is_folder: true, ..FileEntry::default() };
    rig.seal(vec![entry("a", b"abc"), entry("b", b"abc"), entry("c", b""), folder]).await.unwrap();
}
