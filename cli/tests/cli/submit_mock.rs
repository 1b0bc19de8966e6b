//! An API server that keeps JobBatches and uploads, and a folder to submit from.

use std::{
    collections::BTreeMap,
    fs,
    path::PathBuf,
    process::Command,
    sync::{Arc, Mutex, MutexGuard},
};

use axum::{
    Json, Router,
    body::Bytes,
    extract::{Path, Query, State},
    response::Response,
    routing::{get, post, put},
};
use kondor_crds::queue::{Counts, UploadCheck, UploadQuery};
use kondor_protocol::v1::Listing;
use prost::Message;
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::script::*;

/// Sees each write before it is done, and may answer in the spool's place.
type Hook = Box<dyn FnMut(&mut Vec<u8>, &UploadQuery) -> Option<Response> + Send>;

#[derive(Default)]
pub struct Store {
    pub batches: Vec<Value>,
    /// What has arrived, by the hash of the whole.
    pub uploads: BTreeMap<String, Vec<u8>>,
    pub sealed: Vec<String>,
    pub bytes_written: usize,
    pub before_write: Option<Hook>,
}

type Shared = Arc<Mutex<Store>>;

pub struct Desk {
    script: Script,
    store: Shared,
    folder: TempDir,
}

impl Desk {
    /// Commands run in the folder `work`, with these files around them.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let store = Shared::default();
        let uploads = "/apis/queue.kondor.dev/v1alpha1/namespaces/{namespace}/uploads";
        let batches = "/apis/kondor.dev/v1alpha1/namespaces/{namespace}/jobbatches";
        let routes = Router::new()
            .route(batches, post(create).get(list))
            .route(&format!("{batches}/{{name}}"), get(refusal).delete(delete))
            .route(&uploads.replace("uploads", "clusters"), post(reserve).get(clusters))
            .route(uploads, post(check))
            .route(&format!("{uploads}/{{sha256}}"), put(write))
            .with_state(store.clone());
        let desk = Self { script: Script::serving(routes), store, folder: TempDir::new().unwrap() };
        fs::create_dir(desk.path("")).unwrap();
        for (name, text) in files {
            desk.write(name, text);
        }
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("work").join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.script.command(&format!("submit {arguments}"));
        command.current_dir(self.path(""));
        command
    }

    pub fn submit(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    pub fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap()
    }

    #[track_caller]
    pub fn assert_refuses(&self, arguments: &str, words: &str) {
        let counts = |store: &Store| (store.batches.len(), store.bytes_written);
        let before = counts(&self.store());
        self.submit(arguments).assert_error(1, words);
        assert_eq!(counts(&self.store()), before);
    }

    /// A batch's sealed upload, as `PATH=TEXT`, `PATH*=TEXT` for a program, and `PATH/`.
    pub fn listed(&self, batch: &Value) -> Vec<String> {
        let (store, upload) = (self.store(), batch["spec"]["job"]["upload"].as_str().unwrap());
        assert!(store.sealed.iter().any(|sealed| sealed == upload));
        let files = Listing::decode(&*store.uploads[upload]).unwrap().files;
        assert!(files.is_sorted_by_key(|file| &file.path));
        Vec::from_iter(files.iter().map(|file| {
            let bytes = if file.size == 0 { &[][..] } else { &store.uploads[&file.sha256] };
            let mark = if file.is_executable { "*" } else { "" };
            match file.is_folder {
                true => format!("{}/", file.path),
                false => format!("{}{mark}={}", file.path, str::from_utf8(bytes).unwrap()),
            }
        }))
    }
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(digest(&SHA256, bytes))
}

/// A JobBatch with these further members in its `job` and its `spec`.
pub fn manifest(name: &str, job: &str, spec: &str) -> String {
    format!(
        "apiVersion: kondor.dev/v1alpha1\nkind: JobBatch\nmetadata: {{name: {name}}}\n\
         spec: {{job: {{image: a, {job}}}, {spec}}}\n"
    )
}

async fn create(
    State(store): State<Shared>,
    Path(namespace): Path<String>,
    Query(query): Query<BTreeMap<String, String>>,
    Json(mut batch): Json<Value>,
) -> Response {
    assert_eq!(query["fieldValidation"], "Strict");
    assert_eq!(batch["metadata"]["namespace"], namespace);
    if let Some(start) = batch["metadata"]["generateName"].as_str() {
        batch["metadata"]["name"] = format!("{start}x7k2q").into();
    }
    let batches = &mut store.lock().unwrap().batches;
    if batch["spec"]["job"]["image"] == "invalid" {
        return status(422, "Invalid", "spec.job.image: must name an image");
    }
    if batches.iter().any(|it| it["metadata"]["name"] == batch["metadata"]["name"]) {
        return status(409, "AlreadyExists", "already exists");
    }
    if !query.contains_key("dryRun") {
        batches.push(batch.clone());
    }
    object(&batch)
}

