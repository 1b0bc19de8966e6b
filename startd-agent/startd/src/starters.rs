//! Serves the starters' connections, each in a task of its own.

use std::{convert::Infallible, net::IpAddr, pin::pin, sync::Arc, time::Duration};

use bytes::Bytes;
use futures::SinkExt;
use kondor_certificates::Clients;
use kondor_daemon::{Places, link::Links};
use kondor_protocol::v1::{FromSlot, Ruling, SlotStatus, ToSlot, from_slot, to_slot};
use prost::Message;
use socket2::{SockRef, TcpKeepalive};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::mpsc,
    time::{sleep, timeout},
};
use tokio_rustls::TlsAcceptor;
use tracing::Instrument;

use crate::{
    Files, Metrics, Schedds, Warden,
    admission::admit,
    closed::Closed,
    frames::{self, Frames, Writer, read},
    schedds::{Inbox, Seat},
    warden::Watch,
};

const KEEPALIVE: Duration = Duration::from_secs(5);
/// How long data or a keepalive probe may go unacknowledged.
const USER_TIMEOUT: Duration = Duration::from_secs(20);
/// `accept` fails when files run out, and would fail again at once.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// A report that is read this late still counts before its second's load is given.
const HARMLESS_WAIT: Duration = Duration::from_millis(500);

/// Any pod can attach, so no more is read until the schedd has answered.
const MESSAGES_ON_CREDIT: u64 = 8;

#[derive(Clone, Copy)]
pub struct Limits {
    /// A slot that moves files has two.
    pub connections: usize,
    pub attach_timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { connections: 2048, attach_timeout: Duration::from_secs(5) }
    }
}

pub async fn serve(
    listener: TcpListener,
    links: Links,
    schedds: Arc<Schedds>,
    files: Files,
    warden: Warden,
    metrics: Metrics,
    limits: Limits,
) -> Result<Infallible, kondor_certificates::Error> {
    let places = Places::new(limits.connections);
    let (tls, authorities) = (links.acceptor(Clients::Anonymous)?, links.trust().pem().into());
    let server = Arc::new(Server { tls, authorities, schedds, files, warden, metrics, limits });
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
        let Some(place) = places.take(peer.ip()) else {
            span.in_scope(|| server.note(&Closed::Full("connections")));
            continue;
        };
        let server = server.clone();
        let task = async move {
            server.metrics.starters.inc();
            let ended = place.while_held(server.converse(socket, peer.ip())).await;
            let Err(why) = ended.unwrap_or(Err(Closed::Full("connections")));
            server.metrics.starters.dec();
            server.note(&why);
            drop(place);
        };
        tokio::spawn(task.instrument(span));
    }
}

struct Server {
    tls: TlsAcceptor,
    authorities: String,
    schedds: Arc<Schedds>,
    files: Files,
    warden: Warden,
    metrics: Metrics,
    limits: Limits,
}

impl Server {
    async fn converse(&self, socket: TcpStream, peer: IpAddr) -> Result<Infallible, Closed> {
        socket.set_nodelay(true)?;
        let options = SockRef::from(&socket);
        options.set_tcp_keepalive(
            &TcpKeepalive::new().with_time(KEEPALIVE).with_interval(KEEPALIVE),
        )?;
        options.set_tcp_user_timeout(Some(USER_TIMEOUT))?;

        let opening = timeout(self.limits.attach_timeout, async {
            let (reader, writer) = tokio::io::split(self.tls.accept(socket).await?);
            let mut frames = frames::inbound(reader);
            Ok::<(FromSlot, _, _), Closed>((read(&mut frames).await?, frames, writer))
        });
        let (first, frames, writer) = opening.await.map_err(|_| Closed::Silent)??;
        let (access_point, claimant) = admit(&first)?;
        let Some(from_slot::Message::Attach(attach)) = &first.message else {
            return self.files.serve(access_point, claimant, frames, writer).await;
        };
        tracing::debug!(%access_point, claim = claimant.claim.as_str(), "attaching");
        let watch = self.warden.watch(claimant.claim.clone());
        let (rule, rulings) = mpsc::channel(1);
        let (seat, Inbox { messages, cut }) =
            self.schedds.join(access_point, claimant, attach.holding, peer)?;

        Err(tokio::select! {
            // A connection that has been cut must say no more.
            biased;
            Ok(why) = cut => why,
            () = seat.stream_ended() => Closed::NoStream,
            Err(why) = self.pass_down(messages, rulings, writer) => why,
            Err(why) = self.pass_up(first, frames, &seat, watch, rule) => why,
        })
    }

    async fn pass_up(
        &self,
        attach: FromSlot,
        mut frames: Frames,
        seat: &Seat,
        mut watch: Watch<'_>,
        rule: mpsc::Sender<Ruling>,
    ) -> Result<Infallible, Closed> {
        let (mut said, mut heard) = (attach, 0_u64);
        loop {
            heard += 1;
            if heard == MESSAGES_ON_CREDIT + 1 {
                self.wait_for(seat.believed()).await?;
            }
            let (status, rest) = split(said);
            if let Some(ruling) = status.and_then(|status| watch.look(status)) {
                // If the starter has yet to read the last, its next status gets another.
                let _ = rule.try_send(ruling);
            }
            if let Some(rest) = rest {
                self.wait_for(seat.say(rest)).await?;
                self.metrics.to_schedds.inc();
            }
            said = read(&mut frames).await?;
            if let Some(from_slot::Message::Attach(_) | from_slot::Message::OpenFiles(_)) =
                said.message
            {
                return Err(Closed::OutOfOrder);
            }
        }
    }

    /// The starter's reports go unread meanwhile.
    async fn wait_for<T>(&self, schedd: impl Future<Output = T>) -> T {
        let mut schedd = pin!(schedd);
        if let Ok(outcome) = timeout(HARMLESS_WAIT, &mut schedd).await {
            return outcome;
        }
        let _hold_up = self.warden.hold_up();
        schedd.await
    }

    async fn pass_down(
        &self,
        mut messages: mpsc::Receiver<ToSlot>,
        mut rulings: mpsc::Receiver<Ruling>,
        writer: Writer,
    ) -> Result<Infallible, Closed> {
        let mut frames = frames::outbound(writer);
        let mut message =
            ToSlot { message: Some(to_slot::Message::Authorities(self.authorities.clone())) };
        loop {
            frames.send(Bytes::from(message.encode_to_vec())).await?;
            message = tokio::select! {
                biased;
                relayed = messages.recv() => {
                    relayed.inspect(|_| self.metrics.to_starters.inc()).ok_or(Closed::NoStream)?
                }
                Some(ruling) = rulings.recv() => {
                    ToSlot { message: Some(to_slot::Message::Ruling(ruling)) }
                }
            };
        }
    }

    fn note(&self, why: &Closed) {
        self.metrics.closed.with_label_values(&[why.reason()]).inc();
        match why {
            // The first is routine, and the others are logged once for the whole stream or the slot.
            Closed::HungUp | Closed::NoStream | Closed::NotAttached => {
                tracing::debug!(%why, "closed")
            }
            _ => tracing::warn!(%why, "closed"),
        }
    }
}

/// The startd's part of a message, and the schedd's.
fn split(mut said: FromSlot) -> (Option<SlotStatus>, Option<FromSlot>) {
    match said.message {
        Some(from_slot::Message::Status(status)) => (Some(status), None),
        Some(from_slot::Message::Attach(ref mut attach)) => (attach.status.take(), Some(said)),
        _ => (None, Some(said)),
    }
}
