//! The store and the spool of one moment, as a `.tar.gz` of their files.

mod pack;
mod unpack;

use std::{fs, io, path::Path};

use kondor_daemon::innermost;
use kondor_spool::database::Unusable;

pub use pack::Snapshot;
pub use unpack::{finish_restore, unpack};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("a backup needs {0} bytes free on the access point's volume while it is taken")]
    NoRoom(u64),
    #[error("it has {0:?}, which is not in a backup of Kondor's")]
    Foreign(String),
    #[error(transparent)]
    Unusable(#[from] Unusable),
    #[error(transparent)]
    Spool(#[from] kondor_spool::Error),
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    /// The `tar` crate names the file in an error, and leaves the cause to its source.
    #[error("{}", innermost(.0))]
    Io(#[from] io::Error),
}

fn remove_if_present(path: &Path) -> io::Result<()> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

/// A folder of work in progress, which goes when this is dropped or the schedd starts.
struct Scratch(std::path::PathBuf);

impl Scratch {
    const PARENT: &str = "scratch";

    fn new(data: &Path, id: u64) -> io::Result<Self> {
        let folder = data.join(Self::PARENT).join(id.to_string());
        fs::create_dir_all(&folder).map(|()| Self(folder))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Err(error) = remove_if_present(&self.0) {
            tracing::warn!(%error, "could not remove a backup's copy");
        }
    }
}
