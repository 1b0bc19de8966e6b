//! Leader election on a Lease. Only this process's own clock is trusted.

mod client;

use std::time::Duration;

use k8s_openapi::{api::coordination::v1::Lease, apimachinery::pkg::apis::meta::v1::MicroTime};
use kube::{
    Api, Client,
    api::{ApiResource, DynamicObject, Patch, PatchParams, PostParams},
};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout, timeout_at};

pub use client::{WATCH_SECONDS, client};

/// How long others wait for a leader that has stopped renewing.
const DURATION: Duration = Duration::from_secs(15);
/// How long a leader goes on without a renewal. It stops well before another starts.
const RENEW_DEADLINE: Duration = Duration::from_secs(10);
const RENEW_INTERVAL: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_secs(1);
const CALL_TIMEOUT: Duration = Duration::from_secs(4);

#[derive(Debug, thiserror::Error)]
pub enum Lost {
    #[error("stepping down: the Lease has not been renewed for {RENEW_DEADLINE:?}")]
    Unrenewed,
    #[error("stepping down: another replica holds the Lease")]
    Taken,
}

pub struct Election {
    leases: Api<DynamicObject>,
    name: String,
    identity: String,
}

impl Election {
    /// The Lease is in the client's own namespace. No two live replicas may share an identity.
    pub fn new(client: &Client, name: String, identity: String) -> Self {
        Self { leases: Api::default_namespaced_with(client.clone(), &resource()), name, identity }
    }

    /// Returns once this replica leads. A restarted leader finds its own name, and resumes at once.
    pub async fn win(&self) {
        let mut rival = Rival::default();
        while self.try_claim(&mut rival).await != Some(true) {
            sleep(POLL_INTERVAL).await;
        }
        tracing::info!(identity = self.identity, "leading");
    }

    /// Renews the Lease for as long as that works.
    pub async fn hold(&self) -> Lost {
        // The claim that won may have been written at the start of its call.
        let mut deadline = Instant::now() + RENEW_DEADLINE - CALL_TIMEOUT;
        loop {
            let started = Instant::now();
            match timeout_at(deadline, self.try_claim(&mut Rival::default())).await {
                Ok(Some(true)) => deadline = started + RENEW_DEADLINE,
                Ok(Some(false)) => return Lost::Taken,
                Ok(None) if Instant::now() < deadline => {}
                Ok(None) | Err(_) => return Lost::Unrenewed,
            }
            sleep(RENEW_INTERVAL).await;
        }
    }

    /// Lets the next replica start without waiting for the Lease to run out.
    pub async fn resign(&self) {
        let release = async {
            match self.leases.get_opt(&self.name).await? {
                Some(lease) if holder(&lease) == Some(&self.identity) => {
                    self.update(&lease, json!({"holderIdentity": null})).await
                }
                _ => Ok(()),
            }
        };
        if !matches!(timeout(CALL_TIMEOUT, release).await, Ok(Ok(()))) {
            tracing::warn!("can't release the Lease");
        }
    }

    /// Whether this replica now holds the Lease, if the API server says.
    async fn try_claim(&self, rival: &mut Rival) -> Option<bool> {
        let answer = timeout(CALL_TIMEOUT, self.claim(rival)).await.ok()?;
        answer.inspect_err(|error| tracing::warn!(%error, "can't claim the Lease")).ok()
    }

    async fn claim(&self, rival: &mut Rival) -> kube::Result<bool> {
        let spec = json!({
            "holderIdentity": self.identity,
            "leaseDurationSeconds": DURATION.as_secs(),
            "renewTime": MicroTime(jiff::Timestamp::now()),
        });
        match self.leases.get_opt(&self.name).await? {
            None => {
                let lease = DynamicObject::new(&self.name, &resource()).data(json!({"spec": spec}));
                self.leases.create(&PostParams::default(), &lease).await.map(|_| true)
            }
            Some(lease) if rival.yields(&lease, &self.identity, Instant::now()) => {
                self.update(&lease, spec).await.map(|()| true)
            }
            Some(_) => Ok(false),
        }
    }

    /// Fails if the Lease has changed since it was read.
    async fn update(&self, lease: &DynamicObject, spec: Value) -> kube::Result<()> {
        let version = &lease.metadata.resource_version;
        let patch = json!({"metadata": {"resourceVersion": version}, "spec": spec});
        self.leases.patch(&self.name, &PatchParams::default(), &Patch::Merge(patch)).await.map(drop)
    }
}

fn resource() -> ApiResource {
    ApiResource::erase::<Lease>(&())
}

fn holder(lease: &DynamicObject) -> Option<&str> {
    lease.data["spec"]["holderIdentity"].as_str().filter(|holder| !holder.is_empty())
}

/// The version of the Lease in another's hands, and when it was first seen.
#[derive(Default)]
struct Rival(Option<(Option<String>, Instant)>);

impl Rival {
    fn yields(&mut self, lease: &DynamicObject, identity: &str, now: Instant) -> bool {
        if holder(lease).is_none_or(|holder| holder == identity) {
            return true;
        }
        let version = &lease.metadata.resource_version;
        self.0.take_if(|(seen, _)| seen != version);
        let (_, since) = self.0.get_or_insert_with(|| (version.clone(), now));
        now - *since >= DURATION
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lease(holder: Option<&str>, version: &str) -> DynamicObject {
        let lease =
            json!({"metadata": {"resourceVersion": version}, "spec": {"holderIdentity": holder}});
        serde_json::from_value(lease).unwrap()
    }

    #[test]
    fn a_released_lease_and_ones_own_are_taken_at_once() {
        for holder in [None, Some(""), Some("me")] {
            assert!(Rival::default().yields(&lease(holder, "1"), "me", Instant::now()));
        }
    }

    #[test]
    fn a_rival_keeps_the_lease_until_it_has_not_renewed_for_the_whole_duration() {
        let (mut rival, start) = (Rival::default(), Instant::now());
        let mut yields = |version, seconds| {
            rival.yields(&lease(Some("other"), version), "me", start + Duration::from_secs(seconds))
        };
        assert!(!yields("1", 0));
        assert!(!yields("2", 20));
        assert!(!yields("2", 34));
        assert!(yields("2", 35));
    }
}
