use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex},
};

use axum::{
    body::Bytes,
    extract::{DefaultBodyLimit, Path, Query, State},
    response::{IntoResponse, Response},
    routing::{any, get},
};
use base64::{Engine, engine::general_purpose::STANDARD};
use http::{HeaderMap, Method, StatusCode};
use ring::digest::{SHA256, digest};

use super::*;

const PART_BYTES: usize = 8 << 20;
const LOGIN: [(&str, &str); 2] = [("AWS_ACCESS_KEY_ID", "ada\n"), ("AWS_SECRET_ACCESS_KEY", "x")];

type Params = Query<HashMap<String, String>>;

/// The bucket `lab`. Anyone may read `public`, and only a signed request anything else.
#[derive(Default)]
struct Bucket {
    objects: BTreeMap<String, Vec<u8>>,
    /// Of the upload that is under way.
    parts: Option<Vec<Bytes>>,
    largest_body: usize,
    has_room_for_one_part: bool,
    last_headers: HeaderMap,
}

struct Server {
    bucket: Arc<Mutex<Bucket>>,
    endpoint: String,
}

impl Server {
    async fn start(objects: &[(&str, &str)]) -> Self {
        let objects = objects.iter().map(|&(key, data)| (key.into(), data.into())).collect();
        let bucket = Arc::new(Mutex::new(Bucket { objects, ..Bucket::default() }));
        let routes = Router::new().route("/lab", get(list)).route("/lab/{*key}", any(object));
        let address = serve(routes.layer(DefaultBodyLimit::disable()).with_state(bucket.clone()));
        Self { bucket, endpoint: format!("http://{}", address.await) }
    }

    async fn run(&self, arguments: [&str; 2], variables: &[(&str, &str)], input: &[u8]) -> Run {
        let variables = [&[("AWS_ENDPOINT_URL", &*self.endpoint)], variables].concat();
        courier(&arguments, &variables, input).await
    }
}

async fn object(
    State(bucket): State<Arc<Mutex<Bucket>>>,
    Path(key): Path<String>,
    Query(query): Params,
    method: Method,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let mut bucket = bucket.lock().unwrap();
    bucket.last_headers = headers.clone();
    bucket.largest_body = bucket.largest_body.max(body.len());
    if key != "public" && !headers.contains_key("authorization") {
        return refusal(StatusCode::FORBIDDEN, "AccessDenied");
    }
    if method == Method::PUT {
        assert_eq!(headers["x-amz-checksum-sha256"], STANDARD.encode(digest(&SHA256, &body)));
    }
    let reply = match (method, query.contains_key("uploadId")) {
        (Method::PUT, false) => {
            bucket.objects.insert(key, body.into());
            Vec::new()
        }
        (Method::POST, false) => {
            bucket.parts = Some(Vec::new());
            "<Result><UploadId>1</UploadId></Result>".into()
        }
        (Method::PUT, true) if bucket.has_room_for_one_part && query["partNumber"] == "2" => {
            return refusal(StatusCode::BAD_REQUEST, "QuotaExceeded");
        }
        (Method::PUT, true) => {
            bucket.parts.as_mut().unwrap().push(body);
            Vec::new()
        }
        (Method::POST, true) => {
            let whole = bucket.parts.take().unwrap().concat();
            bucket.objects.insert(key, whole);
            "<Result><ETag>1</ETag></Result>".into()
        }
        (Method::DELETE, _) => {
            bucket.parts = None;
            Vec::new()
        }
        _ => match bucket.objects.get(&key) {
            Some(data) => data.clone(),
            None => return refusal(StatusCode::NOT_FOUND, "NoSuchKey"),
        },
    };
    ([("etag", "1"), ("last-modified", "Thu, 01 Jan 2026 00:00:00 GMT")], reply).into_response()
}

async fn list(State(bucket): State<Arc<Mutex<Bucket>>>, Query(query): Params) -> String {
    let objects = &bucket.lock().unwrap().objects;
    let below = objects.iter().filter(|it| query.get("prefix").is_none_or(|p| it.0.starts_with(p)));
    let entries = below.map(|(key, data)| {
        let (size, time) = (data.len(), "<LastModified>2026-01-01T00:00:00Z</LastModified>");
        format!("<Contents><Key>{key}</Key><Size>{size}</Size>{time}</Contents>")
    });
    format!("<Result>{}</Result>", entries.collect::<String>())
}

fn refusal(status: StatusCode, code: &str) -> Response {
    let fields = format!("<Code>{code}</Code><Message>no</Message>\n<Token-0>hidden</Token-0>");
    (status, format!("<Error>{fields}</Error>")).into_response()
}

