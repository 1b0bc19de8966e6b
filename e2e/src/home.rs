//! A user's home, where the `condor_*` commands keep their state, and the processes that outlive them.

use std::{fs, path::Path};

use anyhow::{Result, ensure};
use tempfile::TempDir;

use crate::{Cmd, eventually};

const FOLLOWER: &str = "kondor-follower";

/// Every process that was started with its [`Self::variables`] is killed when it is dropped.
pub struct Home(TempDir);

impl Home {
    pub(crate) fn new() -> Result<Self> {
        Ok(Self(tempfile::tempdir()?))
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    /// As `env` takes them.
    pub(crate) fn variables(&self) -> [String; 3] {
        ["USER=user".into(), format!("HOME={}", self.path().display()), self.state_variable()]
    }

    fn state_variable(&self) -> String {
        format!("XDG_STATE_HOME={}/state", self.path().display())
    }

    pub fn kill_follower(&self) -> Result<()> {
        let followers = self.followers()?;
        ensure!(!followers.is_empty(), "no follower is running");
        kill(&followers).run()?;
        self.await_no_follower()
    }

    pub fn await_no_follower(&self) -> Result<()> {
        eventually("the follower has ended", || {
            let followers = self.followers()?;
            ensure!(followers.is_empty(), "these run: {followers:?}");
            Ok(())
        })
    }

    fn followers(&self) -> Result<Vec<u32>> {
        let processes = self.processes()?.into_iter();
        Ok(processes.filter(|pid| has_entry(*pid, "cmdline", FOLLOWER)).collect())
    }

    fn processes(&self) -> Result<Vec<u32>> {
        let ours = self.state_variable();
        let pids =
            fs::read_dir("/proc")?.filter_map(|it| it.ok()?.file_name().to_str()?.parse().ok());
        Ok(pids.filter(|pid| has_entry(*pid, "environ", &ours)).collect())
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        let ended = eventually("the user's processes have ended", || {
            let processes = self.processes()?;
            if !processes.is_empty() {
                kill(&processes).run()?;
            }
            ensure!(processes.is_empty(), "these run: {processes:?}");
            Ok(())
        });
        if let Err(error) = ended {
            eprintln!("while cleaning up {}: {error:#}", self.path().display());
        }
    }
}

/// A process that has ended has no entries.
fn has_entry(pid: u32, list: &str, entry: &str) -> bool {
    let entries = fs::read(format!("/proc/{pid}/{list}")).unwrap_or_default();
    entries.split(|byte| *byte == 0).any(|it| it == entry.as_bytes())
}

fn kill(pids: &[u32]) -> Cmd {
    Cmd::new("kill").arg("-KILL").args(pids.iter().map(u32::to_string))
}
