//! What the queue API asks Kubernetes for. Only the user `ada` may do anything.

use std::{
    collections::{BTreeMap, HashMap},
    convert::Infallible,
    sync::{Arc, Mutex},
};

use axum::{
    Json, Router,
    body::Body,
    extract::{Path, Query, State},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use http::StatusCode;
use serde_json::{Value, json};
use tokio::sync::watch;

type Params = HashMap<String, String>;
type Mock = State<Arc<ApiServer>>;

#[derive(Default)]
pub struct ApiServer {
    pub reviews: Mutex<Vec<Value>>,
    pub pools: Mutex<Vec<String>>,
    batches: Mutex<BTreeMap<String, Value>>,
    settings: watch::Sender<Value>,
}

impl ApiServer {
    pub async fn start(authority_pem: &str) -> (Arc<Self>, kube::Client) {
        let mock = Arc::new(Self::default());
        mock.trust(authority_pem, r#"["front-proxy"]"#);
        let routes = Router::new()
            .route("/api/v1/namespaces/kube-system/configmaps", get(settings))
            .route("/apis/authorization.k8s.io/v1/subjectaccessreviews", post(review))
            .route("/apis/kondor.dev/v1alpha1/accesspoints", get(access_points))
            .route("/apis/kondor.dev/v1alpha1/accesspoints/{name}", get(access_point))
            .route("/api/v1/namespaces", get(namespaces))
            .route("/apis/kondor.dev/v1alpha1/pools", get(pools))
            .route("/apis/kondor.dev/v1alpha1/jobbatches", get(list))
            .route("/apis/kondor.dev/v1alpha1/namespaces/{namespace}/jobbatches", get(list))
            .route("/apis/kondor.dev/v1alpha1/namespaces/{namespace}/jobbatches/{name}", get(one))
            .with_state(mock.clone());
        let (listener, address) = super::listen().await;
        tokio::spawn(axum::serve(listener, routes).into_future());
        let config = kube::Config::new(format!("http://{address}").parse().unwrap());
        (mock, config.try_into().unwrap())
    }

    pub fn trust(&self, authority_pem: &str, allowed_names: &str) {
        self.settings.send_replace(json!({
            "metadata": {"name": "extension-apiserver-authentication", "resourceVersion": "1"},
            "data": {
                "requestheader-client-ca-file": authority_pem,
                "requestheader-allowed-names": allowed_names,
                "requestheader-username-headers": r#"["X-Remote-User"]"#,
                "requestheader-uid-headers": r#"["X-Remote-Uid"]"#,
                "requestheader-group-headers": r#"["X-Remote-Group"]"#,
                "requestheader-extra-headers-prefix": r#"["X-Remote-Extra-"]"#,
            },
        }));
    }

    pub fn put_batch(&self, namespace: &str, name: &str, access_point: &str, status: Value) {
        let batch = json!({
            "metadata": {"namespace": namespace, "name": name, "uid": format!("{namespace}.{name}")},
            "spec": {"accessPoint": access_point, "job": {}},
            "status": status,
        });
        self.batches.lock().unwrap().insert(format!("{namespace}/{name}"), batch);
    }

    pub fn change_uid(&self, key: &str) {
        self.edit(key, |batch| batch["metadata"]["uid"] = "another".into());
    }

    pub fn edit(&self, key: &str, change: impl FnOnce(&mut Value)) {
        change(self.batches.lock().unwrap().get_mut(key).unwrap());
    }
}

pub fn queued(total: usize) -> Value {
    json!({"cluster": 1, "total": total})
}

pub fn refused(reason: &str) -> Value {
    json!({"conditions": [{
        "type": "Accepted", "status": "False", "reason": reason, "message": "details",
        "lastTransitionTime": "2026-01-01T00:00:00Z",
    }]})
}

async fn settings(State(mock): Mock, Query(query): Query<Params>) -> Response {
    assert_eq!(query["fieldSelector"], "metadata.name=extension-apiserver-authentication");
    let mut versions = mock.settings.subscribe();
    if !query.contains_key("watch") {
        let list = json!({"metadata": {"resourceVersion": "1"}, "items": [*versions.borrow()]});
        return Json(list).into_response();
    }
    versions.mark_changed();
    let events = futures::stream::unfold(versions, async |mut versions| {
        versions.changed().await.ok()?;
        let event = json!({"type": "MODIFIED", "object": *versions.borrow()});
        Some((Ok::<_, Infallible>(format!("{event}\n")), versions))
    });
    Body::from_stream(events).into_response()
}

async fn review(State(mock): Mock, Json(mut review): Json<Value>) -> Json<Value> {
    mock.reviews.lock().unwrap().push(review["spec"].clone());
    review["status"] = json!({"allowed": review["spec"]["user"] == "ada"});
    Json(review)
}

async fn access_points() -> Json<Value> {
    Json(json!({"metadata": {}, "items": [{"metadata": {"name": "default"}}]}))
}

async fn access_point(Path(name): Path<String>) -> Response {
    let spec = json!({"pool": "main", "namespaceSelector": {"matchLabels": {"team": "lab"}}});
    match name.as_str() {
        "default" => Json(json!({"metadata": {"name": name}, "spec": spec})).into_response(),
        _ => failure(StatusCode::NOT_FOUND, "NotFound"),
    }
}

/// There are `lab` and `zoo`, each with its name as the label `team`.
async fn namespaces(Query(query): Query<Params>) -> Json<Value> {
    let name = query["fieldSelector"].strip_prefix("metadata.name=").unwrap();
    let namespace = json!({"metadata": {"name": name, "labels": {"team": name}}});
    let items = Vec::from_iter(["lab", "zoo"].contains(&name).then_some(namespace));
    Json(json!({"metadata": {}, "items": items}))
}

async fn pools(State(mock): Mock) -> Json<Value> {
    let names = mock.pools.lock().unwrap();
    let pool = |(age, name)| {
        let created = format!("{}-01-01T00:00:00Z", 2026 - age);
        json!({"metadata": {"name": name, "creationTimestamp": created}})
    };
    let items: Vec<_> = names.iter().enumerate().map(pool).collect();
    Json(json!({"metadata": {}, "items": items}))
}

async fn one(State(mock): Mock, Path((namespace, name)): Path<(String, String)>) -> Response {
    match mock.batches.lock().unwrap().get(&format!("{namespace}/{name}")) {
        Some(batch) => Json(batch).into_response(),
        None => failure(StatusCode::NOT_FOUND, "NotFound"),
    }
}

/// The `continue` token is the key of the last batch that was listed.
async fn list(
    State(mock): Mock,
    Path(path): Path<Params>,
    Query(query): Query<Params>,
) -> Response {
    let after = query.get("continue").map_or("", String::as_str);
    if after == "old" {
        return failure(StatusCode::GONE, "Expired");
    }
    let name = query.get("fieldSelector").map(|it| it.strip_prefix("metadata.name=").unwrap());
    let batches = mock.batches.lock().unwrap();
    let mut selected = batches.iter().filter(|(key, batch)| {
        key.as_str() > after
            && path.get("namespace").is_none_or(|it| batch["metadata"]["namespace"] == **it)
            && name.is_none_or(|it| batch["metadata"]["name"] == it)
    });
    let (keys, items): (Vec<_>, Vec<_>) =
        selected.by_ref().take(query["limit"].parse().unwrap()).unzip();
    let token = selected.next().and(keys.last()).map_or("", |key| key);
    Json(json!({"metadata": {"continue": token}, "items": items})).into_response()
}

fn failure(code: StatusCode, reason: &str) -> Response {
    let status = json!({"status": "Failure", "code": code.as_u16(), "reason": reason});
    (code, Json(status)).into_response()
}
