//! Who a daemon is, as its certificate says.

use ring::digest::{SHA256, digest};

use crate::{AccessPointName, NodeName, address};

const SCHEME: &str = "kondor://";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Identity {
    Operator,
    Negotiator { pool: String },
    Schedd { access_point: AccessPointName, pool: String },
    Startd { pool: String, node: NodeName },
}

impl Identity {
    /// The service account token with which a daemon enrols is good for nothing but this.
    pub const AUDIENCE: &str = "kondor.dev";

    /// How a certificate names it.
    pub fn uri(&self) -> String {
        match self {
            Self::Operator => format!("{SCHEME}operator"),
            Self::Negotiator { pool } => format!("{SCHEME}negotiator/{pool}"),
            Self::Schedd { access_point, pool } => format!("{SCHEME}schedd/{pool}/{access_point}"),
            Self::Startd { pool, node } => format!("{SCHEME}startd/{pool}/{node}"),
        }
    }

    pub fn from_uri(uri: &str) -> Option<Self> {
        match *uri.strip_prefix(SCHEME)?.split('/').collect::<Vec<_>>() {
            ["operator"] => Some(Self::Operator),
            ["negotiator", pool] => Some(Self::Negotiator { pool: pool.into() }),
            ["schedd", pool, name] => {
                Some(Self::Schedd { access_point: name.into(), pool: pool.into() })
            }
            ["startd", pool, node] => Some(Self::Startd { pool: pool.into(), node: node.into() }),
            _ => None,
        }
    }

    /// The DNS name in its certificate, which whoever dials it checks.
    pub fn server_name(&self) -> String {
        match self {
            Self::Operator => address::OPERATOR.into(),
            Self::Negotiator { pool } => address::negotiator(pool),
            Self::Schedd { access_point, .. } => address::schedd(access_point.as_str()),
            // A node's name alone may be as long as a DNS name can be.
            Self::Startd { .. } => {
                let hash = digest(&SHA256, self.uri().as_bytes());
                format!("kondor-startd-{}", hex::encode(&hash.as_ref()[..20]))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn startd(node: &str) -> Identity {
        Identity::Startd { pool: "lab".into(), node: node.into() }
    }

    #[test]
    fn an_identity_is_read_back_from_its_uri() {
        let schedd = Identity::Schedd { access_point: "desk".into(), pool: "lab".into() };
        let negotiator = Identity::Negotiator { pool: "lab".into() };
        for identity in [Identity::Operator, negotiator, schedd, startd("a.example")] {
            assert_eq!(Identity::from_uri(&identity.uri()), Some(identity));
        }
        assert_eq!(Identity::from_uri("kondor://startd/lab/a/b"), None);
    }

    #[test]
    fn each_node_has_a_server_name_of_its_own() {
        assert_ne!(startd("a").server_name(), startd("b").server_name());
        assert!(startd(&"a".repeat(253)).server_name().len() <= 63);
    }
}
