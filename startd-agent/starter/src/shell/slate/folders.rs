//! A folder that is emptied after each job.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::{OsStr, OsString},
    fs::File,
    io::{self, Seek},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use rustix::fs::{AtFlags, statat};

use super::{inode::Inode, tree};
use crate::shell::if_present;

pub struct Folder {
    path: PathBuf,
    /// Held open, so that no link or rename can lead the starter elsewhere.
    inode: Inode,
    kept: BTreeMap<OsString, Identity>,
}

#[derive(PartialEq)]
struct Identity {
    device: u64,
    inode: u64,
}

impl Folder {
    pub fn record(path: &Path, names: BTreeSet<OsString>) -> io::Result<Self> {
        let inode = Inode::record(File::open(path)?)?;
        let mut kept = BTreeMap::new();
        for name in names {
            // The mount table also lists mounts that later ones have hidden.
            if let Some(identity) = identify(inode.file(), &name)? {
                kept.insert(name, identity);
            }
        }
        Ok(Self { path: path.into(), inode, kept })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn empty(&self) -> io::Result<()> {
        self.inode.restore()?;
        let mut folder = self.inode.file();
        // A job can't move a mount point, but it can move the folder that holds one.
        for (name, identity) in &self.kept {
            if identify(folder, name)?.as_ref() != Some(identity) {
                return Err(io::Error::other(format!(
                    "{name:?}, which leads to a volume, has moved"
                )));
            }
        }
        folder.rewind()?;
        tree::empty(folder, |name| self.kept.contains_key(OsStr::from_bytes(name.to_bytes())))
    }
}

fn identify(folder: &File, name: &OsStr) -> io::Result<Option<Identity>> {
    let status = if_present(statat(folder, name, AtFlags::SYMLINK_NOFOLLOW).map_err(Into::into))?;
    Ok(status.map(|it| Identity { device: it.st_dev, inode: it.st_ino }))
}
