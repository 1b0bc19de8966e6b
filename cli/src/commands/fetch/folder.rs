//! An open folder, below which no link is followed.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
    os::fd::OwnedFd,
    path::Path,
};

use rustix::{
    fs::{AtFlags, FileType, Mode, OFlags, mkdirat, openat, renameat, statat, unlinkat},
    io::Errno,
};

/// Each `name` is one part of a path.
pub struct Folder(OwnedFd);

impl Folder {
    /// The path itself may have links: the user named it.
    pub fn create(path: &Path) -> io::Result<Self> {
        fs::create_dir_all(path)?;
        Ok(Self(File::open(path)?.into()))
    }

    /// Opens a folder below this one, and makes those that are missing. `""` is this one.
    pub fn descend(&self, path: &str) -> io::Result<Self> {
        let mut folder = Self(self.0.try_clone()?);
        for name in path.split_terminator('/') {
            if !folder.has(name, FileType::Directory)? {
                match mkdirat(&folder.0, name, Mode::from_raw_mode(0o777)) {
                    Ok(()) | Err(Errno::EXIST) => {}
                    Err(error) => return Err(error.into()),
                }
            }
            folder = Self(folder.open(name, OFlags::RDONLY | OFlags::DIRECTORY, Mode::empty())?);
        }
        Ok(folder)
    }

    pub fn has_file(&self, name: &str) -> io::Result<bool> {
        self.has(name, FileType::RegularFile)
    }

    pub fn read(&self, name: &str) -> io::Result<File> {
        Ok(self.open(name, OFlags::RDONLY, Mode::empty())?.into())
    }

    /// Opens a file for reading and appending, and makes it if it is missing.
    pub fn append(&self, name: &str, is_executable: bool) -> io::Result<File> {
        self.has_file(name)?;
        let mode = Mode::from_raw_mode(if is_executable { 0o777 } else { 0o666 });
        Ok(self.open(name, OFlags::RDWR | OFlags::APPEND | OFlags::CREATE, mode)?.into())
    }

    pub fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        Ok(renameat(&self.0, from, &self.0, to)?)
    }

    pub fn remove(&self, name: &str) -> io::Result<()> {
        Ok(unlinkat(&self.0, name, AtFlags::empty())?)
    }

    /// Moves a file to the first free numbered name, as `cp --backup=numbered` writes them.
    pub fn set_aside(&self, name: &str) -> io::Result<String> {
        let mut number = 1u64;
        loop {
            let spare = format!("{name}.~{number}~");
            if self.type_of(&spare)?.is_none() {
                return self.rename(name, &spare).map(|()| spare);
            }
            number += 1;
        }
    }

    /// Fails if something else has the name.
    fn has(&self, name: &str, wanted: FileType) -> io::Result<bool> {
        let what = match self.type_of(name)? {
            None => return Ok(false),
            Some(found) if found == wanted => return Ok(true),
            Some(FileType::Symlink) => "a link, which is not followed",
            Some(FileType::Directory) => "a folder",
            Some(FileType::RegularFile) => "a file",
            Some(_) => "a special file",
        };
        Err(io::Error::new(ErrorKind::AlreadyExists, format!("{name} is in the way: it is {what}")))
    }

    fn type_of(&self, name: &str) -> io::Result<Option<FileType>> {
        match statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW) {
            Ok(stat) => Ok(Some(FileType::from_raw_mode(stat.st_mode))),
            Err(Errno::NOENT) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    fn open(&self, name: &str, flags: OFlags, mode: Mode) -> io::Result<OwnedFd> {
        Ok(openat(&self.0, name, flags | OFlags::NOFOLLOW | OFlags::CLOEXEC, mode)?)
    }
}

/// Whether every other file would fail in the same way.
pub fn is_unwritable(error: &io::Error) -> bool {
    use ErrorKind::{QuotaExceeded, ReadOnlyFilesystem, StorageFull};
    matches!(error.kind(), StorageFull | QuotaExceeded | ReadOnlyFilesystem)
}
