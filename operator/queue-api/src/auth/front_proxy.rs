//! The API server names the user in headers. They count only if its client certificate comes with them.

use std::{collections::BTreeMap, sync::Arc};

use http::{HeaderMap, HeaderValue};
use kondor_certificates::provider;
use percent_encoding::percent_decode_str;
use rustls::{
    RootCertStore,
    pki_types::{CertificateDer, UnixTime, pem::PemObject},
    server::{WebPkiClientVerifier, danger::ClientCertVerifier},
};

const CA_KEY: &str = "requestheader-client-ca-file";

/// The certificates that a client has shown, its own first. It holds that one's key.
#[derive(Clone)]
pub struct Peer(pub Arc<[CertificateDer<'static>]>);

#[derive(Clone, Debug)]
pub struct User {
    pub name: String,
    pub uid: Option<String>,
    pub groups: Vec<String>,
    pub extra: BTreeMap<String, Vec<String>>,
}

/// What is wrong with the ConfigMap that describes the front proxy.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Unusable {
    #[error("has not been read yet")]
    Unread,
    #[error("does not exist")]
    Absent,
    #[error("has no usable certificate in {CA_KEY}")]
    NoAuthority,
    #[error("has no JSON list of strings in {0}")]
    NotAList(&'static str),
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("there is no client certificate")]
    NoCertificate,
    #[error("the client certificate is not the front proxy's ({0})")]
    Untrusted(#[from] rustls::Error),
    #[error("the client certificate's common name is not an allowed one")]
    NameNotAllowed,
    #[error("no header names the user")]
    NoUser,
    #[error("a header that describes the user is not UTF-8")]
    NotText,
}

pub struct FrontProxy {
    verifier: Arc<dyn ClientCertVerifier>,
    /// Empty allows any name that the authority has signed.
    allowed_names: Vec<String>,
    user_headers: Vec<String>,
    uid_headers: Vec<String>,
    group_headers: Vec<String>,
    extra_prefixes: Vec<String>,
}

impl FrontProxy {
    pub fn parse(data: &BTreeMap<String, String>) -> Result<Self, Unusable> {
        let list = |key: &'static str| -> Result<Vec<String>, Unusable> {
            let json = data.get(key).filter(|json| !json.is_empty()).map_or("null", String::as_str);
            let list: Option<_> =
                serde_json::from_str(json).map_err(|_| Unusable::NotAList(key))?;
            Ok(list.unwrap_or_default())
        };
        let pem = data.get(CA_KEY).ok_or(Unusable::NoAuthority)?;
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(pem.as_bytes()).flatten());
        let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider())
            .build()
            .map_err(|_| Unusable::NoAuthority)?;
        Ok(Self {
            verifier,
            allowed_names: list("requestheader-allowed-names")?,
            user_headers: list("requestheader-username-headers")?,
            uid_headers: list("requestheader-uid-headers")?,
            group_headers: list("requestheader-group-headers")?,
            extra_prefixes: list("requestheader-extra-headers-prefix")?,
        })
    }

    pub fn verify(&self, peer: &Peer, now: UnixTime) -> Result<(), Refusal> {
        let (own, intermediates) = peer.0.split_first().ok_or(Refusal::NoCertificate)?;
        self.verifier.verify_client_cert(own, intermediates, now)?;
        let allowed = self.allowed_names.is_empty()
            || common_name(own).is_some_and(|name| self.allowed_names.contains(&name));
        if allowed { Ok(()) } else { Err(Refusal::NameNotAllowed) }
    }

    pub fn authenticate(
        &self,
        peer: &Peer,
        headers: &HeaderMap,
        now: UnixTime,
    ) -> Result<User, Refusal> {
        self.verify(peer, now)?;
        Ok(User {
            name: values(headers, &self.user_headers)?.into_iter().next().ok_or(Refusal::NoUser)?,
            uid: values(headers, &self.uid_headers)?.into_iter().next(),
            groups: values(headers, &self.group_headers)?,
            extra: self.extra(headers)?,
        })
    }

    fn extra(&self, headers: &HeaderMap) -> Result<BTreeMap<String, Vec<String>>, Refusal> {
        let mut extra = BTreeMap::<_, Vec<_>>::new();
        for prefix in self.extra_prefixes.iter().map(|prefix| prefix.to_ascii_lowercase()) {
            for (name, value) in headers {
                if let Some(key) = name.as_str().strip_prefix(&prefix) {
                    let key = percent_decode_str(key).decode_utf8_lossy().into_owned();
                    extra.entry(key).or_default().push(text(value)?);
                }
            }
        }
        Ok(extra)
    }
}

/// Of several, Kubernetes takes the last.
fn common_name(certificate: &CertificateDer<'_>) -> Option<String> {
    let (_, certificate) = x509_parser::parse_x509_certificate(certificate).ok()?;
    Some(certificate.subject().iter_common_name().last()?.as_str().ok()?.into())
}

fn values(headers: &HeaderMap, names: &[String]) -> Result<Vec<String>, Refusal> {
    let values = names.iter().flat_map(|name| headers.get_all(name));
    values.filter(|value| !value.is_empty()).map(text).collect()
}

/// A user's name need not be ASCII, which `HeaderValue::to_str` demands.
fn text(value: &HeaderValue) -> Result<String, Refusal> {
    String::from_utf8(value.as_bytes().into()).map_err(|_| Refusal::NotText)
}
