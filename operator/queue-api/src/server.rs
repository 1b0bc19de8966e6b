//! Connections, from the handshake to a clean close.

use std::{pin::pin, time::Duration};

use axum::{Extension, Router, serve::Listener};
use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::conn::auto::Builder,
    service::TowerToHyperService,
};
use kondor_daemon::Places;
use tokio::{
    net::{TcpListener, TcpStream},
    task::JoinSet,
    time::{sleep, timeout},
};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use crate::auth::{Gate, Peer};

const MAX_CONNECTIONS: usize = 512;
/// How long a handshake may take, and how long anyone but the API server may stay after it.
const STRANGER_TIME: Duration = Duration::from_secs(5);
/// How long the calls under way get to finish when their connection is closed.
const DRAIN_TIME: Duration = Duration::from_secs(3);
/// The API server sends a header for each of the user's groups, and a constraint is in the path.
const MAX_HEADER_BYTES: u32 = 256 << 10;
const PING_INTERVAL: Duration = Duration::from_secs(30);
/// How much of a request's body is taken before its handler reads it.
const STREAM_WINDOW_BYTES: u32 = 128 << 10;
/// The API server sends every call over one connection. This is more than all the uploads that can
/// be under way may hold up, so that a slow spool delays no other call's body.
const CONNECTION_WINDOW_BYTES: u32 = 64 * STREAM_WINDOW_BYTES;

type BoxError = Box<dyn std::error::Error + Send + Sync>;

#[derive(Clone)]
pub struct Server {
    pub tls: TlsAcceptor,
    pub gate: Gate,
    pub routes: Router,
    pub shutdown: CancellationToken,
}

impl Server {
    pub async fn run(self, mut listener: TcpListener) {
        let (mut connections, places) = (JoinSet::new(), Places::new(MAX_CONNECTIONS));
        loop {
            tokio::select! {
                () = self.shutdown.cancelled() => break,
                Some(_) = connections.join_next() => {}
                (socket, from) = Listener::accept(&mut listener) => {
                    let Some(place) = places.take(from.ip()) else { continue };
                    let connection = self.clone().connection(socket);
                    connections.spawn(async move {
                        if let Some(Err(error)) = place.while_held(connection).await {
                            tracing::debug!(%from, %error, "a connection to the queue API failed");
                        }
                    });
                }
            }
        }
        drop(listener);
        connections.join_all().await;
    }

    async fn connection(self, socket: TcpStream) -> Result<(), BoxError> {
        socket.set_nodelay(true)?;
        let stream = timeout(STRANGER_TIME, self.tls.accept(socket)).await??;
        let peer = Peer(stream.get_ref().1.peer_certificates().unwrap_or_default().into());
        let is_stranger = !self.gate.trusts(&peer);
        let service = TowerToHyperService::new(self.routes.layer(Extension(peer)));

        let mut builder = Builder::new(TokioExecutor::new());
        builder
            .http2()
            .timer(TokioTimer::new())
            .max_header_list_size(MAX_HEADER_BYTES)
            .keep_alive_interval(PING_INTERVAL)
            .initial_stream_window_size(STREAM_WINDOW_BYTES)
            .initial_connection_window_size(CONNECTION_WINDOW_BYTES);
        let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
        tokio::select! {
            ended = connection.as_mut() => return ended,
            () = self.shutdown.cancelled() => {}
            () = sleep(STRANGER_TIME), if is_stranger => {}
        }
        connection.as_mut().graceful_shutdown();
        timeout(DRAIN_TIME, connection).await?
    }
}
