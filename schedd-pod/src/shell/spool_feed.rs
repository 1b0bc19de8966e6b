//! Tells the spool of the queue's batches, as the operator is told.

use std::sync::Arc;

use kondor_spool::Spool;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use super::engine::{Inbox, Request};

const UNREAD_CHANGES: usize = 64;

/// Ends with the engine. A feed that falls behind is cut, and the next begins with every batch.
pub async fn maintain(spool: Arc<Spool>, inbox: Inbox) {
    loop {
        let (watcher, changes) = mpsc::channel(UNREAD_CHANGES);
        if inbox.send(Request::WatchBatches(watcher)).await.is_err() {
            return;
        }
        spool.follow(ReceiverStream::new(changes)).await;
    }
}
