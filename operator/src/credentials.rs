//! The Secret with the daemons' token and the queue API's certificate. The first replica makes it.

use std::{convert::Infallible, pin::pin, time::Duration};

use futures::StreamExt;
use k8s_openapi::{
    ByteString, api::core::v1::Secret, kube_aggregator::pkg::apis::apiregistration::v1::APIService,
};
use kondor_daemon::Backoff;
use kube::{
    Client,
    core::DynamicObject,
    runtime::watcher::{Config, Event},
};
use rcgen::{CertificateParams, DnType, ExtendedKeyUsagePurpose, KeyPair};
use ring::rand::SystemRandom;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{control::Objects, digest};

pub const SECRET: &str = "kondor-credentials";
pub const TOKEN_KEY: &str = "token";
const CERTIFICATE_KEY: &str = "tls.crt";
const KEY_KEY: &str = "tls.key";

const SERVICE: &str = "kondor-operator";
const API_SERVICE: &str = "v1alpha1.queue.kondor.dev";
const DAY: Duration = Duration::from_hours(24);
const VALID_DAYS: u32 = 3650;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("can't read or make the Secret {SECRET}")]
    Kube(#[from] kube::Error),
    #[error("the Secret {SECRET} has no text under {0}; delete it to get a new one")]
    Incomplete(&'static str),
    #[error("can't make a certificate")]
    Certificate(#[from] rcgen::Error),
    #[error("the system has no random numbers")]
    Random,
}

#[derive(PartialEq)]
pub struct Credentials {
    pub token: String,
    pub certificate_pem: String,
    pub key_pem: String,
}

impl Credentials {
    /// Replicas that start together agree, because only one `create` succeeds.
    pub async fn obtain(client: &Client) -> Result<Self, Error> {
        let secrets = Objects::own::<Secret>(client);
        loop {
            if let Some(secret) = secrets.get(SECRET).await? {
                return Self::read(&secret);
            }
            let fresh = Self::generate(client.default_namespace(), jiff::Timestamp::now())?;
            match secrets.create(SECRET, fresh.secret()).await {
                Ok(_) => tracing::info!("made the Secret {SECRET}"),
                Err(kube::Error::Api(status)) if status.is_already_exists() => {}
                Err(error) => return Err(error.into()),
            }
        }
    }

    fn generate(namespace: &str, now: jiff::Timestamp) -> Result<Self, Error> {
        let host = format!("{SERVICE}.{namespace}.svc");
        let mut params = CertificateParams::new([host])?;
        params.distinguished_name.push(DnType::CommonName, SERVICE);
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        let now = rcgen::date_time_ymd(1970, 1, 1) + now.as_duration().unsigned_abs();
        // The API server's clock may be behind this one.
        params.not_before = now - DAY;
        params.not_after = now + DAY * VALID_DAYS;
        let key = KeyPair::generate()?;
        let token = ring::rand::generate::<[u8; 32]>(&SystemRandom::new());
        Ok(Self {
            token: digest::hex(&token.map_err(|_| Error::Random)?.expose()),
            certificate_pem: params.self_signed(&key)?.pem(),
            key_pem: key.serialize_pem(),
        })
    }

    /// Not `immutable`: a kubelet would go on handing out the old token after a new one is made.
    fn secret(&self) -> Value {
        json!({"data": {
            TOKEN_KEY: base64(&self.token),
            CERTIFICATE_KEY: base64(&self.certificate_pem),
            KEY_KEY: base64(&self.key_pem),
        }})
    }

    fn read(secret: &DynamicObject) -> Result<Self, Error> {
        let text = |key| {
            let bytes = ByteString::deserialize(&secret.data["data"][key]).ok();
            let text = bytes.and_then(|bytes| String::from_utf8(bytes.0).ok());
            text.filter(|text| !text.is_empty()).ok_or(Error::Incomplete(key))
        };
        Ok(Self {
            token: text(TOKEN_KEY)?,
            certificate_pem: text(CERTIFICATE_KEY)?,
            key_pem: text(KEY_KEY)?,
        })
    }

    /// Returns when the Secret no longer holds these credentials. A restart then takes new ones.
    pub async fn replaced(&self, client: &Client) {
        let secrets = Objects::own::<Secret>(client);
        let mut events = pin!(secrets.watch(named(SECRET)));
        let mut intact = false;
        while let Some(event) = events.next().await {
            match &event {
                Event::Init | Event::Delete(_) => intact = false,
                Event::Apply(secret) | Event::InitApply(secret) => {
                    intact = Self::read(secret).is_ok_and(|stored| stored == *self);
                }
                Event::InitDone => {}
            }
            if !intact && !matches!(event, Event::Init) {
                break;
            }
        }
        tracing::warn!("the Secret {SECRET} was deleted or changed; restarting");
    }

    /// Keeps the certificate in the APIService, so that the API server trusts the queue API.
    pub async fn keep_published(&self, client: &Client) -> Infallible {
        let services = Objects::all::<APIService>(client);
        let bundle = base64(&self.certificate_pem);
        let patch = json!({"spec": {"caBundle": bundle, "insecureSkipTLSVerify": null}});
        let mut events = pin!(services.watch(named(API_SERVICE)));
        loop {
            if let Some(Event::Apply(service) | Event::InitApply(service)) = events.next().await
                && service.data["spec"]["caBundle"] != bundle
            {
                let mut backoff = Backoff::default();
                while let Err(error) = services.merge(API_SERVICE, &patch).await {
                    tracing::warn!(%error, "can't set the caBundle of {API_SERVICE}");
                    backoff.pause().await;
                }
            }
        }
    }
}

fn named(name: &str) -> Config {
    Config::default().fields(&format!("metadata.name={name}"))
}

fn base64(text: &str) -> Value {
    json!(ByteString(text.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(body: Value) -> DynamicObject {
        DynamicObject { types: None, metadata: Default::default(), data: body }
    }

    #[test]
    fn credentials_are_fresh_and_survive_the_secret() {
        let [first, second] =
            [(); 2].map(|()| Credentials::generate("kondor", jiff::Timestamp::now()).unwrap());
        assert_ne!(first.token, second.token);
        assert!(Credentials::read(&stored(first.secret())).unwrap() == first);
    }

    #[test]
    fn an_incomplete_secret_names_what_it_lacks() {
        let secret = stored(json!({"data": {"token": base64("t")}}));
        assert!(matches!(Credentials::read(&secret), Err(Error::Incomplete("tls.crt"))));
    }
}
