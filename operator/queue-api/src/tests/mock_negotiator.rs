use std::net::SocketAddr;

use futures::stream::Empty;
use kondor_protocol::v1::{
    negotiator_server::{self, NegotiatorServer},
    *,
};
use tonic::{
    Request, Response, Status, Streaming,
    transport::{Server, server::TcpIncoming},
};

type Answer<T> = Result<Response<T>, Status>;

/// Always gives the same answer to `ListMachines`.
pub struct Negotiator(pub Result<Vec<Machine>, Status>);

impl Negotiator {
    pub async fn start(self) -> SocketAddr {
        let (listener, address) = super::listen().await;
        let server = Server::builder().add_service(NegotiatorServer::new(self));
        tokio::spawn(server.serve_with_incoming(TcpIncoming::from(listener)));
        address
    }
}

#[tonic::async_trait]
impl negotiator_server::Negotiator for Negotiator {
    type NegotiateStream = Empty<Result<Grants, Status>>;
    type ReportStream = Empty<Result<HeartbeatReply, Status>>;
    type WatchPoolStream = Empty<Result<PoolSummary, Status>>;

    async fn list_machines(&self, _: Request<ListMachinesRequest>) -> Answer<MachineList> {
        Ok(Response::new(MachineList { machines: self.0.clone()? }))
    }

    async fn negotiate(&self, _: Request<Streaming<Needs>>) -> Answer<Self::NegotiateStream> {
        panic!("the queue API is no schedd")
    }

    async fn report(&self, _: Request<Streaming<Heartbeat>>) -> Answer<Self::ReportStream> {
        panic!("the queue API is no startd")
    }

    async fn watch_pool(&self, _: Request<WatchPoolRequest>) -> Answer<Self::WatchPoolStream> {
        panic!("the queue API does not watch")
    }
}
