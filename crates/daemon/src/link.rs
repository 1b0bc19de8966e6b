//! gRPC between daemons. Every call carries the installation's token, and both ends notice a dead
//! peer within seconds.

use std::{net::Ipv4Addr, str::FromStr, time::Duration};

use kondor_protocol::{
    address::{self, PEER_PORT},
    limits::MAX_MESSAGE_BYTES,
    v1::{
        negotiator_client::NegotiatorClient, queue_client::QueueClient, relay_client::RelayClient,
        spool_client::SpoolClient, transfers_client::TransfersClient,
    },
};
use subtle::ConstantTimeEq;
use tonic::{
    Request, Status,
    metadata::{AsciiMetadataValue, errors::InvalidMetadataValue},
    service::{Interceptor, InterceptorLayer, Routes, interceptor::InterceptedService},
    transport::{Channel, Endpoint, Error, Server},
};

const TOKEN_HEADER: &str = "kondor-token";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const PING_INTERVAL: Duration = Duration::from_secs(3);
const PING_TIMEOUT: Duration = Duration::from_secs(7);
/// The most that one call can make its receiver buffer, so that a hundred transfers at once are cheap.
const STREAM_WINDOW: u32 = 128 << 10;
/// More than all streams' windows together, so that one which is not read holds up no other.
const TRANSFERS_WINDOW: u32 = 1 << 30;

pub type Link = InterceptedService<Channel, Token>;

#[derive(Clone, Debug)]
pub struct Token(AsciiMetadataValue);

impl FromStr for Token {
    type Err = InvalidMetadataValue;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut value: AsciiMetadataValue = text.parse()?;
        value.set_sensitive(true);
        Ok(Self(value))
    }
}

impl Interceptor for Token {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        request.metadata_mut().insert(TOKEN_HEADER, self.0.clone());
        Ok(request)
    }
}

/// The clients connect on first use, and again after a failure.
impl Token {
    pub fn queue(&self, access_point: &str) -> Result<QueueClient<Link>, Error> {
        let link = self.dial(&address::schedd(access_point))?;
        Ok(QueueClient::new(link).max_decoding_message_size(MAX_MESSAGE_BYTES))
    }

    pub fn spool(&self, access_point: &str) -> Result<SpoolClient<Link>, Error> {
        let link = self.dial(&address::schedd(access_point))?;
        Ok(SpoolClient::new(link).max_decoding_message_size(MAX_MESSAGE_BYTES))
    }

    pub fn relay(&self, access_point: &str) -> Result<RelayClient<Link>, Error> {
        Ok(RelayClient::new(self.dial(&address::schedd(access_point))?))
    }

    pub fn transfers(&self, access_point: &str) -> Result<TransfersClient<Link>, Error> {
        let channel = endpoint(&address::schedd(access_point))?
            .initial_stream_window_size(STREAM_WINDOW)
            .initial_connection_window_size(TRANSFERS_WINDOW)
            .connect_lazy();
        Ok(TransfersClient::new(InterceptedService::new(channel, self.clone())))
    }

    pub fn negotiator(&self, pool: &str) -> Result<NegotiatorClient<Link>, Error> {
        let link = self.dial(&address::negotiator(pool))?;
        Ok(NegotiatorClient::new(link).max_decoding_message_size(MAX_MESSAGE_BYTES))
    }

    fn dial(&self, service: &str) -> Result<Link, Error> {
        Ok(InterceptedService::new(endpoint(service)?.connect_lazy(), self.clone()))
    }

    fn admit(&self, request: Request<()>) -> Result<Request<()>, Status> {
        match request.metadata().get(TOKEN_HEADER) {
            Some(shown) if shown.as_bytes().ct_eq(self.0.as_bytes()).into() => Ok(request),
            _ => Err(Status::unauthenticated("the caller lacks this installation's token")),
        }
    }
}

fn endpoint(service: &str) -> Result<Endpoint, Error> {
    Ok(Endpoint::from_shared(format!("http://{service}:{PEER_PORT}"))?
        .connect_timeout(CONNECT_TIMEOUT)
        .http2_keep_alive_interval(PING_INTERVAL)
        .keep_alive_timeout(PING_TIMEOUT)
        .keep_alive_while_idle(true))
}

/// Serves callers that show the token, until it is dropped. Their streams never end by themselves,
/// so there is nothing to wait for at shutdown.
pub async fn serve(routes: Routes, token: Token) -> Result<(), Error> {
    Server::builder()
        .http2_keepalive_interval(Some(PING_INTERVAL))
        .http2_keepalive_timeout(Some(PING_TIMEOUT))
        .initial_stream_window_size(STREAM_WINDOW)
        .layer(InterceptorLayer::new(move |request| token.admit(request)))
        .add_routes(routes)
        .serve((Ipv4Addr::UNSPECIFIED, PEER_PORT).into())
        .await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_token_is_admitted() {
        let server: Token = "right".parse().unwrap();
        let call = |shown: &str| shown.parse::<Token>().unwrap().call(Request::new(())).unwrap();
        assert!(server.admit(call("right")).is_ok());
        assert!(server.admit(call("righ")).is_err());
        assert!(server.admit(Request::new(())).is_err());
    }
}
