//! The fake startd's certificate.

use std::{
    net::TcpStream,
    sync::Arc,
    time::{Duration, SystemTime},
};

use kondor_certificates::{Authorities, Clients, Terms, certified_key};
use kondor_protocol::Identity;
use rustls::{ServerConfig, ServerConnection, StreamOwned, sign::SingleCertAndKey};

const DAY: Duration = Duration::from_hours(24);

pub type Link = StreamOwned<ServerConnection, TcpStream>;

pub struct Certified {
    pub name: String,
    authorities: Authorities,
    config: Arc<ServerConfig>,
}

impl Certified {
    /// By an authority of its own.
    pub fn for_node(node: &str) -> Self {
        Self::by(Authorities::new(SystemTime::now(), DAY).unwrap(), node)
    }

    /// By the same authority.
    pub fn sibling(&self, node: &str) -> Self {
        Self::by(self.authorities.clone(), node)
    }

    fn by(authorities: Authorities, node: &str) -> Self {
        let identity = Identity::Startd { pool: "default".into(), node: node.into() };
        let terms = Terms { identity: &identity, other_name: None, lifetime: DAY };
        let key = certified_key(&authorities.issue(terms, SystemTime::now()).unwrap()).unwrap();
        let own = Arc::new(SingleCertAndKey::from(key));
        let config = authorities.trust().unwrap().server(own, Clients::Anonymous).unwrap();
        Self { name: identity.server_name(), authorities, config }
    }

    pub fn pem(&self) -> String {
        self.authorities.trust().unwrap().pem().into()
    }

    pub fn serve(&self, socket: TcpStream) -> Link {
        StreamOwned::new(ServerConnection::new(self.config.clone()).unwrap(), socket)
    }
}