#[tokio::test]
async fn what_is_put_comes_back_whatever_its_size() {
    let server = Server::start(&[]).await;
    let (url, pattern) = ("s3://lab/a b/50%?#ü", Vec::from_iter(0..=250));
    for size in [0, 3, PART_BYTES, PART_BYTES + 1] {
        let data = &pattern.repeat(size / pattern.len() + 1)[..size];
        server.run(["put", url], &LOGIN, data).await.stdout();
        assert!(server.bucket.lock().unwrap().objects["a b/50%?#ü"] == data);
        assert!(server.run(["get", url], &LOGIN, b"").await.stdout() == data);
    }
    assert_eq!(server.bucket.lock().unwrap().largest_body, PART_BYTES);
}

#[tokio::test]
async fn an_upload_that_fails_leaves_no_parts() {
    let server = Server::start(&[]).await;
    server.bucket.lock().unwrap().has_room_for_one_part = true;
    let run = server.run(["put", "s3://lab/a"], &LOGIN, &vec![0; PART_BYTES + 1]).await;
    assert_eq!(run.complaint(), "QuotaExceeded: no");
    let bucket = server.bucket.lock().unwrap();
    assert!(bucket.parts.is_none() && bucket.objects.is_empty());
}

#[tokio::test]
async fn a_list_tells_a_folders_marker_from_an_empty_file() {
    let keys = [("in/", ""), ("in/50% a", "1"), ("in/b/", ""), ("in/c/d", ""), ("input", "1")];
    let server = Server::start(&keys).await;
    let list = async |url| server.run(["list", url], &LOGIN, b"").await.stdout();
    assert_eq!(list("s3://lab/in/").await, b"50% a\0b/\0c/d\0");
    assert_eq!(list("s3://lab/").await, b"in/\0in/50% a\0in/b/\0in/c/d\0input\0");
    assert_eq!(list("s3://lab/absent/").await, b"");
}

#[tokio::test]
async fn requests_are_signed_with_the_jobs_credentials_or_not_at_all() {
    let server = Server::start(&[("public", "1"), ("private", "2")]).await;
    assert_eq!(server.run(["get", "s3://lab/public"], &[], b"").await.stdout(), b"1");
    assert_eq!(
        server.run(["get", "s3://lab/private"], &[], b"").await.complaint(),
        "AccessDenied: no (the job has no AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY)"
    );
    let session = [&LOGIN[..], &[("AWS_SESSION_TOKEN", "t"), ("AWS_REGION", "eu-1")]].concat();
    assert_eq!(
        server.run(["get", "s3://lab/absent"], &session, b"").await.complaint(),
        "NoSuchKey: no"
    );
    let headers = &server.bucket.lock().unwrap().last_headers;
    let signature = headers["authorization"].to_str().unwrap();
    assert!(
        signature.contains("Credential=ada/") && signature.contains("/eu-1/s3/"),
        "{signature}"
    );
    assert_eq!(headers["x-amz-security-token"], "t");
}

#[tokio::test]
async fn a_bad_url_or_variable_is_refused_before_any_request() {
    let server = Server::start(&[]).await;
    for (url, words) in [
        ("s3://ada:hidden@lab/a", "the URL must be"),
        ("s3://../a", "the URL must be"),
        (&server.endpoint, "the URL must be"),
        ("s3://lab", "the key is"),
        ("s3://lab/a/", "the key is"),
        ("s3://lab/a/../b", "the key is"),
    ] {
        let complaint = server.run(["put", url], &LOGIN, b"").await.complaint();
        assert!(complaint.starts_with(words), "{url}: {complaint}");
    }
    let with_user = server.endpoint.replace("//", "//ada:hidden@");
    for (name, value) in [
        ("AWS_ENDPOINT_URL_S3", server.endpoint.trim_start_matches("http://")),
        ("AWS_ENDPOINT_URL_S3", &with_user),
        ("AWS_REGION", "a/b"),
        ("AWS_SESSION_TOKEN", "hidden\nhidden"),
        ("AWS_SECRET_ACCESS_KEY", ""),
    ] {
        let variables = [&LOGIN[..], &[(name, value)]].concat();
        let complaint = server.run(["get", "s3://lab/a"], &variables, b"").await.complaint();
        assert!(complaint.starts_with(name) && !complaint.contains("hidden"), "{complaint}");
    }
    assert!(server.bucket.lock().unwrap().last_headers.is_empty());
}
