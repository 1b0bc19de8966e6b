//! The Secret with the authorities' keys. No other pod mounts it, so it never reaches a borrowed node.

use std::{
    pin::pin,
    time::{Duration, SystemTime},
};

use futures::StreamExt;
use k8s_openapi::{ByteString, api::core::v1::Secret};
use kondor_certificates::Authorities;
use kondor_daemon::Backoff;
use kube::{Client, core::DynamicObject, runtime::watcher::Event};
use ring::rand::{SystemRandom, generate};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::named;
use crate::control::Objects;

const SECRET: &str = "kondor-credentials";
const KEY: &str = "credentials-1.json";
/// A timer does not notice the wall clock being set.
const LONGEST_TIMER: Duration = Duration::from_hours(1);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("can't read or make the Secret {SECRET}")]
    Kube(#[from] kube::Error),
    #[error("the Secret {SECRET} has nothing usable under {KEY}; delete it to get a new one")]
    Unreadable,
    #[error(transparent)]
    Certificate(#[from] kondor_certificates::Error),
    #[error("the system has no random numbers")]
    Random,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stored {
    pub authorities: Authorities,
    /// Each Pool's key for sealing slots is made from it. It is never rotated, as slots outlive that.
    pub seal_secret: String,
}

impl Stored {
    /// Makes the Secret, or rotates it if that is due. Of replicas that do so together, one succeeds.
    pub async fn obtain(client: &Client, lifetime: Duration) -> Result<Self, Error> {
        let mut backoff = Backoff::default();
        loop {
            match Self::read_or_write(&Objects::own::<Secret>(client), lifetime).await {
                Ok(Some(stored)) => return Ok(stored),
                Ok(None) => continue,
                // To exit during an outage would only add the kubelet's back-off to it.
                Err(Error::Kube(error)) => tracing::warn!(%error, "can't get the Secret {SECRET}"),
                Err(error) => return Err(error),
            }
            backoff.pause().await;
        }
    }

    /// Nothing if it has written.
    async fn read_or_write(secrets: &Objects, lifetime: Duration) -> Result<Option<Self>, Error> {
        let now = SystemTime::now();
        let Some(secret) = secrets.get(SECRET).await? else {
            secrets.create(SECRET, Self::generate(now, lifetime)?.body()).await?;
            tracing::info!("made the Secret {SECRET}");
            return Ok(None);
        };
        let stored = Self::read(&secret)?;
        if now < stored.authorities.due() {
            return Ok(Some(stored));
        }
        let authorities = stored.authorities.succeeded(now, lifetime)?;
        let mut patch = Self { authorities, ..stored }.body();
        patch["metadata"] = json!({"resourceVersion": secret.metadata.resource_version});
        secrets.merge(SECRET, &patch).await?;
        tracing::info!("added a certificate authority to the Secret {SECRET}");
        Ok(None)
    }

    fn generate(now: SystemTime, lifetime: Duration) -> Result<Self, Error> {
        let random = generate::<[u8; 32]>(&SystemRandom::new()).map_err(|_| Error::Random)?;
        Ok(Self {
            authorities: Authorities::new(now, lifetime)?,
            seal_secret: hex::encode(random.expose()),
        })
    }

    fn body(&self) -> Value {
        json!({"data": {KEY: ByteString(json!(self).to_string().into())}})
    }

    fn read(secret: &DynamicObject) -> Result<Self, Error> {
        let text = ByteString::deserialize(&secret.data["data"][KEY]).ok();
        text.and_then(|text| serde_json::from_slice(&text.0).ok()).ok_or(Error::Unreadable)
    }

    pub async fn due(&self) {
        while let Ok(left) = self.authorities.due().duration_since(SystemTime::now()) {
            sleep(left.min(LONGEST_TIMER)).await;
        }
        tracing::info!("a new certificate authority is due; restarting");
    }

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
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secret(body: Value) -> DynamicObject {
        DynamicObject { types: None, metadata: Default::default(), data: body }
    }

    #[test]
    fn credentials_are_fresh_and_survive_the_secret() {
        let [first, second] =
            [(); 2].map(|()| Stored::generate(SystemTime::now(), LONGEST_TIMER).unwrap());
        assert!(first.seal_secret != second.seal_secret && first.authorities != second.authorities);
        assert!(Stored::read(&secret(first.body())).unwrap() == first);
        assert!(matches!(Stored::read(&secret(json!({"data": {}}))), Err(Error::Unreadable)));
    }
}
