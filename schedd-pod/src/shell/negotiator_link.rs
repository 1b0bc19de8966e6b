//! Keeps the stream to the Pool's negotiator open.

use kondor_daemon::{Backoff, inbox::deliver, link::Link};
use kondor_protocol::v1::negotiator_client::NegotiatorClient;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;

use super::engine::{Inbox, Request};

const UNSENT_REPORTS: usize = 256;

pub async fn maintain(mut negotiator: NegotiatorClient<Link>, inbox: Inbox) {
    let mut backoff = Backoff::default();
    loop {
        if let Err(status) = converse(&mut negotiator, &inbox, &mut backoff).await {
            tracing::warn!(error = status.message(), "no stream to the negotiator");
        }
        backoff.pause().await;
    }
}

async fn converse(
    negotiator: &mut NegotiatorClient<Link>,
    inbox: &Inbox,
    backoff: &mut Backoff,
) -> Result<(), Status> {
    let (link, needs) = mpsc::channel(UNSENT_REPORTS);
    deliver(inbox, Request::NegotiatorDialled(link)).await?;
    let mut stream = negotiator.negotiate(ReceiverStream::new(needs)).await?.into_inner();
    tracing::info!("reached the negotiator");
    let ended = async {
        while let Some(grants) = stream.message().await? {
            backoff.reset();
            deliver(inbox, Request::NegotiatorSaid(grants)).await?;
        }
        Ok(())
    }
    .await;
    deliver(inbox, Request::NegotiatorLost).await?;
    ended
}
