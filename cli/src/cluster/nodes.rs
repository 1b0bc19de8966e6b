//! Calls about Nodes, Pools and machines.

use std::collections::BTreeSet;

use http::StatusCode;
use kondor_crds::{
    Pool, labels,
    queue::{API_VERSION, MACHINES, MachineList, PooledList},
};
use kube::{
    Resource, ResourceExt,
    api::{GetParams, ListParams, Patch, PatchParams},
    core::{DeserializeGuard, request::Request},
};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{Cluster, PAGE_OBJECTS, Pages};
use crate::{
    error::{Error, Objection},
    nodes::{Change, Node, Pools},
    output::note,
};

const NODES: &str = "/api/v1/nodes";

impl Cluster {
    pub async fn pools(&self) -> Result<Pools, Error> {
        let all: Vec<DeserializeGuard<Pool>> = self.all(Pool::url_path(&(), None)).await?;
        let readable = all.into_iter().filter_map(|guard| {
            let name = guard.name_any();
            let warn = |why| note(format_args!("warning: the Pool {name} can't be read: {why}"));
            guard.0.map_err(|invalid| warn(invalid.error)).ok()
        });
        Ok(Pools::new(readable.collect()))
    }

    pub async fn machines(&self, pool: Option<&str>) -> Result<MachineList, Error> {
        self.pooled(MACHINES, pool).await
    }

    /// A list that the negotiators give, of one Pool or of all.
    pub(super) async fn pooled<T: DeserializeOwned>(
        &self,
        resource: &str,
        pool: Option<&str>,
    ) -> Result<PooledList<T>, Error> {
        let label_selector = pool.map(|pool| format!("{}={pool}", labels::POOL));
        let params = ListParams { label_selector, ..ListParams::default() };
        let request = Request::new(format!("/apis/{API_VERSION}/{resource}")).list(&params)?;
        Ok(serde_json::from_slice(self.call(request).await?.body())?)
    }

    pub async fn all_nodes(&self) -> Result<Vec<Node>, Error> {
        self.all(NODES.into()).await
    }

    /// One call for each, so that a lender's role can be limited to the names of their own nodes.
    pub async fn named_nodes(&self, names: &[String]) -> Result<Vec<Node>, Error> {
        let (mut nodes, mut unknown) = (Vec::new(), Vec::new());
        for name in BTreeSet::from_iter(names) {
            match self.node(name).await? {
                Some(node) => nodes.push(node),
                None => unknown.push(name.clone()),
            }
        }
        if unknown.is_empty() { Ok(nodes) } else { Err(Objection::NoSuchNodes(unknown).into()) }
    }

    pub async fn node(&self, name: &str) -> Result<Option<Node>, Error> {
        match self.call(Request::new(NODES).get_metadata(name, &GetParams::default())?).await {
            Err(Error::Refused { code: StatusCode::NOT_FOUND, .. }) => Ok(None),
            answer => Ok(Some(serde_json::from_slice(answer?.body())?)),
        }
    }

    pub async fn annotate_node(&self, name: &str, change: &Change) -> Result<(), Error> {
        self.annotate(NODES, name, change).await
    }

    pub async fn annotate_pool(&self, name: &str, change: &Change) -> Result<(), Error> {
        self.annotate(&Pool::url_path(&(), None), name, change).await
    }

    async fn annotate(&self, path: &str, name: &str, change: &Change) -> Result<(), Error> {
        let patch = Patch::Merge(json!({"metadata": {"annotations": {&change.key: change.value}}}));
        let params =
            PatchParams { field_manager: Some("kubectl-kondor".into()), ..PatchParams::default() };
        self.call(Request::new(path).patch(name, &params, &patch)?).await.map(drop)
    }

    async fn all<T: DeserializeOwned>(&self, path: String) -> Result<Vec<T>, Error> {
        let mut pages = Pages::new(self, path, ListParams::default(), PAGE_OBJECTS, None);
        let mut items = Vec::new();
        while let Some(page) = pages.next().await? {
            items.extend(page);
        }
        Ok(items)
    }
}
