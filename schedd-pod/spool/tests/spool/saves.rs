use futures::future::join_all;
use kondor_protocol::{
    limits::{MAX_DOWNLOAD_BYTES, MAX_SAVED_FILES},
    v1::{
        AttemptId, FileEntry, JobAttempt, JobOutputs, ListOutputsRequest, Piece,
        Saved::{Checkpoint, Outputs},
        piece::Piece as Kind,
    },
};
use tonic::Code;

use crate::rig::*;

async fn list(rig: &mut Rig, indexes: impl Iterator<Item = u32>) -> Vec<JobOutputs> {
    let jobs = indexes.map(|index| JobAttempt { index, attempt: 1 }).collect();
    rig.users.list_outputs(ListOutputsRequest { batch: 1, jobs }).await.unwrap().into_inner().jobs
}

#[tokio::test]
async fn outputs_are_listed_and_read_after_a_restart() {
    let rig = Rig::start().await;
    let large = content(5 * MIB, 0);
    let mut set = pieces(&[("z", b"first"), ("d/large", &large), ("a", b"")]);
    let folder = FileEntry { path: "e".into(), is_folder: true, ..FileEntry::default() };
    set.insert(0, Piece { piece: Some(Kind::Begin(folder.clone())) });
    rig.save_pieces(attempt(1), Outputs, set).await.unwrap();

    let mut rig = rig.restart().await.unwrap();
    let listed = list(&mut rig, 0..2).await;
    let expected = [entry("a", b""), entry("d/large", &large), folder, entry("z", b"first")];
    assert_eq!((&listed[0].files[..], listed[1].files.len()), (&expected[..], 0));
    assert_eq!(rig.output(1, "z", 2).await.unwrap(), b"rst");
    assert_eq!(rig.output(1, "z", u64::MAX).await.unwrap(), b"");
    let head = rig.output(1, "d/large", 0).await.unwrap();
    let tail = rig.output(1, "d/large", MAX_DOWNLOAD_BYTES as u64).await.unwrap();
    assert!([head, tail].concat() == large);
    assert_refused(rig.output(1, "d", 0).await, Code::NotFound, "\"d\"");
}

#[tokio::test]
async fn of_many_small_saves_at_once_only_those_that_are_refused_are_missing() {
    let mut rig = Rig::start().await;
    rig.save(2, Outputs, b"later").await.unwrap();
    let save = |index| {
        rig.save_pieces(AttemptId { index, ..attempt(1) }, Outputs, pieces(&[("out", b"abc")]))
    };
    let answers = join_all((0..50).map(save)).await;
    assert!(answers[0].is_err() && answers[1..].iter().all(Result::is_ok));
    assert!(list(&mut rig, 1..50).await.iter().all(|job| job.files == [entry("out", b"abc")]));
    assert_eq!((rig.used(), rig.files()), (5 + 49 * 3 + 50 * ROW, 0));
}

#[tokio::test]
async fn a_later_attempt_displaces_an_earlier_one_and_never_the_reverse() {
    let mut rig = Rig::start().await;
    rig.save(1, Outputs, &content(MIB, 0)).await.unwrap();
    for _repeat in 0..2 {
        rig.save(3, Outputs, b"third").await.unwrap();
    }
    assert_refused(rig.save(2, Outputs, &content(MIB, 1)).await, Code::InvalidArgument, "later");
    assert_eq!(rig.output(3, "out", 0).await.unwrap(), b"third");
    assert_refused(rig.output(1, "out", 0).await, Code::NotFound, "no output");
    assert_eq!(list(&mut rig, 0..1).await[0].job, Some(JobAttempt { index: 0, attempt: 3 }));
    eventually(|| (rig.used(), rig.files()) == (5 + ROW, 0)).await;
}

#[tokio::test]
async fn the_restored_checkpoint_stays_until_a_later_one_is_restored() {
    let mut rig = Rig::start().await;
    let first = content(200_000, 0);
    rig.save(1, Checkpoint, &first).await.unwrap();
    // The ends of attempts 2 and 3 never reach the queue.
    for number in [2, 3, 4] {
        assert!(rig.restore(1).await == pieces(&[("out", &first)]));
        rig.save(number, Outputs, b"").await.unwrap();
        rig.save(number, Checkpoint, b"later").await.unwrap();
    }
    assert_eq!(rig.used(), first.len() + 5 + 3 * ROW);
    // The queue can hear of attempt 3's after it has been displaced.
    for number in [3, 4] {
        assert_eq!(rig.restore(number).await, pieces(&[("out", b"later")]));
    }
    assert_eq!(rig.restore(5).await, pieces(&[]));
    assert_eq!(rig.used(), 5 + 2 * ROW);
}

#[tokio::test]
async fn a_bad_set_is_refused_and_leaves_nothing() {
    let rig = Rig::start().await;
    let large = content(MIB, 0);
    let mut damaged = pieces(&[("a", &large)]);
    damaged.remove(1);
    let names: Vec<_> = (0..=MAX_SAVED_FILES).map(|number| number.to_string()).collect();
    let many: Vec<_> = names.iter().map(|name| (name.as_str(), &b""[..])).collect();
    for (set, words) in [
        (damaged, "damaged"),
        (pieces(&[("a", &large), ("/b", b"")]), "inside the folder"),
        (pieces(&[("a", b"one"), ("a", b"other")]), "two files"),
        (pieces(&[("a", b"abc")])[1..].to_vec(), "out of order"),
        (pieces(&[("a", b"abc")])[..3].to_vec(), "no end"),
        (pieces(&many), "10000 files at most"),
    ] {
        let answer = rig.save_pieces(attempt(1), Outputs, set).await;
        assert_refused(answer, Code::InvalidArgument, words);
    }
    let answer = rig.save(1, Outputs, &content(QUOTA + 1, 0)).await;
    assert_refused(answer, Code::ResourceExhausted, "namespaceQuota");
    eventually(|| (rig.used(), rig.files()) == (0, 0)).await;
}

#[tokio::test]
async fn empty_files_and_folders_count_against_the_quota() {
    let mut rig = Rig::start().await;
    rig.upload(&content(QUOTA - ROW, 0)).await.unwrap();
    rig.save(1, Outputs, b"").await.unwrap();
    let folder = FileEntry { path: "e".into(), is_folder: true, ..FileEntry::default() };
    let mut set = pieces(&[]);
    set.insert(0, Piece { piece: Some(Kind::Begin(folder)) });
    let answer = rig.save_pieces(attempt(1), Checkpoint, set).await;
    assert_refused(answer, Code::ResourceExhausted, "namespaceQuota");
    assert_eq!(rig.restart().await.unwrap().used(), QUOTA);
}
