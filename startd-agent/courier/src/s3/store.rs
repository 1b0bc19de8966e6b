//! A bucket, as the job's `AWS_*` variables describe the way to it.

use std::{env, time::Duration};

use object_store::{
    BackoffConfig, ClientOptions, RetryConfig,
    aws::{AmazonS3, AmazonS3Builder, Checksum},
    client::{HttpClient, HttpConnector},
};
use reqwest::Url;

use super::{Error, is_name, summary};
use crate::net;

const KEY_ID: &str = "AWS_ACCESS_KEY_ID";
const SECRET: &str = "AWS_SECRET_ACCESS_KEY";
const TOKEN: &str = "AWS_SESSION_TOKEN";
/// In each list, the first that is set counts.
const ENDPOINT: &[&str] = &["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"];
const REGION: &[&str] = &["AWS_REGION", "AWS_DEFAULT_REGION"];

/// The sending of a part must fit into it.
const PATIENCE: Duration = Duration::from_secs(180);
const RETRIES: RetryConfig = RetryConfig {
    backoff: BackoffConfig {
        init_backoff: Duration::from_millis(250),
        max_backoff: Duration::from_secs(8),
        base: 4.0,
    },
    max_retries: 7,
    // It runs from a download's start, and a long one is the most worth resuming.
    retry_timeout: Duration::MAX,
};

pub struct Store {
    pub s3: AmazonS3,
    is_signed: bool,
}

impl Store {
    /// Credentials are always given, if only empty ones that sign nothing. Without any, the library
    /// would ask the node's metadata service for the node's own.
    pub fn open(bucket: &str) -> Result<Self, Error> {
        let (key_id, secret) = match (variable(&[KEY_ID])?, variable(&[SECRET])?) {
            (Some((_, key_id)), Some((_, secret))) => (key_id, secret),
            (None, None) => Default::default(),
            (None, Some(_)) => {
                return Err(Error::BadVariable(KEY_ID, "is not set, but its secret is"));
            }
            (Some(_), None) => return Err(Error::BadVariable(SECRET, "is not set, but its id is")),
        };
        let is_signed = !key_id.is_empty();
        let mut builder = AmazonS3Builder::new()
            .with_bucket_name(bucket)
            .with_access_key_id(key_id)
            .with_secret_access_key(secret)
            .with_skip_signature(!is_signed)
            .with_checksum_algorithm(Checksum::SHA256)
            .with_retry(RETRIES)
            .with_http_connector(Connector(net::client(PATIENCE)?));
        if let Some((_, token)) = variable(&[TOKEN])? {
            builder = builder.with_token(token);
        }
        if let Some((name, region)) = variable(REGION)? {
            if !is_name(&region) {
                return Err(Error::BadVariable(name, "must be a region, such as eu-west-1"));
            }
            builder = builder.with_region(region);
        }
        if let Some((name, text)) = variable(ENDPOINT)? {
            let rule = "must be an http:// or https:// URL with no user, password or query";
            builder = builder.with_endpoint(endpoint(&text).ok_or(Error::BadVariable(name, rule))?);
        }
        let s3 = builder.build().map_err(|error| Error::Store(summary(&error)))?;
        Ok(Self { s3, is_signed })
    }

    pub fn explain(&self, error: &object_store::Error) -> Error {
        use object_store::Error::{PermissionDenied, Unauthenticated};
        let summary = summary(error);
        Error::Store(match error {
            PermissionDenied { .. } | Unauthenticated { .. } if !self.is_signed => {
                format!("{summary} (the job has no {KEY_ID} and {SECRET})")
            }
            _ => summary,
        })
    }
}

/// Its name and its value, less the newline that a Secret made from a file often ends with.
fn variable(names: &[&'static str]) -> Result<Option<(&'static str, String)>, Error> {
    let read = |name: &&'static str| {
        let value = env::var_os(name)?.to_string_lossy().trim().to_owned();
        (!value.is_empty()).then_some((*name, value))
    };
    match names.iter().find_map(read) {
        Some((name, value)) if !value.bytes().all(|byte| matches!(byte, b' '..=b'~')) => {
            Err(Error::BadVariable(name, "must be one line of ASCII"))
        }
        found => Ok(found),
    }
}

fn endpoint(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let is_plain = url.as_str() == format!("{}{}", url.origin().ascii_serialization(), url.path());
    // The library panics on what the stricter `Uri` refuses.
    let is_usable =
        matches!(url.scheme(), "http" | "https") && url.as_str().parse::<http::Uri>().is_ok();
    (is_plain && is_usable).then_some(url)
}

/// The library's own client would look for certificates in the image.
#[derive(Debug)]
struct Connector(reqwest::Client);

impl HttpConnector for Connector {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.0.clone()))
    }
}
