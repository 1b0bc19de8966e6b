//! What a slot may read and write.

use kondor_protocol::v1::{
    AttemptId, BatchSummary, Holder, ReadInputRequest, RestoreRequest, SaveRequest, Saved,
};
use tonic::Code;

use crate::rig::*;

fn request(batch: u64, sha256: &str) -> ReadInputRequest {
    ReadInputRequest { holder: holder(AttemptId { batch, ..attempt(1) }), sha256: sha256.into() }
}

#[tokio::test]
async fn a_batch_reads_its_own_listing_and_the_files_in_it_and_no_other_hash() {
    let mut rig = Rig::start().await;
    let (other_listing, listing) = (rig.submit(b"other").await, rig.submit(b"abc").await);
    let theirs = BatchSummary { namespace: "theirs".into(), ..batch(2, "") };
    rig.hear([changed(&[batch(1, ""), theirs])]).await;
    let [file, other_file] = [&b"abc"[..], b"other"].map(|data| blob(data).sha256);

    rig.nodes.permit(request(1, &listing)).await.unwrap();
    read_all(rig.nodes.read_input(request(1, &listing)).await).await.unwrap();
    assert_eq!(read_all(rig.nodes.read_input(request(1, &file)).await).await.unwrap(), b"abc");
    assert_refused(rig.nodes.permit(request(1, &file)).await, Code::NotFound, &file);
    for (batch, sha256) in [(1, &other_listing), (1, &other_file), (2, &listing), (2, &file)] {
        assert_refused(rig.nodes.permit(request(batch, sha256)).await, Code::NotFound, sha256);
        assert_refused(rig.nodes.read_input(request(batch, sha256)).await, Code::NotFound, sha256);
    }
    assert_eq!(rig.metric("kondor_spool_sent_bytes_total"), 3);
}

#[tokio::test]
async fn an_attempt_that_began_before_an_edit_still_reads_the_earlier_listing() {
    let mut rig = Rig::start().await;
    let earlier = rig.submit(b"abc").await;
    rig.hear([changed(&[batch(1, &earlier)])]).await;
    rig.sweep_in(0).await;
    rig.submit(b"edited").await;
    rig.nodes.permit(request(1, &earlier)).await.unwrap();
}

#[tokio::test]
async fn a_slot_that_the_queue_does_not_know_can_do_nothing() {
    let mut rig = Rig::start().await;
    let sha256 = rig.submit(b"abc").await;
    let holder = holder(attempt(1)).map(|it| Holder { claim: "stranger".into(), ..it });
    let read = ReadInputRequest { holder: holder.clone(), sha256 };
    let restore = RestoreRequest { holder: holder.clone(), saved_by: 1 };
    let save = SaveRequest { holder, kind: Saved::Outputs.into(), pieces: pieces(&[("out", b"")]) };
    for answer in [
        rig.nodes.permit(read.clone()).await.map(drop),
        rig.nodes.read_input(read).await.map(drop),
        rig.nodes.restore(restore).await.map(drop),
        rig.nodes.save_small(save.clone()).await.map(drop),
        rig.nodes.save(futures::stream::iter([save])).await.map(drop),
    ] {
        assert_refused(answer, Code::PermissionDenied, "no such slot");
    }
}
