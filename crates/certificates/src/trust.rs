//! The authorities that a program believes, and the TLS settings that follow from them.

use std::{str::FromStr, sync::Arc};

use rustls::{
    ClientConfig, RootCertStore, ServerConfig,
    client::Resumption,
    pki_types::{CertificateDer, pem::PemObject},
    server::{ResolvesServerCert, WebPkiClientVerifier, danger::ClientCertVerifier},
    sign::{CertifiedKey, SingleCertAndKey},
    version::TLS13,
};

use crate::{Error, provider};

#[derive(Clone, Debug)]
pub struct Trust {
    pem: Arc<str>,
    roots: Arc<RootCertStore>,
}

/// Who may complete a handshake with a server.
#[derive(Clone, Copy)]
pub enum Clients {
    /// Those with a certificate of one of the authorities.
    Known,
    /// None is asked for a certificate.
    Anonymous,
}

impl FromStr for Trust {
    type Err = Error;

    fn from_str(pem: &str) -> Result<Self, Error> {
        let mut roots = RootCertStore::empty();
        for certificate in CertificateDer::pem_slice_iter(pem.as_bytes()) {
            roots.add(certificate?)?;
        }
        if roots.is_empty() {
            return Err(Error::NoAuthority);
        }
        Ok(Self { pem: pem.into(), roots: roots.into() })
    }
}

/// No session is resumed, as that would pass over the check of a certificate that has expired since.
impl Trust {
    pub fn pem(&self) -> &str {
        &self.pem
    }

    pub fn client(&self, own: Option<Arc<CertifiedKey>>) -> Result<Arc<ClientConfig>, Error> {
        let builder = ClientConfig::builder_with_provider(provider())
            .with_protocol_versions(&[&TLS13])?
            .with_root_certificates(self.roots.clone());
        let mut config = match own {
            Some(own) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(own))),
            None => builder.with_no_client_auth(),
        };
        config.resumption = Resumption::disabled();
        Ok(config.into())
    }

    pub fn server(
        &self,
        own: Arc<dyn ResolvesServerCert>,
        clients: Clients,
    ) -> Result<Arc<ServerConfig>, Error> {
        let mut config = ServerConfig::builder_with_provider(provider())
            .with_protocol_versions(&[&TLS13])?
            .with_client_cert_verifier(self.verifier(clients)?)
            .with_cert_resolver(own);
        config.send_tls13_tickets = 0;
        Ok(config.into())
    }

    pub(crate) fn verifier(&self, clients: Clients) -> Result<Arc<dyn ClientCertVerifier>, Error> {
        match clients {
            Clients::Anonymous => Ok(WebPkiClientVerifier::no_client_auth()),
            Clients::Known => {
                let builder =
                    WebPkiClientVerifier::builder_with_provider(self.roots.clone(), provider());
                builder.build().map_err(|_| Error::NoAuthority)
            }
        }
    }
}
