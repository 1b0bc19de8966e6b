//! Pods, and the processes in them.

use std::fmt;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Cmd, script, spec::merge};

#[derive(Clone, Copy, Debug)]
pub enum Component {
    Operator,
    Negotiator,
    Schedd,
    Startd,
}

impl Component {
    pub const ALL: [Self; 4] = [Self::Operator, Self::Negotiator, Self::Schedd, Self::Startd];

    pub fn name(self) -> &'static str {
        match self {
            Self::Operator => "operator",
            Self::Negotiator => "negotiator",
            Self::Schedd => "schedd",
            Self::Startd => "startd",
        }
    }

    /// `owner` is the name of a Pool or an AccessPoint.
    pub(crate) fn owns(self, pod: &Pod, owner: &str) -> bool {
        let labels = &pod.0["metadata"]["labels"];
        labels["app.kubernetes.io/component"] == self.name()
            && match self {
                Self::Operator => true,
                Self::Schedd => labels["kondor.dev/access-point"] == owner,
                Self::Negotiator | Self::Startd => labels["kondor.dev/pool"] == owner,
            }
    }
}

/// A pod as it was when it was read.
#[derive(Deserialize)]
pub struct Pod(pub Value);

impl Pod {
    fn text(&self, pointer: &str) -> &str {
        self.0.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.text("/metadata/name")
    }

    pub fn uid(&self) -> &str {
        self.text("/metadata/uid")
    }

    pub fn node(&self) -> &str {
        self.text("/spec/nodeName")
    }

    pub fn address(&self) -> &str {
        self.text("/status/podIP")
    }

    /// The manifest of a pod like this one under another name, which no controller owns.
    pub fn twin(&self, name: &str) -> Value {
        let mut metadata = json!({"name": name});
        for field in ["labels", "annotations"] {
            metadata[field] = self.0["metadata"][field].clone();
        }
        merge(&mut metadata, json!({"labels": {"pod-template-hash": null}}));
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": self.0["spec"]})
    }

    /// Changes when the container is restarted.
    pub fn container_id(&self) -> &str {
        self.text("/status/containerStatuses/0/containerID").trim_start_matches("containerd://")
    }

    pub fn is_ready(&self) -> bool {
        self.0["status"]["containerStatuses"][0]["ready"] == true
            && self.0["metadata"]["deletionTimestamp"].is_null()
    }

    /// Whether kube-scheduler has tried to find it a node, and found none.
    pub fn is_unschedulable(&self) -> bool {
        let mut conditions = self.0["status"]["conditions"].as_array().into_iter().flatten();
        self.node().is_empty() && conditions.any(|it| it["reason"] == "Unschedulable")
    }

    /// Signals the container's first process, behind the kubelet's back.
    pub fn signal(&self, signal: &str) -> Cmd {
        self.on_node("ctr -n k8s.io tasks kill --signal").arg(signal).arg(self.container_id())
    }

    /// A figure such as `VmRSS` from the first process's `/proc/PID/status`, in bytes.
    pub fn memory(&self, figure: &str) -> Result<u64> {
        let status = self.on_node("cat").arg(self.process_file("status")?).run()?;
        Ok(number_after::<u64>(&format!("{figure}:"), &status)? * 1024)
    }

    /// Starts `VmHWM` again from the present use.
    pub fn forget_peak_memory(&self) -> Result<()> {
        self.on_node("tee").arg(self.process_file("clear_refs")?).input(5).run().map(drop)
    }

    pub fn bytes_sent(&self) -> Result<u64> {
        const NINTH_COUNTER: &str = r#"$1 == "eth0:" { print $10 }"#;
        self.on_node("awk").arg(NINTH_COUNTER).arg(self.process_file("net/dev")?).json()
    }

    fn process_file(&self, name: &str) -> Result<String> {
        let tasks = self.on_node("ctr -n k8s.io tasks list").run()?;
        let pid: u32 = number_after(self.container_id(), &tasks)?;
        Ok(format!("/proc/{pid}/{name}"))
    }

    fn on_node(&self, words: &str) -> Cmd {
        script("cluster").arg("on").arg(self.node()).words(words)
    }
}

impl fmt::Debug for Pod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = &self.0["status"]["containerStatuses"][0]["state"];
        write!(f, "{} on {:?}: {} {state}", self.name(), self.node(), self.text("/status/phase"))
    }
}

fn number_after<T: std::str::FromStr>(word: &str, text: &str) -> Result<T> {
    let next = text.split_whitespace().skip_while(|it| *it != word).nth(1);
    next.and_then(|it| it.parse().ok()).with_context(|| format!("no {word} in:\n{text}"))
}
