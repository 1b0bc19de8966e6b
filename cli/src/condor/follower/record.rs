//! What `condor_submit` leaves for the follower. It never changes.

use std::{
    env, fs,
    os::unix::fs::MetadataExt,
    path::{self, Path, PathBuf},
};

use jiff::civil::DateTime;
use kube::{
    Config,
    config::{KubeConfigOptions, Kubeconfig},
};
use serde::{Deserialize, Serialize};

use super::{fault::Fault, jobs::Jobs};
use crate::{cluster::Cluster, error::Error, transfer::off_thread};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub target: Target,
    pub cluster: u64,
    pub batch: String,
    pub submitted_at: DateTime,
    /// Only its log is written. Its files wait for `condor_transfer_data`.
    pub is_spooled: bool,
    /// The file systems of its first job's folder and files.
    pub devices: Vec<u64>,
    pub jobs: Jobs,
}

/// A queue, and the way to it. It has no credentials, which are read anew for each connection.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    kubeconfigs: Vec<PathBuf>,
    /// `None` is the pod's service account.
    context: Option<String>,
    server: String,
    pub namespace: String,
    pub access_point: String,
}

impl Target {
    /// `cluster` was opened with this process's environment.
    pub fn of(cluster: &Cluster, access_point: String) -> Self {
        let list = env::var_os("KUBECONFIG").unwrap_or_default();
        let mut kubeconfigs: Vec<_> = env::split_paths(&list).flat_map(path::absolute).collect();
        if kubeconfigs.is_empty() {
            kubeconfigs.extend(env::home_dir().map(|home| home.join(".kube/config")));
        }
        Self {
            kubeconfigs,
            context: Kubeconfig::read().ok().and_then(|config| config.current_context),
            server: cluster.server().into(),
            namespace: cluster.namespace().unwrap_or_default().into(),
            access_point,
        }
    }

    pub async fn connect(&self) -> Result<Cluster, Fault> {
        let config = self.load().await.map_err(|error| Error::Kubeconfig(error.to_string()))?;
        let namespace = Some(self.namespace.clone());
        // It may run a program that gets credentials.
        let cluster = off_thread(move || Cluster::new(config, namespace)).await?;
        if cluster.server() != self.server {
            let (then, now) = (self.server.clone(), cluster.server().into());
            return Err(Fault::OtherServer { then, now });
        }
        Ok(cluster)
    }

    async fn load(&self) -> Result<Config, Box<dyn std::error::Error>> {
        if self.context.is_none() {
            return Ok(Config::incluster()?);
        }
        let files = self.kubeconfigs.clone();
        let merged = off_thread(move || {
            let mut files = files.iter().filter(|file| file.exists());
            files.try_fold(Kubeconfig::default(), |all, file| {
                all.merge(Kubeconfig::read_from(file)?)
            })
        });
        let options = KubeConfigOptions { context: self.context.clone(), ..Default::default() };
        Ok(Config::from_custom_kubeconfig(merged.await?, &options).await?)
    }
}

/// The file system that the path is on, or would be.
pub fn device(path: &Path) -> Option<u64> {
    path.ancestors().find_map(|path| Some(fs::metadata(path).ok()?.dev()))
}
