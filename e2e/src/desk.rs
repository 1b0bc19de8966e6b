//! A user's own machine: a folder, a home, and a kubeconfig whose namespace is the lab's.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Batch, Cmd, Lab, Spec, dist, home::Home, repository};

pub struct Desk<'a> {
    lab: &'a Lab,
    /// Dropped before the folder, so that nothing writes there any longer.
    pub home: Home,
    folder: TempDir,
}

impl<'a> Desk<'a> {
    pub fn new(lab: &'a Lab) -> Result<Self> {
        Self::below(lab, &env::temp_dir())
    }

    pub(crate) fn below(lab: &'a Lab, parent: &Path) -> Result<Self> {
        let desk = Self { lab, home: Home::new()?, folder: tempfile::tempdir_in(parent)? };
        let mut config: Value = lab.kubectl("config view --raw --minify -o json").json()?;
        config["contexts"][0]["context"]["namespace"] = json!(lab.name);
        desk.write("kubeconfig", config.to_string())?;
        Ok(desk)
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.path(file);
        fs::create_dir_all(path.parent().context("a file has no folder")?)?;
        Ok(fs::write(path, content)?)
    }

    pub fn read(&self, file: &str) -> Result<String> {
        fs::read_to_string(self.path(file)).with_context(|| format!("can't read {file}"))
    }

    /// A shell script that is run in the folder.
    pub fn shell(&self, script: &str) -> Cmd {
        let path = env::var("PATH").unwrap_or_default();
        Cmd::new("env")
            .arg("--chdir")
            .arg(self.folder.path())
            .args(self.home.variables())
            .arg(format!("KUBECONFIG={}", self.path("kubeconfig").display()))
            .arg(format!("PATH={}:{path}", dist().join("bin").display()))
            .words("bash -eo pipefail -c")
            .arg(script)
    }

    /// Copies a folder of `examples/`, and gives the command that runs it.
    pub fn example(&self, name: &str) -> Result<Cmd> {
        let source = repository().join("examples").join(name);
        Cmd::new("cp").arg("-r").arg(source).arg(self.folder.path()).run()?;
        Ok(self.shell(&format!("exec {name}/run")))
    }

    /// `kubectl kondor submit`, of a manifest in the folder.
    pub fn submitting(&self, name: &str, spec: &Spec, flags: &str) -> Result<Cmd> {
        let manifest = json!({
            "apiVersion": "kondor.dev/v1alpha1",
            "kind": "JobBatch",
            "metadata": {"name": name},
            "spec": spec.0,
        });
        self.write(&format!("{name}.yaml"), manifest.to_string())?;
        Ok(self.shell(&format!("kubectl kondor submit {name}.yaml {flags}")))
    }

    pub fn submit(&self, name: &str, spec: &Spec) -> Result<Batch<'a>> {
        self.submitting(name, spec, "")?.run()?;
        Ok(self.lab.batch(name))
    }
}
