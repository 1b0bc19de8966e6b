//! Objects of one kind, as JSON. One client for all kinds keeps the program small and quick to build.

use std::fmt::Debug;

use futures::{StreamExt, stream::BoxStream};
use kondor_daemon::Backoff;
use kube::{
    Api, Client, Resource,
    api::{
        ApiResource, DeleteParams, DynamicObject, ListParams, ObjectMeta, Patch, PatchParams,
        PostParams, Preconditions,
    },
    runtime::watcher::{Config, Event, watcher},
};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::MANAGER;

pub struct Objects {
    api: Api<DynamicObject>,
    resource: ApiResource,
}

impl Objects {
    pub fn all<K: Resource<DynamicType = ()>>(client: &Client) -> Self {
        Self::within::<K>(client, None)
    }

    /// Those in the operator's own namespace.
    pub fn own<K: Resource<DynamicType = ()>>(client: &Client) -> Self {
        Self::within::<K>(client, Some(client.default_namespace()))
    }

    pub fn within<K: Resource<DynamicType = ()>>(client: &Client, namespace: Option<&str>) -> Self {
        let resource = ApiResource::erase::<K>(&());
        let api = match namespace {
            Some(namespace) => Api::namespaced_with(client.clone(), namespace, &resource),
            None => Api::all_with(client.clone(), &resource),
        };
        Self { api, resource }
    }

    pub async fn get(&self, name: &str) -> kube::Result<Option<DynamicObject>> {
        self.api.get_opt(name).await
    }

    pub async fn list(&self, params: &ListParams) -> kube::Result<Vec<DynamicObject>> {
        Ok(self.api.list(params).await?.items)
    }

    /// False if there is no such object.
    pub async fn delete(&self, name: &str) -> kube::Result<bool> {
        found(self.api.delete(name, &DeleteParams::default()).await)
    }

    /// For a pod, without waiting for its kubelet.
    pub async fn delete_at_once(&self, name: &str) -> kube::Result<bool> {
        found(self.api.delete(name, &DeleteParams::default().grace_period(0)).await)
    }

    /// False if the object has changed since it was read, or is gone.
    pub async fn delete_if_unchanged(&self, read: &ObjectMeta) -> kube::Result<bool> {
        let ObjectMeta { name, uid, resource_version, .. } = read.clone();
        let params = DeleteParams::default().preconditions(Preconditions { resource_version, uid });
        match self.api.delete(&name.unwrap_or_default(), &params).await {
            Err(kube::Error::Api(status)) if status.is_conflict() => Ok(false),
            answer => found(answer),
        }
    }

    pub async fn create(&self, name: &str, body: Value) -> kube::Result<DynamicObject> {
        let object = DynamicObject::new(name, &self.resource).data(body);
        self.api.create(&PostParams::default(), &object).await
    }

    /// Server-side apply, which takes back any field that someone else has changed.
    pub async fn apply(&self, name: &str, manifest: &Value) -> kube::Result<DynamicObject> {
        self.apply_as(MANAGER, name, manifest).await
    }

    pub async fn apply_as(
        &self,
        manager: &str,
        name: &str,
        manifest: &Value,
    ) -> kube::Result<DynamicObject> {
        self.api.patch(name, &PatchParams::apply(manager).force(), &Patch::Apply(manifest)).await
    }

    /// A JSON merge patch. False if there is no such object.
    pub async fn merge(&self, name: &str, patch: &Value) -> kube::Result<bool> {
        found(self.api.patch(name, &PatchParams::apply(MANAGER), &Patch::Merge(patch)).await)
    }

    pub async fn merge_status(&self, name: &str, patch: &Value) -> kube::Result<bool> {
        found(self.api.patch_status(name, &PatchParams::apply(MANAGER), &Patch::Merge(patch)).await)
    }

    pub fn watch(&self, config: Config) -> BoxStream<'static, Event<DynamicObject>> {
        events(self.api.clone(), config)
    }
}

fn found<T>(answer: kube::Result<T>) -> kube::Result<bool> {
    match answer {
        Err(kube::Error::Api(status)) if status.is_not_found() => Ok(false),
        answer => answer.map(|_| true),
    }
}

/// A watch that never ends: after an error it pauses and goes on.
pub fn events<K>(api: Api<K>, config: Config) -> BoxStream<'static, Event<K>>
where
    K: Resource + Clone + Debug + DeserializeOwned + Send + 'static,
{
    let path = api.resource_url().to_owned();
    let state = (
        watcher(api, config.timeout(kondor_lease::WATCH_SECONDS)).boxed(),
        Backoff::default(),
        path,
    );
    futures::stream::unfold(state, |(mut results, mut backoff, path)| async move {
        loop {
            match results.next().await? {
                Ok(event) => {
                    // A list begins with `Init` even when it is about to fail.
                    if !matches!(event, Event::Init) {
                        backoff.reset();
                    }
                    return Some((event, (results, backoff, path)));
                }
                Err(error) => tracing::warn!(path, %error, "a watch failed"),
            }
            backoff.pause().await;
        }
    })
    .boxed()
}
