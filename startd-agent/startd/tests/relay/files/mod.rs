//! Files between fake starters and a real spool.

mod rig;

use std::{fs, path::PathBuf};

use futures::future::join_all;
use kondor_protocol::v1::{
    End, FileEntry, Saved, piece::Piece as Kind, transfer::Transfer as Asked,
};

use rig::{QUOTA, Rig, set};

const MIB: usize = 1 << 20;

fn large(seed: usize) -> Vec<u8> {
    (0..MIB).map(|at| (at % (200 + seed)) as u8).collect()
}

fn files_in(folder: PathBuf) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[track_caller]
fn assert_lasting<T>(answer: Result<T, End>, words: &str) {
    let end = answer.err().unwrap();
    assert!(!end.is_transient && end.error.contains(words), "{end:?}");
}

#[tokio::test]
async fn an_input_crosses_once_however_many_slots_ask() {
    let mut rig = Rig::start(4 << 20).await;
    let files = set([("d/large", &large(0)), ("d/nothing", b""), ("d/small", b"abc")]);
    let upload = rig.upload(&files).await;
    let mut slots = Vec::new();
    for _ in 0..8 {
        slots.push(rig.slot(1).await);
    }
    // The first to ask hangs up, which must not end the download.
    slots.remove(0).ask_for(&upload, &["d"]).await;
    for _job in 0..2 {
        for fetched in join_all(slots.iter_mut().map(|slot| slot.fetch(&upload, &["d"]))).await {
            assert!(fetched.unwrap() == files);
        }
    }
    assert_eq!(rig.sent_bytes(), MIB + 3);
}

#[tokio::test]
async fn the_cache_keeps_what_was_used_last_and_passes_on_what_does_not_fit() {
    let mut rig = Rig::start(2 << 20).await;
    let huge = large(3).repeat(3);
    let files = set([("a", &large(0)), ("b", &large(1)), ("c", &large(2)), ("huge", &huge)]);
    let upload = rig.upload(&files).await;
    let mut slot = rig.slot(1).await;
    let steps = [("a", 1), ("b", 2), ("a", 2), ("c", 3), ("huge", 6), ("a", 6), ("b", 7)];
    for (name, sent_mib) in steps {
        assert!(slot.fetch(&upload, &[name]).await.unwrap()[name] == files[name]);
        assert_eq!(rig.sent_bytes(), sent_mib * MIB, "{name}");
    }
    assert!(slot.fetch(&upload, &["a", "b", "c", "huge"]).await.unwrap() == files);
    assert_eq!(files_in(rig.node.cache.path().join("inputs")).len(), 2);
}

#[tokio::test]
async fn a_broken_cache_fails_no_job() {
    let mut rig = Rig::start(4 << 20).await;
    let files = set([("a", b"abc")]);
    let (upload, mut slot) = (rig.upload(&files).await, rig.slot(1).await);
    let folder = rig.node.cache.path().join("inputs");
    slot.fetch(&upload, &["a"]).await.unwrap();
    fs::write(&files_in(folder.clone())[0], b"a").unwrap();
    assert!(slot.fetch(&upload, &["a"]).await.unwrap_err().is_transient);
    assert_eq!(slot.fetch(&upload, &["a"]).await.unwrap(), files);
    fs::remove_dir_all(folder).unwrap();
    for _job in 0..2 {
        assert_eq!(slot.fetch(&upload, &["a"]).await.unwrap(), files);
    }
}

#[tokio::test]
async fn a_damaged_upload_is_not_cached() {
    let mut rig = Rig::start(4 << 20).await;
    let upload = rig.upload(&set([("a", &large(0))])).await;
    fs::write(&files_in(rig.data.path().join("spool/files"))[0], large(1)).unwrap();
    assert_lasting(rig.slot(1).await.fetch(&upload, &["a"]).await, "damaged");
    assert_eq!(rig.node.metric("kondor_startd_cache_bytes"), 0);
}

#[tokio::test]
async fn a_job_gets_only_what_its_namespace_sent_even_if_more_is_cached() {
    let mut rig = Rig::start(4 << 20).await;
    let upload = rig.upload(&set([("a", b"abc")])).await;
    let (mut ours, mut theirs) = (rig.slot(1).await, rig.slot(2).await);
    assert_lasting(ours.fetch(&upload, &["b"]).await, "\"b\" is not among the files");
    assert_lasting(ours.fetch("", &["a"]).await, "names no upload");
    ours.fetch(&upload, &["a"]).await.unwrap();
    assert_lasting(theirs.fetch(&upload, &["a"]).await, "is not in the spool");
    theirs.attempt = ours.attempt;
    assert!(theirs.fetch(&upload, &["a"]).await.unwrap_err().error.contains("not attached"));
    ours.files = rig.open_files("unknown").await;
    assert!(ours.fetch(&upload, &["a"]).await.unwrap_err().error.contains("not attached"));
}

