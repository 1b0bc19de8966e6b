use std::{
    collections::VecDeque,
    fs,
    process::Command,
    sync::{Arc, Mutex},
};

use axum::{
    Json, Router,
    body::Bytes,
    response::{IntoResponse, Response},
};
use http::{HeaderMap, StatusCode, Uri};
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::{net::TcpListener, runtime::Runtime};

/// Gives its answers in turn, whatever is asked. The current context's namespace is `lab`.
pub struct Script {
    pub kubeconfig: NamedTempFile,
    requests: Arc<Mutex<Vec<(Uri, HeaderMap, Bytes)>>>,
    _runtime: Runtime,
}

pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Script {
    pub fn new(answers: impl IntoIterator<Item = Response>) -> Self {
        let answers = Arc::new(Mutex::new(VecDeque::from_iter(answers)));
        let requests = Arc::new(Mutex::new(Vec::new()));
        let seen = requests.clone();
        let routes =
            Router::new().fallback(move |uri: Uri, headers: HeaderMap, body: Bytes| async move {
                seen.lock().unwrap().push((uri, headers, body));
                let answer = answers.lock().unwrap().pop_front();
                answer.unwrap_or_else(|| status(400, "BadRequest", "the script has ended"))
            });
        Self { requests, ..Self::serving(routes) }
    }

    /// Answers by `routes`, and records nothing.
    pub fn serving(routes: Router) -> Self {
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let server = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, routes).into_future());

        let kubeconfig = NamedTempFile::new().unwrap();
        let config = json!({
            "current-context": "main",
            "clusters": [{"name": "mock", "cluster": {"server": server}}],
            "contexts": [
                {"name": "main", "context": {"cluster": "mock", "namespace": "lab"}},
                {"name": "bare", "context": {"cluster": "mock"}},
            ],
        });
        fs::write(&kubeconfig, config.to_string()).unwrap();
        Self { kubeconfig, requests: Arc::default(), _runtime: runtime }
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kubectl-kondor"));
        command.env_clear().env("TZ", "CET-1").env("KUBECONFIG", self.kubeconfig.path());
        command.args(arguments.split(' '));
        command
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    pub fn urls(&self) -> Vec<String> {
        self.requests.lock().unwrap().iter().map(|(uri, ..)| uri.to_string()).collect()
    }

    pub fn last_body(&self) -> Value {
        serde_json::from_slice(&self.requests.lock().unwrap().last().unwrap().2).unwrap()
    }

    pub fn last_headers(&self) -> HeaderMap {
        self.requests.lock().unwrap().last().unwrap().1.clone()
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        Self { code: output.status.code(), stdout: output.stdout, stderr }
    }

    #[track_caller]
    pub fn text(&self) -> &str {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        str::from_utf8(&self.stdout).unwrap()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.text()).unwrap()
    }

    #[track_caller]
    pub fn assert_error(&self, code: i32, words: &str) {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        assert!(self.stderr.contains(words), "{}", self.stderr);
    }
}

pub fn object(object: &Value) -> Response {
    Json(object).into_response()
}

pub fn page(items: &[Value], token: &str) -> Response {
    Json(json!({"metadata": {"continue": token}, "items": items})).into_response()
}

pub fn status(code: u16, reason: &str, message: &str) -> Response {
    let status = json!({"kind": "Status", "code": code, "reason": reason, "message": message});
    (StatusCode::from_u16(code).unwrap(), Json(status)).into_response()
}
