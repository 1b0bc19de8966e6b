//! The HTTP client, and the words for what goes wrong with it.

use std::{env, error::Error as StdError, io, iter, sync::Arc, time::Duration};

use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Each may name a PEM file of further authorities.
const TRUST_VARIABLES: [&str; 2] = ["SSL_CERT_FILE", "AWS_CA_BUNDLE"];
const MAX_LINE_CHARS: usize = 700;

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("the file that {0} names cannot be read: {1}")]
    Authorities(&'static str, rustls::pki_types::pem::Error),
    #[error("TLS cannot be set up: {0}")]
    Tls(#[from] rustls::Error),
    #[error("the HTTP client cannot be set up: {}", cause(.0))]
    Client(#[from] reqwest::Error),
}

/// A static glibc would load the modules that the image's `nsswitch.conf` names, which were built
/// for another libc, and crash. These two sources are part of the program.
#[expect(unsafe_code, reason = "glibc has no other way to overrule nsswitch.conf")]
pub fn use_built_in_resolvers() {
    #[cfg(target_env = "gnu")]
    {
        use std::ffi::{c_char, c_int};

        unsafe extern "C" {
            fn __nss_configure_lookup(database: *const c_char, sources: *const c_char) -> c_int;
        }
        // SAFETY: This is its signature in nss.h, and both strings end with a NUL and live for ever.
        unsafe { __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr()) };
    }
}

/// `patience` is how long a request may take until its answer begins, and the answer may stall.
#[expect(deprecated, reason = "ring has no post-quantum key exchange, but every part uses it")]
pub fn client(patience: Duration) -> Result<reqwest::Client, SetupError> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter().cloned());
    for variable in TRUST_VARIABLES {
        if let Some(file) = env::var_os(variable).filter(|file| !file.is_empty()) {
            let further: Vec<_> = CertificateDer::pem_file_iter(file)
                .and_then(Iterator::collect)
                .map_err(|error| SetupError::Authorities(variable, error))?;
            roots.add_parsable_certificates(further);
        }
    }
    let tls =
        ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()))
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
    Ok(reqwest::Client::builder()
        .tls_backend_preconfigured(tls)
        .user_agent(concat!("kondor-courier/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(patience)
        // It would show a signed query to the host that a redirect leads to.
        .referer(false)
        .build()?)
}

/// The outer errors of an HTTP client name only its layers, and the URL.
pub fn cause(error: &(dyn StdError + 'static)) -> String {
    let innermost = layers(error).last().unwrap_or(error);
    match innermost.downcast_ref() {
        Some(rustls::Error::InvalidCertificate(rustls::CertificateError::UnknownIssuer)) => {
            "the server's certificate is from an unknown authority, which SSL_CERT_FILE can add"
                .into()
        }
        _ => innermost.to_string(),
    }
}

/// Whether the two ends do not agree on TLS, which a second try won't change.
pub fn is_tls_refusal(error: &(dyn StdError + 'static)) -> bool {
    layers(error).any(<dyn StdError>::is::<rustls::Error>)
}

fn layers<'a>(
    error: &'a (dyn StdError + 'static),
) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    // The source of an `io::Error` skips the error that it wraps.
    iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        Some(wrapper) => wrapper.get_ref().map(|inner| inner as _),
        None => error.source(),
    })
}

/// Part of the text may be a server's, and so of any length and content.
pub fn one_line(text: &str) -> String {
    text.chars().take(MAX_LINE_CHARS).map(|it| if it.is_control() { ' ' } else { it }).collect()
}
