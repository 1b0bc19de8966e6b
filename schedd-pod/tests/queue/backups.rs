//! Backups, and the stores of each format that a release has written.

use std::{fs, num::NonZeroU32, path::Path, sync::Arc};

use flate2::{Compression, write::GzEncoder};
use futures::{FutureExt, future::ready, stream};
use kondor_protocol::v1::{
    piece::Piece as Kind, spool_client::SpoolClient, transfers_client::TransfersClient, *,
};
use kondor_schedd::backup::{Snapshot, unpack};
use kondor_spool::{Metrics, Patience, Settings, Spool};
use ring::digest::{SHA256, digest};
use tempfile::TempDir;
use tonic::service::Routes;

use crate::rig::*;

const NOW: i64 = 1000;

/// Too large for a row.
fn output() -> Vec<u8> {
    b"result ".repeat(10_000)
}

async fn spool(rig: &Rig) -> (Arc<Spool>, Routes) {
    let settings = Settings {
        namespace_quota_bytes: 1 << 20,
        max_concurrent_uploads: NonZeroU32::MIN,
        max_concurrent_downloads: NonZeroU32::MIN,
        patience: Patience::default(),
    };
    let metrics = Metrics::register(&prometheus::Registry::new()).unwrap();
    let spool = Spool::open(rig.folder.path(), settings, metrics).unwrap();
    spool.follow(stream::iter([rig.queue.all_batches()])).await;
    let permits = Arc::new(|_, _| ready(Ok(String::new())).boxed());
    (spool.clone(), spool.add_services(Routes::default(), permits))
}

/// A backup of five jobs: one has succeeded, one has failed, one is held, one runs and one waits.
/// All have ended, and their files are gone, before it is packed.
async fn backup() -> Vec<u8> {
    let items = column("word", ["a", "b", "c", "d", "e"]);
    let mut rig = Rig::new(PutBatchRequest { items, records_events: true, ..batch(5) });
    rig.act(action(Action::Hold, &[(2, 2)]));
    let (spool, routes) = spool(&rig).await;
    let first = rig.start(1);
    let pieces = [
        Kind::Begin(FileEntry { path: "out".into(), ..FileEntry::default() }),
        Kind::Data(output()),
        Kind::Sha256(hex::encode(digest(&SHA256, &output()))),
        Kind::End(End::default()),
    ];
    let save = SaveRequest {
        holder: Some(Holder { attempt: Some(first), ..Holder::default() }),
        kind: Saved::Outputs.into(),
        pieces: pieces.map(|kind| Piece { piece: Some(kind) }).into(),
    };
    TransfersClient::new(routes).save_small(save).await.unwrap();
    rig.write(1, first, Stream::Stdout, 0, "said");
    rig.say(1, saved(first, Outcome::Exited, 0, Saved::Outputs));
    let second = rig.job_for(1);
    rig.exit(1, second, 3);

    let snapshot = Snapshot::take(rig.folder.path(), &spool, 1).await.unwrap();
    rig.queue.delete_batch(&UID.into());
    rig.commit();
    spool.follow(stream::iter([rig.queue.all_batches()])).await;
    spool.sweep(std::time::SystemTime::now()).await.unwrap();
    let mut archive = Vec::new();
    snapshot.pack(&mut archive).unwrap();
    assert_eq!(fs::read_dir(rig.folder.path().join("scratch")).unwrap().count(), 0);
    archive
}

async fn assert_whole(rig: &mut Rig) {
    use JobState::{Failed, Held, Idle, Running, Succeeded};
    assert_eq!(rig.states(), [Succeeded, Failed, Held, Running, Idle]);
    assert_eq!((rig.job(1).exit_code, rig.job(4).variables[0].value.as_str()), (Some(3), "e"));
    assert_eq!((rig.output(Stream::Stdout, 0, 0), rig.event_kinds(2).len()), ("said".into(), 2));
    let job = Some(JobAttempt { index: 0, attempt: rig.job(0).outputs_attempt });
    let request = ReadOutputFileRequest { batch: 1, job, path: "out".into(), offset: 0 };
    let file = SpoolClient::new(spool(rig).await.1).read_output_file(request).await;
    assert!(file.unwrap().into_inner().data == output());
}