#[tokio::test]
async fn the_hash_of_another_batchs_upload_is_not_enough_even_if_that_is_cached() {
    let mut rig = Rig::start(4 << 20).await;
    let earlier = rig.upload(&set([("a", b"abc")])).await;
    let mut entitled = rig.slot(1).await;
    entitled.fetch(&earlier, &["a"]).await.unwrap();
    rig.upload(&set([("b", b"def")])).await;
    assert_lasting(rig.slot(1).await.fetch(&earlier, &["a"]).await, "is not in the spool");
}

#[tokio::test]
async fn a_slots_second_link_takes_the_place_of_its_first() {
    let mut rig = Rig::start(0).await;
    let mut slot = rig.slot(1).await;
    slot.restore(1).await.unwrap();
    let mut first = std::mem::replace(&mut slot.files, rig.open_files("slot-1").await);
    slot.restore(1).await.unwrap();
    assert_eq!(first.next().await, None);
}

#[tokio::test]
async fn a_list_of_inputs_may_be_longer_than_a_chunk() {
    let mut rig = Rig::start(4 << 20).await;
    let name = "n".repeat(200);
    let files = set([(&name, b"abc")]);
    let upload = rig.upload(&files).await;
    assert_eq!(rig.slot(1).await.fetch(&upload, &[name.as_str(); 1000]).await.unwrap(), files);
}

#[tokio::test]
async fn checkpoints_come_back_as_they_were_saved_though_all_wait_for_one_turn() {
    let mut rig = Rig::start(0).await;
    let mut slots = Vec::new();
    for seed in 0..5 {
        let data = if seed == 0 { b"small".to_vec() } else { large(seed) };
        slots.push((rig.slot(1).await, set([("b/state", &data), ("a", b"")])));
    }
    join_all(slots.iter_mut().map(async |(slot, files)| {
        slot.save(Saved::Checkpoint, files).await.unwrap();
        assert!(slot.restore(1).await.unwrap() == *files);
        assert!(slot.restore(7).await.unwrap().is_empty());
    }))
    .await;
}

#[tokio::test]
async fn a_refused_or_voided_save_leaves_the_link_usable() {
    let mut rig = Rig::start(0).await;
    let mut slot = rig.slot(1).await;
    assert_lasting(slot.save(Saved::Outputs, &set([("a", &vec![0; 2 * QUOTA])])).await, "quota");
    assert_lasting(slot.save(Saved::Outputs, &set([("../a", b"")])).await, "inside the folder");
    slot.ask(Asked::Save(Saved::Outputs.into())).await;
    slot.send(Kind::Begin(FileEntry { path: "a".into(), ..FileEntry::default() })).await;
    slot.send(Kind::Data(vec![0; 64 << 10])).await;
    slot.send(Kind::End(End { error: "unreadable".into(), is_transient: false })).await;
    assert_lasting(slot.answer().await, "unreadable");
    // All but what the file's entry counts for.
    slot.save(Saved::Outputs, &set([("a", &vec![0; QUOTA - 1024])])).await.unwrap();
}

#[tokio::test]
async fn a_slot_that_hangs_up_gives_its_turn_back() {
    let mut rig = Rig::start(0).await;
    let (mut quitter, mut slot) = (rig.slot(1).await, rig.slot(1).await);
    quitter.ask(Asked::Save(Saved::Outputs.into())).await;
    quitter.send(Kind::Begin(FileEntry { path: "a".into(), ..FileEntry::default() })).await;
    for _ in 0..4 {
        quitter.send(Kind::Data(vec![0; 64 << 10])).await;
    }
    rig.until_a_save_has_the_turn().await;
    drop(quitter);
    slot.save(Saved::Outputs, &set([("a", &large(0))])).await.unwrap();
}

#[tokio::test]
async fn an_unreachable_spool_is_a_passing_fault() {
    let mut rig = Rig::start_with(4 << 20, false).await;
    let mut slot = rig.slot(1).await;
    for end in [
        slot.fetch(&"0".repeat(64), &["a"]).await.unwrap_err(),
        slot.restore(1).await.unwrap_err(),
        slot.save(Saved::Outputs, &set([("a", b"")])).await.unwrap_err(),
        slot.save(Saved::Outputs, &set([("a", &large(0))])).await.unwrap_err(),
    ] {
        assert!(end.is_transient, "{end:?}");
    }
}
