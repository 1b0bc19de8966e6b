use std::{fs, path::PathBuf};

use anyhow::{Context, Result, ensure};

use crate::{Cmd, Lab};

pub(crate) const SHELL_FUNCTIONS: &str = r#"note() { echo "$KONDOR_INDEX" >>"/shared/$1"; }
gate() { until [ -e "/shared/$1" ]; do sleep 0.2; done; }
mark() {
  read -r now _ </proc/uptime
  read -r slot </proc/sys/kernel/hostname
  echo "$1 $KONDOR_INDEX $KONDOR_NODE $slot $now" >>/shared/journal
}"#;

/// A bound claim, whose files can be reached from outside the cluster too. What jobs write here
/// is evidence that does not pass through Kondor.
pub struct Volume<'a> {
    pub(crate) lab: &'a Lab,
    pub(crate) claim: String,
    folder: PathBuf,
}

impl<'a> Volume<'a> {
    /// `kubectl` must be set to the claim's namespace.
    pub fn of_claim(lab: &'a Lab, kubectl: impl Fn(&str) -> Cmd, claim: &str) -> Result<Self> {
        let volume = lab.eventually("the claim is bound", || {
            let volume = kubectl("get pvc -o jsonpath={.spec.volumeName}").arg(claim).run()?;
            ensure!(!volume.is_empty(), "{claim} has no volume");
            Ok(volume)
        })?;
        let folder = kubectl("get pv -o jsonpath={.spec.hostPath.path}").arg(volume).run()?;
        Ok(Self { lab, claim: claim.into(), folder: folder.into() })
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.join(file)
    }

    /// Lets the jobs that wait at this gate go on.
    pub fn open(&self, gate: &str) -> Result<()> {
        Ok(fs::write(self.path(gate), "")?)
    }

    /// The indexes that jobs have noted in a file, sorted.
    pub fn noted(&self, file: &str) -> Result<Vec<u32>> {
        if !self.path(file).exists() {
            return Ok(Vec::new());
        }
        let text = fs::read_to_string(self.path(file))?;
        let indexes: Result<Vec<u32>, _> = text.lines().map(str::parse).collect();
        let mut indexes = indexes.with_context(|| format!("{file} holds {text:?}"))?;
        indexes.sort_unstable();
        Ok(indexes)
    }

    pub fn await_notes(&self, file: &str, at_least: usize) -> Result<Vec<u32>> {
        self.lab.eventually(&format!("{at_least} jobs have noted {file:?}"), || {
            let indexes = self.noted(file)?;
            ensure!(indexes.len() >= at_least, "it has {indexes:?}");
            Ok(indexes)
        })
    }

    /// The size of the files at its top.
    pub fn bytes(&self) -> Result<u64> {
        fs::read_dir(&self.folder)?.map(|entry| Ok(entry?.metadata()?.len())).sum()
    }
}
