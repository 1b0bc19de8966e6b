use std::{
    collections::HashMap,
    env, fs,
    sync::{Arc, Mutex},
};

use axum::{
    Json,
    extract::{Path, Query, State},
    response::{IntoResponse, Response},
    routing::get,
};
use http::{HeaderMap, StatusCode};
use kondor_protocol::image_lookup::{
    ImageLookup,
    LookupFailure::{self, *},
};
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use super::*;

const HERE: &str = if cfg!(target_arch = "x86_64") { "amd64" } else { env::consts::ARCH };
/// `ada:right`.
const AUTH: &str = "YWRhOnJpZ2h0";

/// By `manifests/NAME` and `blobs/NAME`.
type Documents = Arc<Mutex<HashMap<String, String>>>;
type Params = Query<HashMap<String, String>>;

/// Its repositories have the same content, and each behaves as its name says. It speaks plain
/// HTTP, so it serves as a mirror, and fails as the images' own registry.
struct Mirror {
    documents: Documents,
    address: SocketAddr,
    folder: tempfile::TempDir,
}

impl Mirror {
    async fn start() -> Self {
        let documents = Documents::default();
        let routes = Router::new().route("/cache/v2/{repository}/{*name}", get(document));
        let address = serve(routes.route("/token", get(token)).with_state(documents.clone())).await;
        Self { documents, address, folder: tempfile::tempdir().unwrap() }
    }

    /// Gives the digest.
    fn store(&self, kind: &str, tag: &str, document: &Value) -> String {
        let text = document.to_string();
        let digest = format!("sha256:{}", hex::encode(digest(&SHA256, text.as_bytes())));
        let names = [tag, &digest].map(|name| (format!("{kind}/{name}"), text.clone()));
        self.documents.lock().unwrap().extend(names);
        digest
    }

    fn push(&self, tag: &str, architecture: &str, program: &str) -> String {
        let process = json!({"Entrypoint": [program], "Cmd": null});
        let config = json!({"os": "linux", "architecture": architecture, "config": process});
        let config = self.store("blobs", "", &config);
        self.store("manifests", tag, &json!({"config": {"digest": config}}))
    }

    fn add_secret(&self, name: &str, file: &str, content: &Value) {
        let folder = self.folder.path().join(name);
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(file), content.to_string()).unwrap();
    }

    async fn look_up(&self, name: &str) -> ImageLookup {
        let output = tempfile::NamedTempFile::new().unwrap();
        let arguments = [
            "image",
            &format!("--mirror=*=http://{}/cache/", self.address),
            &format!("--pull-secrets={}", self.folder.path().display()),
            &format!("--output={}", output.path().display()),
            "--",
            &format!("{}/{name}", self.address),
        ];
        courier(&arguments, &[], b"").await.stdout();
        serde_json::from_slice(&fs::read(output).unwrap()).unwrap()
    }

    async fn assert_fails(&self, name: &str, expected: LookupFailure, words: &str) {
        let lookup = self.look_up(name).await;
        let ImageLookup::Failed { cause, detail } = &lookup else { panic!("{name}: {lookup:?}") };
        assert!(*cause == expected && detail.contains(words), "{name}: {lookup:?}");
        assert!(!detail.contains("hidden"), "{detail}");
    }
}

