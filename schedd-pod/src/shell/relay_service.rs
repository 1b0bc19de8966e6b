//! Serves the startds' streams.

use std::sync::atomic::{AtomicU64, Ordering};

use futures::{StreamExt, stream::BoxStream};
use kondor_daemon::inbox::deliver;
use kondor_protocol::v1::{FromNode, ToNode, from_node::Event, relay_server::Relay};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Response, Status, Streaming};

use super::engine::{Inbox, Request};
use crate::queue::{RelayId, Route};

/// A slot is owed a few messages at most, so this is ample for the largest node.
const UNSENT_MESSAGES: usize = 16_384;

pub struct RelayService {
    inbox: Inbox,
    opened: AtomicU64,
}

impl RelayService {
    pub fn new(inbox: Inbox) -> Self {
        Self { inbox, opened: AtomicU64::new(0) }
    }
}

#[tonic::async_trait]
impl Relay for RelayService {
    type OpenStream = BoxStream<'static, Result<ToNode, Status>>;

    async fn open(
        &self,
        request: tonic::Request<Streaming<FromNode>>,
    ) -> Result<Response<Self::OpenStream>, Status> {
        let relay = RelayId(self.opened.fetch_add(1, Ordering::Relaxed));
        let (link, messages) = mpsc::channel(UNSENT_MESSAGES);
        let inbox = self.inbox.clone();
        tokio::spawn(async move {
            if let Err(status) = forward(relay, request.into_inner(), link, &inbox).await {
                tracing::info!(error = status.message(), "a startd's stream broke");
            }
            deliver(&inbox, Request::RelayClosed(relay)).await
        });
        Ok(Response::new(ReceiverStream::new(messages).map(Ok).boxed()))
    }
}

async fn forward(
    relay: RelayId,
    mut stream: Streaming<FromNode>,
    link: mpsc::Sender<ToNode>,
    inbox: &Inbox,
) -> Result<(), Status> {
    let Some(Event::Hello(node)) = stream.message().await?.and_then(|first| first.event) else {
        return Err(Status::invalid_argument("the stream did not begin with a node's name"));
    };
    tracing::info!(node, "a startd connected");
    deliver(inbox, Request::RelayOpened(relay, node.into(), link)).await?;
    while let Some(FromNode { connection, event }) = stream.message().await? {
        let route = Route { relay, connection };
        match event {
            Some(Event::Slot(said)) => deliver(inbox, Request::SlotSaid(route, said)).await?,
            Some(Event::Detached(_)) => deliver(inbox, Request::SlotDetached(route)).await?,
            Some(Event::Hello(_)) | None => {}
        }
    }
    Ok(())
}
