//! The private cluster, and the Helm release on it.

use std::{
    env,
    path::{Path, PathBuf},
    sync::OnceLock,
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{BUSYBOX, Cmd, Component, Pod, eventually, fixture, worker::SITE};

pub const SYSTEM_NAMESPACE: &str = "kondor-system";
/// The workers that `e2e/with-cluster` starts, each with eight cores.
pub const NODES: [&str; 2] = ["node1", "node2"];

const HELM_LIMIT: Duration = Duration::from_secs(200);
const NO_CLUSTER: &str = "this needs the private cluster: run `make e2e` or `make bench`, or, \
                          for one that is up, eval \"$(KONDOR_CLUSTER=test e2e/cluster env)\"";

/// The only way to `kubectl` and `helm`, so that neither can be run against any other cluster.
pub struct Cluster {
    image_tag: String,
}

#[derive(Deserialize)]
pub(crate) struct List<T> {
    pub items: Vec<T>,
}

/// One of the scripts in `e2e/`.
pub fn script(name: &str) -> Cmd {
    Cmd::new(repository().join("e2e").join(name))
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The build under test.
pub fn dist() -> PathBuf {
    repository().join(env::var_os("KONDOR_DIST").unwrap_or("dist".into()))
}

impl Cluster {
    /// The first call installs the chart.
    pub fn get() -> Result<&'static Self> {
        static CLUSTER: OnceLock<Result<Cluster>> = OnceLock::new();
        CLUSTER.get_or_init(Self::prepare).as_ref().map_err(|error| anyhow!("{error:#}"))
    }

    fn prepare() -> Result<Self> {
        let kubeconfig = env::var("KUBECONFIG").ok().context(NO_CLUSTER)?;
        let export = format!("export KUBECONFIG={kubeconfig}");
        let exports = script("cluster").arg("env").run()?;
        ensure!(exports.lines().any(|line| line == export), NO_CLUSTER);
        script("cluster").arg("status").run().context(NO_CLUSTER)?;

        let cluster = Self { image_tag: env::var("KONDOR_IMAGE_TAG").unwrap_or("test".into()) };
        cluster.install().run()?;
        cluster.await_health()?;
        Ok(cluster)
    }

    /// Kondor's own image.
    pub fn image(&self) -> String {
        format!("kondor:{}", self.image_tag)
    }

    pub fn kubectl(&self, words: &str) -> Cmd {
        Cmd::new("kubectl").words(words)
    }

    /// `kubectl` in the release's namespace.
    pub fn system(&self, words: &str) -> Cmd {
        self.kubectl("-n").arg(SYSTEM_NAMESPACE).words(words)
    }

    pub fn kondor(&self, words: &str) -> Cmd {
        Cmd::new(dist().join("bin/kubectl-kondor")).words(words)
    }

    pub fn helm(&self, words: &str) -> Cmd {
        Cmd::new("helm").arg("-n").arg(SYSTEM_NAMESPACE).words(words).within(HELM_LIMIT)
    }

    /// Installs or upgrades the release, with a Pool that leaves each site's workers to that site.
    pub fn install(&self) -> Cmd {
        let selector = json!({"matchExpressions": [{"key": SITE, "operator": "DoesNotExist"}]});
        let groups = json!([{"name": "all", "selector": selector}]);
        let chart = format!("kondor-{}.tgz", env!("CARGO_PKG_VERSION"));
        self.helm("upgrade --install --create-namespace --wait --timeout 3m kondor")
            .arg("--force-conflicts") // A test may have patched the Pool.
            .arg(dist().join(chart))
            .arg(format!("--set-string=image.repository=kondor,image.tag={}", self.image_tag))
            .arg(format!("--set-string=accessPoint.spec.defaultImage={BUSYBOX}"))
            .arg(format!("--set-json=pool.spec.nodeGroups={groups}"))
            .arg(format!("--set-json=pool.spec.registryMirrors={}", fixture::mirrors()))
    }

    /// The pods of the operator, or of the default Pool's or AccessPoint's daemon.
    pub fn daemons(&self, component: Component) -> Result<Vec<Pod>> {
        self.daemons_of("default", component)
    }

    pub(crate) fn daemons_of(&self, owner: &str, component: Component) -> Result<Vec<Pod>> {
        let pods: List<Pod> = self.system("get pods -o json").json()?;
        Ok(pods.items.into_iter().filter(|pod| component.owns(pod, owner)).collect())
    }

    /// What a daemon serves at `/metrics`, `/healthz` or `/readyz`.
    pub fn scrape(&self, pod: &Pod, path: &str) -> Result<String> {
        let pods = format!("/api/v1/namespaces/{SYSTEM_NAMESPACE}/pods");
        self.kubectl("get --raw").arg(format!("{pods}/{}:9090/proxy{path}", pod.name())).run()
    }

    /// One of a daemon's metrics. `series` is its name with any labels, as it is printed.
    pub fn metric(&self, pod: &Pod, series: &str) -> Result<f64> {
        let metrics = self.scrape(pod, "/metrics")?;
        let value = metrics.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' '));
        Ok(value.with_context(|| format!("no {series} in:\n{metrics}"))?.parse()?)
    }

    pub fn pool_status(&self) -> Result<Value> {
        self.kubectl("get kpool default -o jsonpath={.status}").json()
    }

    pub fn await_pool_nodes(&self, nodes: usize) -> Result<()> {
        eventually(&format!("the Pool has {nodes} nodes"), || {
            let status = self.pool_status()?;
            ensure!(status["nodes"] == nodes, "its status is {status}");
            Ok(())
        })
    }

    /// Waits until every daemon is ready, every node reports, and the queue API answers.
    pub fn await_health(&self) -> Result<()> {
        eventually("Kondor's pods are ready", || {
            let pods: List<Pod> = self.system("get pods -o json").json()?;
            for component in Component::ALL {
                let pods: Vec<_> =
                    pods.items.iter().filter(|pod| component.owns(pod, "default")).collect();
                let ready = !pods.is_empty() && pods.iter().all(|pod| pod.is_ready());
                ensure!(ready, "{component:?} has {pods:?}");
            }
            Ok(())
        })?;
        self.await_pool_nodes(NODES.len())?;
        eventually("Kondor serves", || {
            self.kubectl("wait --for=condition=Ready kpool/default ap/default --timeout=5s")
                .run()?;
            self.kubectl("get --raw /apis/queue.kondor.dev/v1alpha1").run().map(drop)
        })
    }

    pub(crate) fn await_no_slots(&self) -> Result<()> {
        eventually("no namespace has a slot pod", || {
            let pods = self.kubectl("get pods -A -l app.kubernetes.io/component=slot").run()?;
            ensure!(pods.is_empty(), "there are:\n{pods}");
            Ok(())
        })
    }
}
