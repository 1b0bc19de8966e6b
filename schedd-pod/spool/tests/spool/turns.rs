use std::time::Duration;

use futures::{StreamExt, stream};
use kondor_protocol::v1::{ReadInputRequest, SaveReply, SaveRequest, Saved::Outputs};
use kondor_spool::Patience;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Code, Streaming};

use crate::rig::*;

const WAITING: &str = "kondor_spool_transfers{direction=\"download\",state=\"waiting\"}";
const SENDING: &str = "kondor_spool_transfers{direction=\"upload\",state=\"running\"}";

/// Takes a turn, sends part of a file, and falls silent until the sender is dropped.
async fn stalled_save(rig: &Rig) -> (mpsc::Sender<SaveRequest>, Streaming<SaveReply>) {
    let first = SaveRequest { holder: holder(attempt(1)), kind: Outputs.into(), pieces: vec![] };
    let pieces = pieces(&[("out", &content(MIB, 0))])[..3].to_vec();
    let requests = stream::iter([first, SaveRequest { pieces, ..SaveRequest::default() }]);
    let (sender, rest) = mpsc::channel(1);
    let replies = rig.nodes.clone().save(requests.chain(ReceiverStream::new(rest))).await;
    (sender, replies.unwrap().into_inner())
}

#[tokio::test]
async fn a_large_save_waits_for_its_turn_and_a_small_one_does_not() {
    let rig = Rig::start().await;
    let stalled = stalled_save(&rig).await;
    let large = content(100_000, 0);
    let (saved, ()) = tokio::join!(rig.save(3, Outputs, &large), async {
        eventually(|| rig.metric(WAITING) == 1).await;
        rig.save(2, Outputs, b"small").await.unwrap();
        drop(stalled);
    });
    saved.unwrap();
    eventually(|| (rig.used(), rig.files()) == (large.len() + ROW, 1)).await;
}

#[tokio::test]
async fn a_stalled_peer_loses_its_turn() {
    let stall = Duration::from_millis(200);
    let mut rig = Rig::start_with(Patience { stall, ..Patience::default() }).await;
    let (_sender, mut replies) = stalled_save(&rig).await;
    assert_refused(replies.message().await, Code::Unavailable, "stalled");
    eventually(|| (rig.used(), rig.files()) == (0, 0)).await;

    rig.submit(&content(2 * MIB, 0)).await;
    let sha256 = blob(&content(2 * MIB, 0)).sha256;
    let unread =
        rig.nodes.read_input(ReadInputRequest { holder: holder(attempt(1)), sha256 }).await;
    eventually(|| rig.metric(SENDING) == 0).await;
    assert_refused(read_all(unread).await, Code::Unavailable, "stalled");
}

#[tokio::test]
async fn a_restart_removes_what_was_arriving() {
    let rig = Rig::start().await;
    let _stalled = stalled_save(&rig).await;
    eventually(|| rig.files() == 1).await;
    let restarted = rig.restart().await.unwrap();
    assert_eq!((restarted.used(), restarted.files()), (0, 0));
}
