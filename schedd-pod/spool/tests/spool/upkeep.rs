use std::time::Duration;

use kondor_protocol::v1::{
    BatchChanges, BatchSummary, Counts, ListOutputsRequest,
    Saved::{Checkpoint, Outputs},
};
use kondor_spool::database::Unusable;
use kondor_spool::{Error, Patience};
use tonic::Code;

use crate::rig::*;

fn deleted(cluster: u64) -> BatchChanges {
    BatchChanges { changed: Vec::new(), deleted: vec![cluster.to_string()] }
}

#[tokio::test]
async fn a_batch_that_is_deleted_expires_or_is_put_back_loses_its_saves() {
    let expired = BatchSummary { is_expired: true, ..batch(1, "") };
    let put_back = BatchSummary { cluster: 2, ..batch(1, "") };
    for news in [deleted(1), changed(&[expired]), changed(&[put_back])] {
        let patience = Patience { unknown_batch: Duration::ZERO, ..Patience::default() };
        let rig = Rig::start_with(patience).await;
        tokio::spawn(rig.spool.clone().keep_tidy());
        rig.save(1, Checkpoint, b"state").await.unwrap();
        rig.save(2, Outputs, &content(MIB, 0)).await.unwrap();
        rig.hear([changed(&[batch(1, "")]), news]).await;
        eventually(|| (rig.used(), rig.files()) == (0, 0)).await;
        assert_refused(rig.save(3, Outputs, b"late").await, Code::Unavailable, "batch 1");
    }
}

#[tokio::test]
async fn nothing_is_purged_before_the_first_feed_and_then_what_it_does_not_list() {
    let mut rig = Rig::start().await;
    rig.submit(b"input").await;
    rig.save(1, Outputs, b"output").await.unwrap();
    let mut rig = rig.restart().await.unwrap();
    rig.sweep_in(1000).await;
    assert_eq!(rig.output(1, "out", 0).await.unwrap(), b"output");
    assert_eq!(rig.read_upload(b"input").await.unwrap(), b"input");
    rig.hear([changed(&[])]).await;
    rig.sweep_in(1000).await;
    assert_eq!(rig.used(), 0);
}

#[tokio::test]
async fn a_save_waits_for_the_feed_to_tell_of_its_batch() {
    let rig =
        Rig::start_with(Patience { unknown_batch: Duration::MAX, ..Patience::default() }).await;
    rig.hear([changed(&[])]).await;
    let (saved, ()) = tokio::join!(rig.save(1, Outputs, b"early"), async {
        // A call on the same connection lets the save arrive.
        rig.users.clone().list_outputs(ListOutputsRequest::default()).await.unwrap();
        rig.hear([changed(&[]), changed(&[batch(1, "")])]).await;
    });
    saved.unwrap();
}

#[tokio::test]
async fn uploads_last_a_day_unless_a_batch_names_them_or_has_named_them() {
    let mut rig = Rig::start().await;
    let (earlier, later) = (rig.submit(b"earlier").await, rig.submit(b"later").await);
    rig.submit(b"unused").await;
    rig.write(&blob(b"unfinished"), 0, b"un").await.unwrap();
    rig.hear([changed(&[batch(1, &earlier)]), changed(&[batch(1, &later)])]).await;
    rig.sweep_in(23).await;
    rig.read_upload(b"unused").await.unwrap();

    let mut rig = rig.restart().await.unwrap();
    rig.hear([changed(&[batch(1, &later)])]).await;
    rig.sweep_in(25).await;
    assert_refused(rig.read_upload(b"unused").await, Code::NotFound, "expired");
    rig.read_upload(b"earlier").await.unwrap();

    rig.hear([changed(&[batch(1, &later)]), deleted(1)]).await;
    rig.sweep_in(23).await;
    rig.read_upload(b"later").await.unwrap();
    rig.sweep_in(25).await;
    eventually(|| (rig.used(), rig.files()) == (0, 0)).await;
}

#[tokio::test]
async fn a_deleted_batchs_inputs_give_way_unless_they_are_wanted_again() {
    let mut rig = Rig::start().await;
    let [spent, shared, wanted] = [0, 1, 2].map(|seed| content(MIB, seed));
    let listings = [rig.submit(&spent).await, rig.submit(&shared).await, rig.submit(&wanted).await];
    let batches =
        [(1, 0), (2, 1), (3, 2), (4, 1)].map(|(cluster, at)| batch(cluster, &listings[at]));
    rig.hear([changed(&batches), deleted(1), deleted(2), deleted(3)]).await;
    rig.sweep_in(0).await;
    assert_eq!(rig.check(blob(&wanted)).await.unwrap(), None);

    rig.upload(&content(3 * MIB + MIB / 2, 3)).await.unwrap();
    assert_refused(rig.read_upload(&spent).await, Code::NotFound, "expired");
    rig.read_upload(&shared).await.unwrap();
    rig.read_upload(&wanted).await.unwrap();
}

#[tokio::test]
async fn checkpoints_stay_until_no_job_can_be_retried() {
    let mut rig = Rig::start().await;
    rig.save(1, Checkpoint, b"state").await.unwrap();
    rig.save(2, Outputs, b"output").await.unwrap();
    for (succeeded, left) in [(1, pieces(&[("out", b"state")])), (2, pieces(&[]))] {
        let counts = Counts { total: 2, succeeded, failed: 2 - succeeded, ..Counts::default() };
        rig.hear([changed(&[BatchSummary { counts: Some(counts), ..batch(1, "") }])]).await;
        rig.sweep_in(0).await;
        assert_eq!(rig.restore(1).await, left);
    }
    assert_eq!(rig.output(2, "out", 0).await.unwrap(), b"output");
}

#[tokio::test]
async fn a_later_format_is_refused() {
    let rig = Rig::start().await;
    let db = rusqlite::Connection::open(rig.data.path().join("spool/spool.db")).unwrap();
    db.pragma_update(None, "user_version", 2).unwrap();
    let opened = rig.restart().await;
    assert!(matches!(opened, Err(Error::Unusable(Unusable::NewerFormat { found: 2, .. }))));
}