fn restored(archive: &[u8], over: Rig) -> Rig {
    unpack(over.folder.path(), 2, archive).unwrap();
    over.crash()
}

#[tokio::test]
async fn a_backup_has_the_queue_and_the_spool_of_one_moment() {
    let archive = backup().await;
    if let Some(file) = std::env::var_os("KONDOR_WRITE_FIXTURE") {
        fs::write(file, &archive).unwrap();
    }
    assert_whole(&mut restored(&archive, Rig::new(named("other", 1, |_| {})))).await;
}

#[tokio::test]
async fn a_store_of_each_format_opens_whole_and_is_restored_whole() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stores");
    assert_eq!(kondor_spool::DATABASE.format, kondor_schedd::store::DATABASE.format);
    for format in 1..=kondor_schedd::store::DATABASE.format {
        let archive = fs::read(fixtures.join(format!("format-{format}.tar.gz"))).unwrap();
        let folder = TempDir::new().unwrap();
        tar::Archive::new(flate2::read::GzDecoder::new(&archive[..])).unpack(&folder).unwrap();
        let mut rig = Rig::open(folder, NOW);
        assert_whole(&mut rig).await;
        rig.start(2);
        assert_whole(&mut restored(&archive, Rig::empty())).await;
    }
}

#[tokio::test]
async fn a_restored_batch_waits_for_the_operator_and_its_running_jobs_start_anew() {
    let mut rig = restored(&backup().await, Rig::empty());
    rig.hear(Grants { complete: true, grants: vec![grant(1)], ..Grants::default() });
    rig.attach(1, None);
    assert_eq!((rig.counts(), rig.summary().is_gated), ([2, 0, 1, 1], true));

    rig.all_told(1);
    rig.put(PutBatchRequest { items: None, ..batch(5) });
    assert_eq!(rig.job_for(1), AttemptId { batch: 1, index: 3, number: 2 });
    assert!(rig.clusters(Scope::All)[0].last_event > 1 << 50);
}

fn archive_of(name: &str, data: &[u8]) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.set_size(data.len() as u64);
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    archive.append_data(&mut header, name, data).unwrap();
    archive.into_inner().unwrap().finish().unwrap()
}

#[tokio::test]
async fn a_bad_backup_is_refused_and_changes_nothing() {
    let (whole, mut rig) = (backup().await, Rig::new(batch(9)));
    let mut flipped = whole.clone();
    flipped[whole.len() - 6] ^= 1;
    for (archive, words) in [
        (whole[..whole.len() - 4].to_vec(), "end of file"),
        (flipped, "checksum"),
        (b"some text that is no archive".to_vec(), "gzip header"),
        (archive_of("queue.lock", b""), "not in a backup"),
        (archive_of("queue.db", b""), "spool.db is missing"),
        (archive_of("spool/spool.db", &[7; 4096]), "spool.db is damaged"),
    ] {
        let refusal = unpack(rig.folder.path(), 2, &archive[..]).unwrap_err().to_string();
        assert!(refusal.contains(words), "{refusal}");
        rig = rig.crash();
        assert_eq!(rig.counts(), [9, 0, 0, 0]);
    }
}

#[tokio::test]
async fn a_crash_between_the_two_moves_of_a_restore_is_made_good() {
    let rig = Rig::new(batch(9));
    let folder = rig.folder.path();
    unpack(folder, 2, &backup().await[..]).unwrap();
    fs::rename(folder.join("restored/spool"), folder.join("spool")).unwrap();
    assert_whole(&mut rig.crash()).await;
}
