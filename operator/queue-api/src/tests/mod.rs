//! The whole server, over TLS, between a mock API server and mock daemons on loopback.

mod access;
mod actions;
mod clusters;
mod explanations;
mod jobs;
mod logs;
mod machines;
mod mock_api_server;
mod mock_negotiator;
mod mock_schedd;
mod mock_spool;
mod outputs;
mod pki;
mod reports;
mod shares;
mod uploads;

use std::{
    collections::HashMap,
    net::SocketAddr,
    sync::{Arc, Mutex},
    time::Duration,
};

use http::{HeaderMap, Request, StatusCode};
use kondor_daemon::link::{Link, Versioned};
use kondor_protocol::{
    limits::MAX_MESSAGE_BYTES,
    v1::{
        Job, JobState, backups_client::BackupsClient, negotiator_client::NegotiatorClient,
        queue_client::QueueClient, spool_client::SpoolClient,
    },
};
use serde_json::Value;
use tokio::{net::TcpListener, task::JoinHandle};
use tokio_util::sync::CancellationToken;
use tonic::{service::interceptor::InterceptedService, transport::Endpoint};

use crate::{Daemons, Error, backups::Backups, pools::Pools, queue::Queue, spool::Spools, tls};
use mock_api_server::ApiServer;
use mock_schedd::Schedd;
use mock_spool::Spool;
use pki::{Authority, Identity};

const API: &str = "/apis/queue.kondor.dev/v1alpha1";
const LAB: &str = "/apis/queue.kondor.dev/v1alpha1/namespaces/lab";
const JOBS: &str = "/apis/queue.kondor.dev/v1alpha1/namespaces/lab/batchjobs";

struct Bed {
    api_server: Arc<ApiServer>,
    schedd: Arc<Schedd>,
    spool: Arc<Spool>,
    /// By Pool.
    negotiators: Arc<Mutex<HashMap<String, SocketAddr>>>,
    authority: Authority,
    address: SocketAddr,
    /// Calls with the front proxy's certificate.
    proxy: kube::Client,
    shutdown: CancellationToken,
    server: JoinHandle<Result<(), Error>>,
}

impl Bed {
    async fn start() -> Self {
        let authority = Authority::new();
        let (api_server, client) = ApiServer::start(&authority.pem()).await;
        let (schedd, schedd_address) = Schedd::start().await;
        let queue =
            Queue::new(client.clone(), move |_: &str| Ok(QueueClient::new(link(schedd_address))));
        let (spool, spool_address) = Spool::start().await;
        let spools = Spools::new(client.clone(), move |_: &str| {
            Ok(SpoolClient::new(link(spool_address)).max_decoding_message_size(MAX_MESSAGE_BYTES))
        });
        let negotiators = Arc::new(Mutex::new(HashMap::<String, _>::new()));
        let addresses = negotiators.clone();
        let pools = Pools::new(client.clone(), move |pool: &str| {
            Ok(NegotiatorClient::new(link(addresses.lock().unwrap()[pool])))
        });
        let backups = Backups::new(client.clone(), move |_: &str| {
            Ok(BackupsClient::new(link(schedd_address)))
        });
        let daemons = Daemons { queue, pools, spools, backups };

        let tls = tls::acceptor(authority.issue("queue").served()).unwrap();
        let (listener, address) = listen().await;
        let shutdown = CancellationToken::new();
        let server = tokio::spawn(crate::run(listener, tls, client, daemons, shutdown.clone()));
        let identity = authority.issue("front-proxy");
        // A connection made before the settings are read is soon closed, so tests get another.
        let [probe, proxy] = [(); 2].map(|()| authority.client(address, Some(&identity)));
        eventually(async || call(&probe, as_ada(API)).await.code == 200).await;
        Self { api_server, schedd, spool, negotiators, authority, address, proxy, shutdown, server }
    }

    /// A batch that both the API server and the schedd know. Its UID is `NAMESPACE.NAME`.
    fn add_batch(&self, namespace: &str, name: &str, states: &[JobState]) {
        self.api_server.put_batch(
            namespace,
            name,
            "default",
            mock_api_server::queued(states.len()),
        );
        let jobs = (0..).zip(states).map(|(index, &state)| Job {
            index,
            state: state.into(),
            ..Job::default()
        });
        self.schedd.jobs.lock().unwrap().insert(format!("{namespace}.{name}"), jobs.collect());
    }

    /// Each is older than the one before.
    fn add_pool(&self, name: &str, negotiator: SocketAddr) {
        self.api_server.pools.lock().unwrap().push(name.into());
        self.negotiators.lock().unwrap().insert(name.into(), negotiator);
    }

    fn client(&self, identity: Option<&Identity>) -> kube::Client {
        self.authority.client(self.address, identity)
    }

    async fn get(&self, path: &str) -> Answer {
        call(&self.proxy, as_ada(path)).await
    }

    async fn post(&self, path: &str, body: &Value) -> Answer {
        send(&self.proxy, as_ada(path).method("POST"), body.to_string().into()).await
    }
}

fn link(address: SocketAddr) -> Link {
    let channel = Endpoint::from_shared(format!("http://{address}")).unwrap().connect_lazy();
    InterceptedService::new(channel, Versioned::default())
}

fn as_ada(path: &str) -> http::request::Builder {
    Request::get(path).header("X-Remote-User", "ada")
}

fn as_kubectl(path: &str) -> http::request::Builder {
    as_ada(path).header("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io")
}

async fn call(client: &kube::Client, request: http::request::Builder) -> Answer {
    send(client, request, Vec::new()).await
}

async fn send(client: &kube::Client, request: http::request::Builder, body: Vec<u8>) -> Answer {
    let request = request.body(body.into()).unwrap();
    let (head, body) = client.send(request).await.unwrap().into_parts();
    let body = body.collect_bytes().await.unwrap().into();
    Answer { code: head.status, headers: head.headers, body }
}

struct Answer {
    code: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl Answer {
    #[track_caller]
    fn json(&self) -> Value {
        assert_eq!(self.code, 200, "{}", String::from_utf8_lossy(&self.body));
        serde_json::from_slice(&self.body).unwrap()
    }

    #[track_caller]
    fn assert_status(&self, code: u16, reason: &str, words: &str) {
        let status: Value = serde_json::from_slice(&self.body).unwrap();
        assert_eq!(self.code, code, "{status}");
        assert_eq!([&status["kind"], &status["status"]], ["Status", "Failure"]);
        assert_eq!(status["code"], code);
        assert_eq!(status["reason"], reason);
        assert!(status["message"].as_str().unwrap().contains(words), "{status}");
    }
}

async fn listen() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), wait).await.expect("it never came to hold");
}
