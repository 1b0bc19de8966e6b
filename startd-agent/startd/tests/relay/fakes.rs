use std::{
    net::SocketAddr,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::{SinkExt, StreamExt};
use kondor_daemon::link::Link;
use kondor_protocol::{
    AccessPointName,
    v1::{
        Attach, FromNode, FromSlot, Grants, Heartbeat, HeartbeatReply, ListMachinesRequest,
        MachineList, Needs, PoolSummary, ToNode, ToSlot, WatchPoolRequest,
        from_node::Event,
        from_slot::Message as Said,
        negotiator_server::{Negotiator, NegotiatorServer},
        relay_client::RelayClient,
        relay_server::{Relay, RelayServer},
        to_slot::Message as Order,
    },
};
use kondor_startd::{
    Metrics, Schedds,
    starters::{self, Limits},
};
use prost::Message;
use tokio::{
    io::AsyncWriteExt,
    net::{TcpListener, TcpSocket, TcpStream},
    sync::mpsc,
};
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::codec::{Framed, LengthDelimitedCodec};
use tonic::{
    Request, Response, Status, Streaming,
    service::Routes,
    transport::{Endpoint, Server, server::TcpIncoming},
};

const LOOPBACK: &str = "127.0.0.1:0";

async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(60), future).await.expect("waited in vain")
}

pub fn metrics() -> Metrics {
    Metrics::register(&prometheus::Registry::new()).unwrap()
}

pub fn link(address: SocketAddr) -> Link {
    let channel = Endpoint::from_shared(format!("http://{address}")).unwrap().connect_lazy();
    Link::new(channel, "token".parse().unwrap())
}

pub fn attach(access_point: &str, claim: &str) -> Said {
    Said::Attach(Attach {
        access_point: access_point.into(),
        claim: claim.into(),
        ..Attach::default()
    })
}

pub fn slot(said: Said) -> Event {
    Event::Slot(FromSlot { message: Some(said) })
}

/// A startd. One fake schedd serves every access point but `dead` and `frozen`.
pub struct Node {
    address: SocketAddr,
    schedd: Peer<FromNode, ToNode>,
    dialled: Arc<Mutex<Vec<String>>>,
}

impl Node {
    pub async fn start(limits: Limits) -> Self {
        let schedd = Peer::serve(|calls| Routes::new(RelayServer::new(calls))).await;
        let dead = TcpSocket::new_v4().unwrap();
        dead.bind(LOOPBACK.parse().unwrap()).unwrap();
        let frozen = TcpListener::bind(LOOPBACK).await.unwrap();
        let dialled = Arc::<Mutex<Vec<_>>>::default();
        let (log, alive) = (dialled.clone(), schedd.address);
        let dial = move |name: &AccessPointName| {
            log.lock().unwrap().push(name.to_string());
            Ok(RelayClient::new(link(match name.as_str() {
                "dead" => dead.local_addr().unwrap(),
                "frozen" => frozen.local_addr().unwrap(),
                _ => alive,
            })))
        };
        let listener = TcpListener::bind(LOOPBACK).await.unwrap();
        let address = listener.local_addr().unwrap();
        let schedds = Schedds::new("node1".into(), metrics(), dial);
        tokio::spawn(starters::serve(listener, schedds, metrics(), limits));
        Self { address, schedd, dialled }
    }

    pub fn dialled(&self) -> Vec<String> {
        self.dialled.lock().unwrap().clone()
    }

    pub async fn connect(&self) -> Starter {
        let socket = TcpStream::connect(self.address).await.unwrap();
        Starter(Framed::new(socket, LengthDelimitedCodec::new()))
    }

    /// Attaches the claim `pod`, which must open a stream.
    pub async fn attach_first(&mut self, access_point: &str) -> (Starter, RelayCall, u64) {
        let mut starter = self.connect().await;
        starter.say(attach(access_point, "pod")).await;
        let mut stream = self.schedd.accept().await;
        assert_eq!(stream.event().await.1, Event::Hello("node1".into()));
        let id = stream.attached(access_point, "pod").await;
        (starter, stream, id)
    }

    pub async fn attach_next(
        &self,
        stream: &mut RelayCall,
        access_point: &str,
        claim: &str,
    ) -> (Starter, u64) {
        let mut starter = self.connect().await;
        starter.say(attach(access_point, claim)).await;
        (starter, stream.attached(access_point, claim).await)
    }
}

pub struct Starter(Framed<TcpStream, LengthDelimitedCodec>);

