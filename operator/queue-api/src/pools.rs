//! Finds the Pools, and asks their negotiators about their machines.

use std::time::Duration;

use futures::future::join_all;
use jiff::Timestamp;
use kondor_crds::{
    Pool, labels,
    queue::{API_VERSION, MACHINE_KIND, Machine, MachineList, UnavailablePool},
};
use kondor_daemon::link::Link;
use kondor_protocol::v1::{self, ListMachinesRequest, negotiator_client::NegotiatorClient};
use kube::{Api, Client, ResourceExt, api::ListParams, core::ObjectMeta};

use crate::{
    failure::Failure,
    peers::{Clients, Dial, cause, within},
};

/// A negotiator answers from memory, and one that hangs delays the others' machines by this much.
const CALL_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Pools {
    api: Api<Pool>,
    negotiators: Clients<NegotiatorClient<Link>>,
}

impl Pools {
    pub fn new(client: Client, dial: impl Dial<NegotiatorClient<Link>>) -> Self {
        Self { api: Api::all(client), negotiators: Clients::new(dial) }
    }

    /// Of one Pool, or of all. It fails only if there are negotiators to ask, and none answers.
    pub async fn machines(&self, only: Option<&str>) -> Result<MachineList, Failure> {
        let pools = self.api.list_metadata(&ListParams::default()).await?;
        let mut names: Vec<_> = pools.iter().map(ResourceExt::name_any).collect();
        names.retain(|name| only.is_none_or(|only| only == name));

        let mut list = MachineList { items: Vec::new(), unavailable: Vec::new() };
        for answer in join_all(names.iter().map(|pool| self.ask(pool))).await {
            match answer {
                Ok(machines) => list.items.extend(machines),
                Err(pool) => list.unavailable.push(pool),
            }
        }
        match list.unavailable.first() {
            Some(first) if list.unavailable.len() == names.len() => Err(first.clone().into()),
            _ => Ok(list),
        }
    }

    async fn ask(&self, pool: &str) -> Result<Vec<Machine>, UnavailablePool> {
        let unavailable = |why| UnavailablePool { pool: pool.into(), why };
        let mut negotiator =
            self.negotiators.get(pool).await.map_err(|error| unavailable(error.to_string()))?;
        let list = within(CALL_TIMEOUT, negotiator.list_machines(ListMachinesRequest {}))
            .await
            .map_err(|status| unavailable(cause(&status)))?;
        Ok(list.machines.into_iter().map(|machine| describe(pool, machine)).collect())
    }
}

fn describe(pool: &str, machine: v1::Machine) -> Machine {
    let labels = [(labels::POOL.to_owned(), pool.to_owned())].into();
    Machine {
        api_version: API_VERSION.into(),
        kind: MACHINE_KIND.into(),
        metadata: ObjectMeta {
            name: Some(machine.name),
            labels: Some(labels),
            ..ObjectMeta::default()
        },
        pool: pool.into(),
        group: machine.group,
        state: machine.state,
        reason: Some(machine.detail).filter(|detail| !detail.is_empty()),
        next_change: machine
            .next_change_unix_millis
            .and_then(|millis| Timestamp::from_millisecond(millis).ok()),
        millicpus: machine.millicpus,
        claimed_millicpus: machine.claimed_millicpus,
        slots: machine.slots,
        busy_slots: machine.busy_slots,
    }
}