/// A batch is at once Complete, unless it is named `refused`.
async fn list(State(store): State<Shared>) -> Response {
    let items = Vec::from_iter(store.lock().unwrap().batches.iter().map(|batch| {
        let name = &batch["metadata"]["name"];
        let (type_, status, reason) = match name == "refused" {
            true => ("Accepted", "False", "InvalidSpec"),
            false => ("Complete", "True", "JobsSucceeded"),
        };
        let condition = json!({
            "type": type_, "status": status, "reason": reason, "message": reason,
            "lastTransitionTime": "2027-01-01T00:00:00Z",
        });
        json!({
            "metadata": {"name": name, "namespace": "lab", "uid": name},
            "spec": {"accessPoint": "default"}, "status": {"conditions": [condition]},
        })
    }));
    object(&json!({"metadata": {"resourceVersion": "1"}, "items": items}))
}

async fn reserve() -> Response {
    object(
        &json!({"cluster": 12, "defaultImage": "site", "gpuResource": "a/gpu", "sharedFileSystems": []}),
    )
}

/// The queue takes a batch at once, unless its `batch_name` is `refused`.
async fn clusters(State(store): State<Shared>) -> Response {
    let store = store.lock().unwrap();
    let is_taken =
        |it: &&Value| it["spec"]["job"]["queueAttributes"]["JobBatchName"] != "\"refused\"";
    let items = store.batches.iter().filter(is_taken).map(|batch| {
        let name = &batch["metadata"]["name"];
        json!({
            "cluster": 12, "batch": name, "uid": name, "counts": Counts::default(), "lingering": 0,
            "attributes": {}, "lastEvent": 0,
        })
    });
    object(&json!({"items": Vec::from_iter(items)}))
}

async fn refusal() -> Response {
    let condition = json!({
        "type": "Accepted", "status": "False", "reason": "InvalidSpec", "message": "too odd",
        "lastTransitionTime": "2027-01-01T00:00:00Z",
    });
    object(
        &json!({"metadata": {}, "spec": {"accessPoint": "default"}, "status": {"conditions": [condition]}}),
    )
}

async fn delete(State(store): State<Shared>, Path((_, name)): Path<(String, String)>) -> Response {
    store.lock().unwrap().batches.retain(|batch| batch["metadata"]["name"] != name);
    object(&json!({}))
}

async fn check(State(store): State<Shared>, Json(check): Json<UploadCheck>) -> Response {
    let mut store = store.lock().unwrap();
    let arrived = |sha256: &str| store.uploads.get(sha256).map_or(0, |bytes| bytes.len() as u64);
    let missing = check.blobs.iter().filter(|blob| arrived(&blob.sha256) < blob.size);
    let missing = missing.map(|it| json!({"sha256": it.sha256, "offset": arrived(&it.sha256)}));
    let answer = object(&json!({"missing": Vec::from_iter(missing)}));
    if let Some(listing) = check.seal {
        let Some(bytes) = store.uploads.get(&listing) else {
            return status(404, "NotFound", &format!("upload {listing} is not in the spool"));
        };
        let Ok(Listing { files }) = Listing::decode(&**bytes) else {
            return status(400, "BadRequest", "not a list of files");
        };
        assert!(files.iter().all(|file| arrived(&file.sha256) == file.size));
        store.sealed.push(listing);
    }
    answer
}

async fn write(
    State(store): State<Shared>,
    Path((_, hash)): Path<(String, String)>,
    Query(query): Query<UploadQuery>,
    data: Bytes,
) -> Response {
    let store = &mut *store.lock().unwrap();
    let bytes = store.uploads.entry(hash.clone()).or_default();
    if let Some(answer) = store.before_write.as_mut().and_then(|hook| hook(bytes, &query)) {
        return answer;
    }
    if query.offset > bytes.len() as u64 {
        return status(409, "Conflict", "it would leave a gap");
    }
    bytes.truncate(query.offset as usize);
    bytes.extend_from_slice(&data);
    store.bytes_written += data.len();
    if bytes.len() as u64 == query.size && sha256(bytes) != hash {
        bytes.clear();
        return status(400, "BadRequest", "the hash does not match");
    }
    object(&json!({}))
}
