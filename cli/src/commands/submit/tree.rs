//! The local files and folders that go into one upload.

use std::{
    collections::BTreeMap,
    fs::{self, File, Metadata},
    io::{self, ErrorKind},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use glob::{MatchOptions, Pattern};
use kondor_protocol::{limits::MAX_LISTED_FILES, paths};
use walkdir::WalkDir;

use super::{Fault, variables::ANY};

/// By their paths in the upload.
pub type Entries = BTreeMap<String, Entry>;

pub enum Entry {
    File(LocalFile),
    EmptyFolder,
}

#[derive(Clone)]
pub struct LocalFile {
    pub path: PathBuf,
    /// As it was when the file was found.
    stamp: Stamp,
    is_executable: bool,
}

/// A size, and the time of the last change.
type Stamp = (u64, i64, i64);

fn stamp(metadata: &Metadata) -> Stamp {
    (metadata.len(), metadata.mtime(), metadata.mtime_nsec())
}

impl LocalFile {
    pub fn size(&self) -> u64 {
        self.stamp.0
    }

    pub fn is_executable(&self) -> bool {
        self.is_executable
    }

    /// Reads from the file, and fails if it is no longer as it was found.
    pub fn read<T>(&self, read: impl FnOnce(&File) -> io::Result<T>) -> Result<T, Fault> {
        let outcome = File::open(&self.path).and_then(|file| read(&file));
        let now = fs::metadata(&self.path).map_err(Fault::reading(&self.path))?;
        if stamp(&now) != self.stamp {
            return Err(Fault::Changed(self.path.clone()));
        }
        outcome.map_err(Fault::reading(&self.path))
    }
}

pub struct Tree {
    follow_links: bool,
    entries: Entries,
}

impl Tree {
    pub fn new(follow_links: bool) -> Self {
        Self { follow_links, entries: Entries::new() }
    }

    pub fn into_entries(self) -> Entries {
        self.entries
    }

    /// Adds a file, or a folder with all that is in it. `top` may be a link, as the user named it.
    pub fn add(&mut self, top: &Path, listed_as: &str) -> Result<(), Fault> {
        for found in WalkDir::new(top).follow_links(true) {
            let found = found.map_err(walk_fault)?;
            let path = found.path();
            if found.depth() > 0 && found.path_is_symlink() {
                self.check_link(path, top)?;
            }
            let below = path.strip_prefix(top).ok().and_then(Path::to_str);
            let listed = match below.ok_or_else(|| Fault::NotUtf8(path.into()))? {
                "" => listed_as.to_owned(),
                below => format!("{listed_as}/{below}"),
            };
            paths::check(&listed).map_err(|why| Fault::Name { path: path.into(), why })?;
            let entry = match found.metadata().map_err(walk_fault)? {
                metadata if metadata.is_dir() => Entry::EmptyFolder,
                metadata if metadata.is_file() => {
                    let is_executable = metadata.mode() & 0o100 != 0;
                    Entry::File(LocalFile {
                        path: path.into(),
                        stamp: stamp(&metadata),
                        is_executable,
                    })
                }
                _ => return Err(Fault::Special(path.into())),
            };
            if let Some((parent, _)) = listed.rsplit_once('/') {
                self.entries.remove(parent);
            }
            self.entries.insert(listed, entry);
            if self.entries.len() > MAX_LISTED_FILES {
                return Err(Fault::TooManyFiles);
            }
        }
        Ok(())
    }

    /// Whatever its mode is here.
    pub fn make_executable(&mut self, listed_as: &str) {
        if let Some(Entry::File(file)) = self.entries.get_mut(listed_as) {
            file.is_executable = true;
        }
    }

    /// The paths below `root` that a path with [`ANY`] in it could be, as `*` is in a shell.
    pub fn matches(&self, root: &Path, pattern: &str) -> Result<Vec<String>, Fault> {
        let mut found = vec![String::new()];
        for part in pattern.split_inclusive('/') {
            let (name, slash) = part.strip_suffix('/').map_or((part, ""), |name| (name, "/"));
            let mut longer = Vec::new();
            for above in found {
                let names = match name.contains(ANY) {
                    true => self.matching_names(&root.join(&above), name)?,
                    false => vec![name.to_owned()],
                };
                longer.extend(names.iter().map(|name| format!("{above}{name}{slash}")));
                if longer.len() > MAX_LISTED_FILES {
                    return Err(Fault::TooManyFiles);
                }
            }
            // What can't be looked at stays, so that the reason is reported.
            longer.retain(|path| match root.join(path).symlink_metadata() {
                Err(error) => {
                    !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
                }
                Ok(_) => true,
            });
            found = longer;
        }
        Ok(found)
    }

    fn matching_names(&self, folder: &Path, pattern: &str) -> Result<Vec<String>, Fault> {
        let mut glob = Pattern::escape(pattern);
        // Two stars in a row would mean something else.
        while glob.contains("\0\0") {
            glob = glob.replace("\0\0", "\0");
        }
        let glob = Pattern::new(&glob.replace(ANY, "*")).unwrap_or_default();
        let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
        let mut names = Vec::new();
        for entry in fs::read_dir(folder).map_err(Fault::reading(folder))? {
            let entry = entry.map_err(Fault::reading(folder))?;
            let Ok(name) = entry.file_name().into_string() else { continue };
            if glob.matches_with(&name, options) {
                if entry.path().is_symlink() {
                    self.check_link(&entry.path(), folder)?;
                }
                names.push(name);
            }
        }
        Ok(names)
    }

    fn check_link(&self, link: &Path, folder: &Path) -> Result<(), Fault> {
        let resolve = |path: &Path| path.canonicalize().map_err(Fault::reading(path));
        let target = resolve(link)?;
        match self.follow_links || target.starts_with(resolve(folder)?) {
            true => Ok(()),
            false => Err(Fault::LinkLeadsOut { link: link.into(), target }),
        }
    }
}

fn walk_fault(error: walkdir::Error) -> Fault {
    let path = error.path().map(PathBuf::from).unwrap_or_default();
    let why = error.into_io_error();
    let why = why.unwrap_or_else(|| io::Error::other("it is a link to a folder that it is in"));
    Fault::Unreadable { path, why }
}
