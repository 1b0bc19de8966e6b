//! The operator as the daemons' certificate authority.

mod enrolment;
mod secret;

use std::{
    convert::Infallible,
    pin::pin,
    time::{Duration, SystemTime},
};

use futures::StreamExt;
use k8s_openapi::{ByteString, kube_aggregator::pkg::apis::apiregistration::v1::APIService};
use kondor_certificates::{Terms, Trust};
use kondor_daemon::{Backoff, link::Links};
use kondor_protocol::{Identity, address::OPERATOR, v1::Credential};
use kube::{
    Client,
    runtime::watcher::{Config, Event},
};
use ring::hmac;
use serde_json::json;
use tokio::time::sleep;

use crate::control::Objects;
pub use enrolment::serve;
use secret::Stored;

const API_SERVICE: &str = "v1alpha1.queue.kondor.dev";
const LIFETIMES: std::ops::RangeInclusive<Duration> =
    Duration::from_secs(10)..=Duration::from_hours(876_000);

#[derive(Clone, Copy, clap::Args)]
pub struct Lifetimes {
    /// How long a daemon's certificate lasts.
    #[arg(long, value_parser = lifetime)]
    certificate_lifetime: Duration,
    /// How long a key that signs them lasts.
    #[arg(long, value_parser = lifetime)]
    authority_lifetime: Duration,
}

fn lifetime(text: &str) -> Result<Duration, &'static str> {
    let lifetime = text.parse::<kube::core::Duration>().ok().map(Duration::from);
    lifetime.filter(|it| LIFETIMES.contains(it)).ok_or("must be a duration from 10s to 876000h")
}

/// They stay the same for as long as the process lives. A change of the Secret restarts it, and
/// the daemons' workloads then follow.
#[derive(Clone)]
pub struct Credentials {
    stored: Stored,
    lifetimes: Lifetimes,
    client: Client,
    pub trust: Trust,
}

impl Credentials {
    pub async fn obtain(client: &Client, lifetimes: Lifetimes) -> Result<Self, secret::Error> {
        let stored = Stored::obtain(client, lifetimes.authority_lifetime).await?;
        Ok(Self { trust: stored.authorities.trust()?, stored, lifetimes, client: client.clone() })
    }

    fn issue(&self, identity: &Identity) -> Result<Credential, kondor_certificates::Error> {
        // The API server knows the queue API by its Service's full name.
        let other_name = (*identity == Identity::Operator)
            .then(|| format!("{OPERATOR}.{}.svc", self.client.default_namespace()));
        let terms = Terms { identity, other_name, lifetime: self.lifetimes.certificate_lifetime };
        let mut credential = self.stored.authorities.issue(terms, SystemTime::now())?;
        if let Identity::Negotiator { pool } = identity {
            let key = hmac::Key::new(hmac::HMAC_SHA256, self.stored.seal_secret.as_bytes());
            credential.seal_key = hmac::sign(&key, pool.as_bytes()).as_ref().into();
        }
        Ok(credential)
    }

    /// The operator's own, and the work of renewing its certificate.
    pub fn links(
        &self,
    ) -> Result<
        (Links, impl Future<Output = Result<Infallible, kondor_certificates::Error>>),
        kondor_certificates::Error,
    > {
        let mut credential = self.issue(&Identity::Operator)?;
        let links = Links::new(self.trust.clone(), &credential)?;
        Ok((links.clone(), async move {
            loop {
                sleep(Duration::from_millis(credential.renew_after_millis)).await;
                credential = self.issue(&Identity::Operator)?;
                links.renew(&credential)?;
            }
        }))
    }

    /// Returns when the Secret has changed, or is due to.
    pub async fn outdated(&self) {
        tokio::select! {
            () = self.stored.replaced(&self.client) => {}
            () = self.stored.due() => {}
        }
    }

    /// Keeps the authorities in the APIService, so that the API server trusts the queue API.
    pub async fn keep_published(&self) -> Infallible {
        let services = Objects::all::<APIService>(&self.client);
        let bundle = json!(ByteString(self.trust.pem().into()));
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
