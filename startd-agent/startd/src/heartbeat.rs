//! Tells the negotiator each second that this node can take slots and what its load is, and hears
//! the policy.

use std::{convert::Infallible, time::Duration};

use kondor_daemon::{Backoff, link::Link};
use kondor_protocol::v1::{Heartbeat, negotiator_client::NegotiatorClient};
use tokio::{
    sync::mpsc,
    time::{sleep, timeout},
};
use tokio_stream::{StreamExt, wrappers::ReceiverStream};
use tonic::Status;

use crate::{Metrics, Warden};

const INTERVAL: Duration = Duration::from_secs(1);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);

pub async fn maintain(mut negotiator: NegotiatorClient<Link>, warden: Warden, metrics: Metrics) {
    let mut backoff = Backoff::default();
    loop {
        let Err(status) = report(&mut negotiator, &warden, &metrics, &mut backoff).await;
        tracing::warn!(error = status.message(), "no stream to the negotiator");
        backoff.pause().await;
    }
}

async fn report(
    negotiator: &mut NegotiatorClient<Link>,
    warden: &Warden,
    metrics: &Metrics,
    backoff: &mut Backoff,
) -> Result<Infallible, Status> {
    let late = |_| Status::deadline_exceeded("it did not answer in time");
    let ended = || Status::unavailable("it ended the stream");
    let heartbeat = || Heartbeat { load: warden.load() };
    let (beat, beats) = mpsc::channel(1);
    let beats = tokio_stream::once(heartbeat()).chain(ReceiverStream::new(beats));
    let opened = timeout(ANSWER_TIMEOUT, negotiator.report(beats)).await.map_err(late)?;
    let mut answers = opened?.into_inner();
    tracing::info!("reached the negotiator");
    loop {
        let answer = timeout(ANSWER_TIMEOUT, answers.message()).await.map_err(late)??;
        if let Some(policy) = answer.ok_or_else(ended)?.policy {
            warden.set_policy(policy);
        }
        metrics.heartbeats.inc();
        backoff.reset();
        sleep(INTERVAL).await;
        beat.try_send(heartbeat()).map_err(|_| ended())?;
    }
}
