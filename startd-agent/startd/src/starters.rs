//! Serves the starters' connections, each in a task of its own.

use std::{convert::Infallible, sync::Arc, time::Duration};

use bytes::Bytes;
use futures::{SinkExt, StreamExt};
use kondor_protocol::{
    limits::{MAX_CHUNK_BYTES, MAX_FRAME_BYTES},
    v1::{FromSlot, ToSlot, from_slot},
};
use prost::Message;
use socket2::{SockRef, TcpKeepalive};
use tokio::{
    net::{
        TcpListener, TcpStream,
        tcp::{OwnedReadHalf, OwnedWriteHalf},
    },
    sync::{Semaphore, mpsc},
    time::{sleep, timeout},
};
use tokio_util::codec::{FramedRead, LengthDelimitedCodec};
use tracing::Instrument;

use crate::{
    Metrics, Schedds,
    admission::admit,
    closed::Closed,
    schedds::{Inbox, Seat},
};

/// A starter's largest message is a chunk of output. Anyone may connect, so no more is buffered.
const MAX_INBOUND_BYTES: usize = MAX_CHUNK_BYTES + 4096;
const KEEPALIVE: Duration = Duration::from_secs(5);
/// How long data or a keepalive probe may go unacknowledged.
const USER_TIMEOUT: Duration = Duration::from_secs(20);
/// `accept` fails when files run out, and would fail again at once.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

type Frames = FramedRead<OwnedReadHalf, LengthDelimitedCodec>;

#[derive(Clone, Copy)]
pub struct Limits {
    pub connections: usize,
    pub attach_timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { connections: 2048, attach_timeout: Duration::from_secs(5) }
    }
}

pub async fn serve(listener: TcpListener, schedds: Arc<Schedds>, metrics: Metrics, limits: Limits) {
    let places = Arc::new(Semaphore::new(limits.connections));
    let server = Arc::new(Server { schedds, metrics, limits });
    loop {
        let (socket, peer) = match listener.accept().await {
            Ok(accepted) => accepted,
            Err(error) => {
                tracing::warn!(%error, "could not accept a connection");
                sleep(ACCEPT_PAUSE).await;
                continue;
            }
        };
        let span = tracing::warn_span!("starter", %peer);
        let Ok(place) = places.clone().try_acquire_owned() else {
            span.in_scope(|| server.note(&Closed::Full("connections")));
            continue;
        };
        let server = server.clone();
        let task = async move {
            server.metrics.starters.inc();
            let Err(why) = server.converse(socket).await;
            server.metrics.starters.dec();
            server.note(&why);
            drop(place);
        };
        tokio::spawn(task.instrument(span));
    }
}

struct Server {
    schedds: Arc<Schedds>,
    metrics: Metrics,
    limits: Limits,
}

impl Server {
    async fn converse(&self, socket: TcpStream) -> Result<Infallible, Closed> {
        socket.set_nodelay(true)?;
        let options = SockRef::from(&socket);
        options.set_tcp_keepalive(
            &TcpKeepalive::new().with_time(KEEPALIVE).with_interval(KEEPALIVE),
        )?;
        options.set_tcp_user_timeout(Some(USER_TIMEOUT))?;

        let (reader, writer) = socket.into_split();
        let mut frames =
            LengthDelimitedCodec::builder().max_frame_length(MAX_INBOUND_BYTES).new_read(reader);
        let first = timeout(self.limits.attach_timeout, read(&mut frames)).await;
        let attach = first.map_err(|_| Closed::Silent)??;
        let (access_point, claim) = admit(&attach)?;
        tracing::debug!(%access_point, claim = claim.as_str(), "attaching");
        let (seat, Inbox { messages, cut }) = self.schedds.join(access_point, claim)?;

        let why = tokio::select! {
            // A connection that has been cut must say no more.
            biased;
            Ok(why) = cut => why,
            () = seat.stream_ended() => Closed::NoStream,
            Err(why) = self.pass_down(messages, writer) => why,
            Err(why) = self.pass_up(attach, frames, &seat) => why,
        };
        seat.leave().await;
        Err(why)
    }

    async fn pass_up(
        &self,
        attach: FromSlot,
        mut frames: Frames,
        seat: &Seat,
    ) -> Result<Infallible, Closed> {
        let mut said = attach;
        loop {
            seat.say(said).await?;
            self.metrics.to_schedds.inc();
            said = read(&mut frames).await?;
            if matches!(said.message, Some(from_slot::Message::Attach(_))) {
                return Err(Closed::OutOfOrder);
            }
        }
    }

    async fn pass_down(
        &self,
        mut messages: mpsc::Receiver<ToSlot>,
        writer: OwnedWriteHalf,
    ) -> Result<Infallible, Closed> {
        let mut frames =
            LengthDelimitedCodec::builder().max_frame_length(MAX_FRAME_BYTES).new_write(writer);
        loop {
            let message = messages.recv().await.ok_or(Closed::NoStream)?;
            frames.send(Bytes::from(message.encode_to_vec())).await?;
            self.metrics.to_starters.inc();
        }
    }

    fn note(&self, why: &Closed) {
        self.metrics.closed.with_label_values(&[why.reason()]).inc();
        match why {
            // The first is routine, and the second is logged once for the whole stream.
            Closed::HungUp | Closed::NoStream => tracing::debug!(%why, "closed"),
            _ => tracing::warn!(%why, "closed"),
        }
    }
}

async fn read(frames: &mut Frames) -> Result<FromSlot, Closed> {
    Ok(FromSlot::decode(frames.next().await.ok_or(Closed::HungUp)??)?)
}
