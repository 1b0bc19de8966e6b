//! Issues and checks the certificates of Kondor's daemons.

mod authority;
mod trust;

use std::sync::Arc;

use kondor_protocol::{Identity, v1::Credential};
use rustls::{
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivatePkcs8KeyDer},
    sign::CertifiedKey,
};
use webpki::EndEntityCert;

pub use authority::{Authorities, Terms};
pub use trust::{Clients, Trust};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("can't make a certificate: {0}")]
    Issue(#[from] rcgen::Error),
    #[error("there is no certificate authority")]
    NoAuthority,
    #[error("the certificate authorities are not PEM: {0}")]
    Pem(#[from] rustls::pki_types::pem::Error),
    #[error("a certificate or its key can't be used: {0}")]
    Tls(#[from] rustls::Error),
}

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but it is what kube uses")]
pub fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

pub fn certified_key(credential: &Credential) -> Result<Arc<CertifiedKey>, Error> {
    let key = PrivatePkcs8KeyDer::from(credential.key.clone());
    let chain = vec![credential.certificate.clone().into()];
    Ok(CertifiedKey::from_der(chain, key.into(), &provider())?.into())
}

/// Whom a certificate names. That counts only once a handshake has checked it.
pub fn identity_in(certificate: &CertificateDer) -> Option<Identity> {
    EndEntityCert::try_from(certificate).ok()?.valid_uri_names().find_map(Identity::from_uri)
}
