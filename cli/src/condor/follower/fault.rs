use std::{
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use crate::{commands::fetch::Setback, error::Error};

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("neither XDG_STATE_HOME nor HOME names a folder for the follower's records")]
    NoHome,
    #[error("cannot use {path}: {why}")]
    Disk { path: PathBuf, why: io::Error },
    #[error("cannot write {path}: {why}")]
    Download { path: PathBuf, why: Setback },
    #[error("nothing has moved for {0:?}: its folder or the cluster does not answer")]
    Stalled(Duration),
    #[error("the kubeconfig now leads to {now}, and the jobs are at {then}")]
    OtherServer { then: String, now: String },
    /// Why the events can't be read.
    #[error("{0}")]
    Cut(String),
    #[error(transparent)]
    Cluster(#[from] Error),
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Cluster(error) => error,
            fault => Self::Unmet(fault.to_string()),
        }
    }
}

/// Names the file in an error of the disk.
pub trait At<T> {
    fn at(self, path: &Path) -> Result<T, Fault>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T, Fault> {
        self.map_err(|why| Fault::Disk { path: path.into(), why: why.into() })
    }
}
