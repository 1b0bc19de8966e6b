//! Keeps fair share's usage in a ConfigMap, so that it outlives the negotiator.

use std::time::Duration;

use k8s_openapi::api::core::v1::ConfigMap;
use kondor_crds::labels;
use kondor_daemon::Backoff;
use kube::{
    Api, Client,
    api::{Patch, PatchParams},
};
use serde_json::json;
use tokio::{sync::watch, time::timeout};

use crate::ledger::History;

const KEY: &str = "usage.json";
const SAVE_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Debug, thiserror::Error)]
enum Unreadable {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("it has format {0}, and this version knows {known}", known = History::FORMAT)]
    Format(u32),
}

#[derive(Clone)]
pub struct Store {
    api: Api<ConfigMap>,
    pool: String,
    name: String,
}

impl Store {
    /// There is no store if what it holds can't be read: that is left as it is.
    pub async fn open(client: Client, pool: &str) -> (Option<Self>, Option<History>) {
        let store = Self {
            api: Api::default_namespaced(client),
            pool: pool.into(),
            name: format!("kondor-usage-{pool}"),
        };
        let mut backoff = Backoff::default();
        let stored = loop {
            match store.api.get_opt(&store.name).await {
                Ok(stored) => break stored.and_then(|it| it.data?.remove(KEY)),
                Err(error) => tracing::warn!(%error, "can't get the usage history"),
            }
            backoff.pause().await;
        };
        match stored.as_deref().map(parse).transpose() {
            Ok(history) => (Some(store), history),
            Err(error) => {
                tracing::error!(
                    %error,
                    "can't read the usage history; shares start level and are not saved until the \
                     ConfigMap {} is mended or deleted, and the negotiator restarted",
                    store.name
                );
                (None, None)
            }
        }
    }

    pub async fn keep(self, mut histories: watch::Receiver<Option<History>>) {
        let mut saved: Option<History> = None;
        while histories.changed().await.is_ok() {
            let Some(history) = histories.borrow_and_update().clone() else { continue };
            if saved.as_ref().is_none_or(|saved| saved.is_outdated_by(&history))
                && self.save(&history).await
            {
                saved = Some(history);
            }
        }
    }

    /// Says whether that worked.
    pub async fn save(&self, history: &History) -> bool {
        let object = json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {
                "name": self.name,
                "labels": {labels::COMPONENT: "negotiator", labels::POOL: self.pool},
            },
            "data": {KEY: json!(history).to_string()},
        });
        let (options, patch) =
            (PatchParams::apply("kondor-negotiator").force(), Patch::Apply(object));
        let error = match timeout(SAVE_TIMEOUT, self.api.patch(&self.name, &options, &patch)).await
        {
            Ok(Ok(_)) => return true,
            Ok(Err(error)) => error.to_string(),
            Err(error) => error.to_string(),
        };
        tracing::warn!(error, "can't save the usage history");
        false
    }
}

fn parse(text: &str) -> Result<History, Unreadable> {
    #[derive(serde::Deserialize)]
    struct Head {
        format: u32,
    }
    match serde_json::from_str::<Head>(text)?.format {
        History::FORMAT => Ok(serde_json::from_str(text)?),
        other => Err(Unreadable::Format(other)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_is_read_and_a_later_one_is_refused() {
        let text = r#"{"format":1,"time":"2027-01-15T08:00:00Z","owners":[
            {"namespace":"lab","owner":"default","usageMillicores":75000.5,"heldMillicores":4000}]}"#;
        assert_eq!(Vec::from_iter(parse(text).unwrap().holders()), [("lab", "default", 4000)]);
        let refusal = parse(r#"{"format":2,"accounts":{}}"#).unwrap_err();
        assert_eq!(refusal.to_string(), "it has format 2, and this version knows 1");
    }
}
