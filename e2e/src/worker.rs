//! A worker that belongs to one site.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::{Cluster, Cmd, eventually, script};

/// The key of a label, which keeps a worker out of the default Pool, and of a taint, which keeps
/// everybody's daemons off a machine that may be killed.
pub(crate) const SITE: &str = "site";
/// The label by which a site's node groups select.
pub(crate) const ROLE: &str = "role";
pub(crate) const INVITED: &str = "invited";

#[derive(Clone)]
pub struct Worker {
    pub name: String,
    pub(crate) cluster: &'static Cluster,
    pub(crate) site: String,
    pub(crate) role: String,
    pub(crate) cpus: u32,
}

impl Worker {
    /// Boots it, for the first time or after a power cut, and waits until its Node is ready.
    pub fn boot(&self) -> Cmd {
        let Self { site, role, cpus, .. } = self;
        self.command("add")
            .words(&format!("{cpus} {SITE}={site},{ROLE}={role} {SITE}={site}:NoSchedule"))
    }

    /// `verb` is one of `e2e/cluster`'s: `kill`, `cut`, `heal` or `remove`.
    pub fn command(&self, verb: &str) -> Cmd {
        script("cluster").arg(verb).arg(&self.name)
    }

    /// `kubectl`, with the worker's name in place of `NODE`.
    pub fn kubectl(&self, words: &str) -> Cmd {
        self.cluster.kubectl(&words.replace("NODE", &self.name))
    }

    /// `kubectl kondor`, with the worker's name in place of `NODE`.
    pub fn kondor(&self, words: &str) -> Cmd {
        self.cluster.kondor(&words.replace("NODE", &self.name))
    }

    /// See [`crate::Spec::by_invitation`].
    pub fn invite(&self) -> Result<()> {
        self.kubectl(&format!("label node NODE --overwrite {INVITED}=yes")).run().map(drop)
    }

    /// Waits until its Node has this value for a label, or lacks the label.
    pub fn await_label(&self, key: &str, value: Option<&str>) -> Result<()> {
        eventually(&format!("{} has {key}={value:?}", self.name), || {
            let labels: Value =
                self.kubectl("get node NODE -o jsonpath={.metadata.labels}").json()?;
            ensure!(labels[key] == json!(value), "it has {labels}");
            Ok(())
        })
    }

    /// The `State` line of each script from [`crate::Spec::script_with`] in the worker's own
    /// process table.
    pub fn job_processes(&self) -> Result<String> {
        // The brackets keep the search from finding itself.
        let search = "grep -ls '/shared/journa[l]' /proc/[0-9]*/cmdline | sed s/cmdline/status/ |
                      xargs -r grep -Hs ^State || true";
        self.command("on").words("sh -c").arg(search).run()
    }

    pub fn has_no_job_process(&self) -> Result<()> {
        let found = self.job_processes()?;
        ensure!(found.is_empty(), "{} has job processes:\n{found}", self.name);
        Ok(())
    }

    pub fn await_no_job_process(&self) -> Result<()> {
        eventually("the jobs have been stopped", || self.has_no_job_process())
    }

    pub fn await_no_pods(&self) -> Result<()> {
        eventually(&format!("{} has no pod", self.name), || {
            let pods = self.kubectl("get pods -A --field-selector spec.nodeName=NODE").run()?;
            ensure!(pods.is_empty(), "it has:\n{pods}");
            Ok(())
        })
    }
}