impl Starter {
    pub async fn say(&mut self, said: Said) {
        let body = FromSlot { message: Some(said) }.encode_to_vec();
        self.0.send(bytes::Bytes::from(body)).await.unwrap();
    }

    pub async fn write(&mut self, bytes: &[u8]) {
        self.0.get_mut().write_all(bytes).await.unwrap();
    }

    /// Nothing once the startd has closed the connection.
    pub async fn next(&mut self) -> Option<Order> {
        let frame = soon(self.0.next()).await?.ok()?;
        Some(ToSlot::decode(frame).unwrap().message.unwrap())
    }
}

/// A gRPC server whose streams the test works by hand.
pub struct Peer<In, Out> {
    pub address: SocketAddr,
    calls: mpsc::Receiver<Call<In, Out>>,
}

impl<In, Out> Peer<In, Out> {
    async fn serve(routes: impl FnOnce(Calls<In, Out>) -> Routes) -> Self {
        let listener = TcpListener::bind(LOOPBACK).await.unwrap();
        let address = listener.local_addr().unwrap();
        let (sender, calls) = mpsc::channel(8);
        let server = Server::builder().add_routes(routes(Calls(sender)));
        tokio::spawn(server.serve_with_incoming(TcpIncoming::from(listener)));
        Self { address, calls }
    }

    pub async fn accept(&mut self) -> Call<In, Out> {
        soon(self.calls.recv()).await.unwrap()
    }
}

impl Peer<Heartbeat, HeartbeatReply> {
    pub async fn negotiator() -> Self {
        Self::serve(|calls| Routes::new(NegotiatorServer::new(calls))).await
    }
}

/// One stream, which ends when this is dropped.
pub struct Call<In, Out> {
    requests: Streaming<In>,
    replies: mpsc::Sender<Result<Out, Status>>,
}

impl<In, Out> Call<In, Out> {
    pub async fn next(&mut self) -> In {
        soon(self.requests.message()).await.unwrap().unwrap()
    }

    pub async fn send(&self, reply: Out) {
        soon(self.replies.send(Ok(reply))).await.unwrap();
    }
}

type RelayCall = Call<FromNode, ToNode>;

impl RelayCall {
    pub async fn event(&mut self) -> (u64, Event) {
        let FromNode { connection, event } = self.next().await;
        (connection, event.unwrap())
    }

    pub async fn tell(&self, connection: u64, order: Option<Order>) {
        self.send(ToNode { connection, slot: order.map(|it| ToSlot { message: Some(it) }) }).await;
    }

    async fn attached(&mut self, access_point: &str, claim: &str) -> u64 {
        let (id, event) = self.event().await;
        assert_eq!(event, slot(attach(access_point, claim)));
        id
    }
}

type Replies<T> = ReceiverStream<Result<T, Status>>;
type Answer<T> = Result<Response<T>, Status>;

struct Calls<In, Out>(mpsc::Sender<Call<In, Out>>);

impl<In, Out> Calls<In, Out> {
    fn take(&self, request: Request<Streaming<In>>) -> Response<Replies<Out>> {
        let (replies, receiver) = mpsc::channel(1);
        self.0.try_send(Call { requests: request.into_inner(), replies }).unwrap();
        Response::new(ReceiverStream::new(receiver))
    }
}

#[tonic::async_trait]
impl Relay for Calls<FromNode, ToNode> {
    type OpenStream = Replies<ToNode>;

    async fn open(&self, request: Request<Streaming<FromNode>>) -> Answer<Self::OpenStream> {
        Ok(self.take(request))
    }
}

#[tonic::async_trait]
impl Negotiator for Calls<Heartbeat, HeartbeatReply> {
    type NegotiateStream = Replies<Grants>;
    type ReportStream = Replies<HeartbeatReply>;
    type WatchPoolStream = Replies<PoolSummary>;

    async fn report(&self, request: Request<Streaming<Heartbeat>>) -> Answer<Self::ReportStream> {
        Ok(self.take(request))
    }

    async fn negotiate(&self, _: Request<Streaming<Needs>>) -> Answer<Self::NegotiateStream> {
        panic!("a startd does not negotiate")
    }

    async fn list_machines(&self, _: Request<ListMachinesRequest>) -> Answer<MachineList> {
        panic!("a startd does not ask about other nodes")
    }

    async fn watch_pool(&self, _: Request<WatchPoolRequest>) -> Answer<Self::WatchPoolStream> {
        panic!("a startd does not ask about the pool")
    }
}