async fn document(
    State(documents): State<Documents>,
    Path((repository, name)): Path<(String, String)>,
    Query(query): Params,
    headers: HeaderMap,
) -> Response {
    assert_eq!(headers["host"], query["ns"]);
    let shows = |proof: &str| headers.get("authorization").is_some_and(|it| it == proof);
    let challenge = |text| (StatusCode::UNAUTHORIZED, [("www-authenticate", text)]).into_response();
    let error = |code| Json(json!({"errors": [{"code": code, "message": "words"}]}));
    match repository.as_str() {
        "basic" if !shows(&format!("Basic {AUTH}")) => challenge("Basic realm=\"a\"".into()),
        "public" | "private" | "rationed" if !shows("Bearer granted") => {
            challenge(format!(r#"Bearer realm="http://{}/token",service="a, b""#, query["ns"]))
        }
        "busy" => StatusCode::TOO_MANY_REQUESTS.into_response(),
        "spent" => (StatusCode::FORBIDDEN, error("TOOMANYREQUESTS")).into_response(),
        "broken" => StatusCode::SERVICE_UNAVAILABLE.into_response(),
        "vast" => " ".repeat(5 << 20).into_response(),
        _ => match documents.lock().unwrap().get(&name) {
            Some(text) => text.clone().into_response(),
            None => (StatusCode::NOT_FOUND, error("MANIFEST_UNKNOWN")).into_response(),
        },
    }
}

async fn token(Query(query): Params, headers: HeaderMap) -> Response {
    assert_eq!(query["service"], "a, b");
    let is_ada = headers.get("authorization").is_some_and(|it| *it == format!("Basic {AUTH}"));
    match query["scope"].as_str() {
        "repository:public:pull" => Json(json!({"token": "granted"})).into_response(),
        "repository:rationed:pull" => StatusCode::TOO_MANY_REQUESTS.into_response(),
        _ if is_ada => Json(json!({"access_token": "granted"})).into_response(),
        _ => StatusCode::UNAUTHORIZED.into_response(),
    }
}

fn found(digest: &str, program: &str) -> ImageLookup {
    ImageLookup::Found { digest: digest.into(), entrypoint: vec![program.into()], cmd: Vec::new() }
}

#[tokio::test]
async fn an_image_is_found_by_its_tag_or_its_digest() {
    let mirror = Mirror::start().await;
    let (old, new) = (mirror.push("1", HERE, "old"), mirror.push("latest", HERE, "new"));
    assert_eq!(mirror.look_up("open").await, found(&new, "new"));
    assert_eq!(mirror.look_up("public:1").await, found(&old, "old"));
    assert_eq!(mirror.look_up(&format!("open:latest@{old}")).await, found(&old, "old"));

    mirror.documents.lock().unwrap().insert(format!("manifests/{old}"), "{}".into());
    mirror.assert_fails(&format!("open@{old}"), Unreachable, "does not have the digest").await;
}

#[tokio::test]
async fn an_index_leads_to_the_plainest_build_for_this_architecture() {
    let mirror = Mirror::start().await;
    let entry = |architecture: &str, variant: Option<&str>| {
        let digest = mirror.push(architecture, architecture, variant.unwrap_or("plain"));
        let platform = json!({"os": "linux", "architecture": architecture, "variant": variant});
        json!({"digest": digest, "platform": platform})
    };
    let entries = [entry("mips", None), entry(HERE, Some("v9")), entry(HERE, None)];
    let index = mirror.store("manifests", "all", &json!({"manifests": entries}));
    mirror.store("manifests", "nested", &json!({"manifests": [{"digest": index}]}));
    let plain = found(entries[2]["digest"].as_str().unwrap(), "plain");
    for name in ["open:all", "open:nested", &format!("open@{index}")] {
        assert_eq!(mirror.look_up(name).await, plain);
    }

    mirror.store("manifests", "foreign", &json!({"manifests": entries[..1]}));
    for name in ["open:foreign", "open:mips"] {
        mirror.assert_fails(name, NoPlatform, "only [linux/mips]").await;
    }
}

#[tokio::test]
async fn each_pull_secret_that_matches_is_tried() {
    let mirror = Mirror::start().await;
    let (image, host) = (found(&mirror.push("latest", HERE, "run"), "run"), mirror.address);
    mirror.add_secret("0", ".dockerconfigjson", &json!({"auths": {"a.example": {"auth": AUTH}}}));
    mirror.assert_fails("private", Denied, "no pull secret matches").await;

    let stale = json!({"auths": {host.to_string(): {"username": "ada", "password": "hidden"}}});
    mirror.add_secret("1", ".dockerconfigjson", &stale);
    mirror.add_secret("2", ".dockerconfigjson", &json!({"auths": "hidden"}));
    fs::create_dir(mirror.folder.path().join("3")).unwrap();
    mirror.assert_fails("private", Denied, "a pull secret cannot be read").await;

    mirror.add_secret("4", ".dockercfg", &json!({format!("https://{host}/v1/"): {"auth": AUTH}}));
    for name in ["private", "basic"] {
        assert_eq!(mirror.look_up(name).await, image);
    }
}

#[tokio::test]
async fn a_mirrors_answer_stands_when_the_registry_is_out_of_reach() {
    let mirror = Mirror::start().await;
    mirror.push("long", HERE, &"a".repeat(4_096));
    mirror.store("manifests", "ancient", &json!({"schemaVersion": 1}));
    for (name, cause, words) in [
        ("open:absent", NotFound, "404 Not Found: words"),
        ("Open", NotFound, "lower-case"),
        ("busy", Throttled, "429"),
        ("rationed", Throttled, "429"),
        ("spent", Throttled, "words"),
        ("broken", Unreachable, "503"),
        ("vast", Unreachable, "larger than"),
        ("open:ancient", Unreachable, "schema 2"),
        ("open:long", Unreachable, "ENTRYPOINT and CMD do not fit"),
    ] {
        mirror.assert_fails(name, cause, words).await;
    }
}
