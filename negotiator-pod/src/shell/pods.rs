//! Creates and deletes slot pods. The ledger bounds how many calls are under way, and learns of
//! each success from its watch.

use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use kube::{Api, Client};
use tokio::time::timeout;

use super::engine::{Inbox, Request};
use crate::{
    ledger::{Order, OrderFailure, facts::ObjectName},
    slot_pod::{self, Limits, Site},
};

const CALL_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Pods {
    client: Client,
    inbox: Inbox,
}

impl Pods {
    pub fn new(client: Client, inbox: Inbox) -> Self {
        Self { client, inbox }
    }

    pub fn create(&self, site: Site, order: Order) {
        let api = Api::namespaced(self.client.clone(), &order.spec.namespace);
        let inbox = self.inbox.clone();
        tokio::spawn(async move {
            let created = match create(&api, &site, &order, Limits::Hard).await {
                Err(OrderFailure::Refused(why)) if Limits::are_called_for_by(&why) => {
                    create(&api, &site, &order, Limits::All).await
                }
                created => created,
            };
            let (claim, namespace) = (order.claim, &order.spec.namespace);
            match created {
                Ok(()) => tracing::debug!(%claim, namespace, node = %order.node, "made a slot"),
                Err(failure) => {
                    tracing::info!(namespace, ?failure, "could not make a slot");
                    drop(inbox.send(Request::OrderFailed(claim, failure)).await);
                }
            }
        });
    }

    pub fn delete(&self, ObjectName { namespace, name }: ObjectName) {
        let api = Api::<Pod>::namespaced(self.client.clone(), &namespace);
        tokio::spawn(timeout(CALL_TIMEOUT, async move {
            match api.delete(&name, &Default::default()).await {
                Ok(_) => tracing::debug!(claim = name, namespace, "deleted a slot"),
                Err(kube::Error::Api(status)) if status.is_not_found() => {}
                Err(error) => tracing::warn!(claim = name, %error, "could not delete a slot"),
            }
        }));
    }
}

async fn create(
    api: &Api<Pod>,
    site: &Site,
    order: &Order,
    limits: Limits,
) -> Result<(), OrderFailure> {
    let pod = slot_pod::build(site, order, limits);
    let why = match timeout(CALL_TIMEOUT, api.create(&Default::default(), &pod)).await {
        Ok(Ok(_)) => return Ok(()),
        Ok(Err(kube::Error::Api(status))) if status.code == 409 => {
            return Err(OrderFailure::Conflict);
        }
        // Without the pod's name the message stays the same, and so does the batch's status.
        Ok(Err(kube::Error::Api(status))) => status.message.replace(order.claim.as_str(), "slot"),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "the API server did not answer".to_owned(),
    };
    Err(OrderFailure::Refused(why))
}
