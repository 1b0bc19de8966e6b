//! Who calls, and whether they may. The Kubernetes API server decides both.

mod access;
mod front_proxy;

use std::{pin::pin, sync::Arc};

use futures::StreamExt;
use http::HeaderMap;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::{
    Api, Client,
    api::PostParams,
    runtime::{WatchStreamExt, watcher::watch_object},
};
use rustls::pki_types::UnixTime;
use tokio::sync::watch;

pub use access::Access;
pub use front_proxy::{Peer, User};

use crate::failure::Failure;
use front_proxy::{FrontProxy, Unusable};

const SETTINGS_NAMESPACE: &str = "kube-system";
const SETTINGS_NAME: &str = "extension-apiserver-authentication";

type Settings = Result<Arc<FrontProxy>, Unusable>;

#[derive(Clone)]
pub struct Gate {
    client: Client,
    settings: watch::Receiver<Settings>,
}

impl Gate {
    /// The future keeps the gate's settings up to date, and never ends.
    pub fn new(client: Client) -> (Self, impl Future<Output = ()>) {
        let (publish, settings) = watch::channel(Err(Unusable::Unread));
        (Self { client: client.clone(), settings }, follow_settings(client, publish))
    }

    pub fn trusts(&self, peer: &Peer) -> bool {
        self.front_proxy().is_ok_and(|proxy| proxy.verify(peer, UnixTime::now()).is_ok())
    }

    pub fn authenticate(&self, peer: &Peer, headers: &HeaderMap) -> Result<User, Failure> {
        self.front_proxy()?
            .authenticate(peer, headers, UnixTime::now())
            .map_err(|refusal| Failure::Unauthenticated(refusal.to_string()))
    }

    pub async fn authorize(&self, user: &User, access: Access<'_>) -> Result<(), Failure> {
        let reviews = Api::all(self.client.clone());
        let review = reviews.create(&PostParams::default(), &access.review(user)).await?;
        match review.status {
            Some(status) if status.allowed => Ok(()),
            _ => Err(Failure::Forbidden(access.denial(user))),
        }
    }

    fn front_proxy(&self) -> Result<Arc<FrontProxy>, Failure> {
        self.settings.borrow().clone().map_err(|why| {
            Failure::NoFrontProxy(format!(
                "the ConfigMap {SETTINGS_NAMESPACE}/{SETTINGS_NAME} {why}"
            ))
        })
    }
}

async fn follow_settings(client: Client, publish: watch::Sender<Settings>) {
    let api = Api::<ConfigMap>::namespaced(client, SETTINGS_NAMESPACE);
    let mut versions = pin!(watch_object(api, SETTINGS_NAME).default_backoff());
    while let Some(version) = versions.next().await {
        let settings = match version {
            Ok(Some(map)) => FrontProxy::parse(&map.data.unwrap_or_default()).map(Arc::new),
            Ok(None) => Err(Unusable::Absent),
            Err(error) => {
                tracing::warn!(%error, "cannot watch the ConfigMap {SETTINGS_NAME}");
                continue;
            }
        };
        if let Err(why) = &settings {
            tracing::error!(
                "the queue API refuses every call: the ConfigMap {SETTINGS_NAME} {why}"
            );
        }
        publish.send_modify(|current| *current = settings);
    }
}
