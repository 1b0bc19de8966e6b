//! The follower's own files. Each shelf is a folder that has at most one file for each submission.

use std::{
    env, fmt,
    fs::{self, DirBuilder, File},
    io::{self, ErrorKind, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    time::Duration,
};

use serde::{Serialize, de::DeserializeOwned};

use super::fault::{At, Fault};
use crate::{cluster::Cluster, transfer::Sha256};

const HOST_NAME: &str = "/proc/sys/kernel/hostname";

#[derive(Clone, Copy, Debug)]
pub enum Shelf {
    /// Records that the follower has yet to take. `condor_submit` keeps its own locked.
    Incoming,
    Following,
    /// Records for `condor_transfer_data`.
    Spooled,
    Progress,
    /// A line for the user.
    Troubles,
    /// Files that are not whole yet.
    Drafts,
}

/// `CLUSTER-QUEUE-RANDOM`, since a queue that is set up anew counts its clusters anew.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SubmissionId(String);

/// Stands for a server, a namespace and an AccessPoint.
pub struct QueueKey(String);

impl QueueKey {
    pub fn of(cluster: &Cluster, access_point: &str) -> Self {
        let queue = [cluster.server(), cluster.namespace().unwrap_or_default(), access_point];
        Self(format!("{:.12}", Sha256::of(queue.join(" ").as_bytes()).hex()))
    }
}

impl SubmissionId {
    pub fn new(queue: &QueueKey, cluster: u64) -> Self {
        Self(format!("{cluster}-{}-{:08x}", queue.0, fastrand::u32(..)))
    }

    /// Its cluster's number, if it went to this queue.
    pub fn cluster_in(&self, queue: &QueueKey) -> Option<u64> {
        let (cluster, rest) = self.0.split_once('-')?;
        cluster.parse().ok().filter(|_| rest.starts_with(&queue.0))
    }
}

impl fmt::Display for SubmissionId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[derive(Clone)]
pub struct Home(PathBuf);

impl Home {
    /// Hosts that share a home folder each have their own, as a path means a file only on one host.
    pub fn locate() -> Result<Self, Fault> {
        let chosen = env::var_os("XDG_STATE_HOME").map(PathBuf::from);
        let usual = || Some(env::home_dir()?.join(".local/state"));
        let state = chosen.filter(|path| path.is_absolute()).or_else(usual);
        let state = state.filter(|path| path.is_absolute()).ok_or(Fault::NoHome)?;
        let host = fs::read_to_string(HOST_NAME).at(HOST_NAME.as_ref())?;
        Ok(Self(state.join("kondor").join(host.trim())))
    }

    pub fn create(&self) -> Result<(), Fault> {
        use Shelf::*;
        for shelf in [Incoming, Following, Spooled, Progress, Troubles, Drafts] {
            let path = self.shelf(shelf);
            DirBuilder::new().recursive(true).mode(0o700).create(&path).at(&path)?;
        }
        Ok(())
    }

    pub fn lock(&self) -> PathBuf {
        self.0.join("follower.pid")
    }

    pub fn log(&self) -> PathBuf {
        self.0.join("follower.log")
    }

    pub fn path(&self, shelf: Shelf, id: &SubmissionId) -> PathBuf {
        self.shelf(shelf).join(&id.0)
    }

    pub fn list(&self, shelf: Shelf) -> Result<impl Iterator<Item = SubmissionId> + use<>, Fault> {
        let path = self.shelf(shelf);
        let names = fs::read_dir(&path).at(&path)?.flatten().map(|entry| entry.file_name());
        let names = names.filter_map(|name| name.into_string().ok());
        // NFS gives such a name to a file that is removed while it is open.
        Ok(names.filter(|name| !name.starts_with('.')).map(SubmissionId))
    }

    /// The submissions that are followed or will be. One that is just being taken may come twice.
    pub fn unfinished(&self) -> impl Iterator<Item = SubmissionId> {
        [Shelf::Incoming, Shelf::Following].into_iter().flat_map(|it| self.list(it)).flatten()
    }

    pub fn has(&self, shelf: Shelf, id: &SubmissionId) -> bool {
        self.path(shelf, id).exists()
    }

    /// How long ago the file was written.
    pub fn age(&self, shelf: Shelf, id: &SubmissionId) -> Duration {
        let written = fs::metadata(self.path(shelf, id)).and_then(|file| file.modified());
        written.ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
    }

    pub fn load<T: DeserializeOwned>(
        &self,
        shelf: Shelf,
        id: &SubmissionId,
    ) -> Result<Option<T>, Fault> {
        let path = self.path(shelf, id);
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            bytes => serde_json::from_slice(&bytes.at(&path)?).at(&path),
        }
    }

    /// Replaces the file in one step that outlasts a power cut. It is locked while the result is kept.
    pub fn store(
        &self,
        shelf: Shelf,
        id: &SubmissionId,
        value: &impl Serialize,
    ) -> Result<File, Fault> {
        let (draft, path) = (self.path(Shelf::Drafts, id), self.path(shelf, id));
        let write = || -> io::Result<File> {
            let mut file = File::create(&draft)?;
            file.lock()?;
            file.write_all(&serde_json::to_vec(value)?)?;
            file.sync_data()?;
            fs::rename(&draft, &path)?;
            sync_folder(&self.shelf(shelf))?;
            Ok(file)
        };
        write().at(&path)
    }

    pub fn remove(&self, shelf: Shelf, id: &SubmissionId) {
        // What stays is found to be finished, and removed, by a later follower.
        let _ = fs::remove_file(self.path(shelf, id));
    }

    /// The record goes first and for good: without its progress it would be followed from the start.
    pub fn forget(&self, id: &SubmissionId) {
        self.remove(Shelf::Following, id);
        if !self.has(Shelf::Following, id) && sync_folder(&self.shelf(Shelf::Following)).is_ok() {
            self.remove(Shelf::Progress, id);
        }
        self.remove(Shelf::Troubles, id);
    }

    fn shelf(&self, shelf: Shelf) -> PathBuf {
        self.0.join(format!("{shelf:?}").to_lowercase())
    }
}

/// Makes the names in it outlast a power cut.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    match File::open(path)?.sync_all() {
        // Some network file systems have no such call.
        Err(error) if error.kind() == ErrorKind::InvalidInput => Ok(()),
        outcome => outcome,
    }
}
