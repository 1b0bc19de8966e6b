//! A folder, and the only way to what is below it: one name at a time, and through no link.
//!
//! The job has the starter's own user, so a mode that it took away is simply given back.

use std::{
    ffi::OsStr,
    fs::File,
    io,
    mem::MaybeUninit,
    ops::ControlFlow,
    os::{
        fd::{AsFd, BorrowedFd, OwnedFd},
        unix::ffi::OsStrExt,
    },
    path::Path,
};

use rustix::{
    fs::{
        AtFlags, CWD, FileType, Mode, OFlags, RawDir, SeekFrom, Stat, chmodat, mkdirat, openat,
        seek, statat, unlinkat,
    },
    io::Errno,
};

pub struct Folder(OwnedFd);

impl Folder {
    /// `below` has only plain names.
    pub fn open(scratch: &Path, below: &Path) -> io::Result<Self> {
        let scratch = Self(open(CWD, scratch.as_os_str(), FileType::Directory)?);
        below.iter().try_fold(scratch, |folder, name| folder.child(name))
    }

    // The paths that the next five take have passed `paths::check`.

    pub fn status(&self, path: &str) -> io::Result<Stat> {
        self.at_parent(path, Self::child, |parent, name| status(parent.0.as_fd(), name))
    }

    pub fn enter(&self, path: &str) -> io::Result<Self> {
        self.at_parent(path, Self::child, Self::child)
    }

    pub fn read(&self, path: &str) -> io::Result<File> {
        let read = |parent: &Self, name: &_| open(parent.0.as_fd(), name, FileType::RegularFile);
        self.at_parent(path, Self::child, read).map(File::from)
    }

    pub fn make_folder(&self, path: &str) -> io::Result<()> {
        self.at_parent(path, Self::make_child, Self::make_child).map(drop)
    }

    /// Replaces any file or link of that name.
    pub fn create(&self, path: &str, is_executable: bool) -> io::Result<File> {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let mode = Mode::from(if is_executable { 0o777 } else { 0o666 });
        self.at_parent(path, Self::make_child, |Self(parent), name| {
            let file = match openat(parent, name, flags, mode) {
                Err(Errno::EXIST) => unlinkat(parent, name, AtFlags::empty())
                    .and_then(|()| openat(parent, name, flags, mode)),
                other => other,
            };
            Ok(file?.into())
        })
    }

    /// Shows each entry to `visit`, until that breaks off.
    pub fn list(
        &self,
        mut visit: impl FnMut(&OsStr, &Stat) -> ControlFlow<()>,
    ) -> io::Result<ControlFlow<()>> {
        seek(&self.0, SeekFrom::Start(0))?;
        let mut buffer = [MaybeUninit::uninit(); 8192];
        let mut entries = RawDir::new(&self.0, &mut buffer);
        while let Some(entry) = entries.next().transpose()? {
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            if name != "." && name != ".." && visit(name, &status(self.0.as_fd(), name)?).is_break()
            {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn at_parent<T>(
        &self,
        path: &str,
        step: fn(&Self, &OsStr) -> io::Result<Self>,
        then: impl FnOnce(&Self, &OsStr) -> io::Result<T>,
    ) -> io::Result<T> {
        let mut names = path.split('/').map(OsStr::new);
        let last = names.next_back().unwrap_or_default();
        let mut parent = None;
        for name in names {
            parent = Some(step(parent.as_ref().unwrap_or(self), name)?);
        }
        then(parent.as_ref().unwrap_or(self), last)
    }

    fn child(&self, name: &OsStr) -> io::Result<Self> {
        open(self.0.as_fd(), name, FileType::Directory).map(Self)
    }

    fn make_child(&self, name: &OsStr) -> io::Result<Self> {
        match mkdirat(&self.0, name, Mode::from(0o777)) {
            Ok(()) | Err(Errno::EXIST) => self.child(name),
            Err(error) => Err(error.into()),
        }
    }
}

pub fn kind(status: &Stat) -> FileType {
    FileType::from_raw_mode(status.st_mode)
}

pub fn not_a_file() -> io::Error {
    io::Error::other("it is not a regular file")
}

pub fn is_a_link() -> io::Error {
    io::Error::other("it is a symbolic link or is behind one, and those are never followed")
}

fn status(parent: BorrowedFd, name: &OsStr) -> io::Result<Stat> {
    Ok(statat(parent, name, AtFlags::SYMLINK_NOFOLLOW)?)
}

fn open(parent: BorrowedFd, name: &OsStr, wanted: FileType) -> io::Result<OwnedFd> {
    let status = status(parent, name)?;
    let needed = match (kind(&status), wanted) {
        (FileType::Symlink, _) => return Err(is_a_link()),
        (FileType::Directory, FileType::Directory) => Mode::RUSR | Mode::XUSR,
        (FileType::RegularFile, FileType::RegularFile) => Mode::RUSR,
        (_, FileType::Directory) => return Err(Errno::NOTDIR.into()),
        _ => return Err(not_a_file()),
    };
    let mode = Mode::from_raw_mode(status.st_mode);
    if !mode.contains(needed) {
        chmodat(parent, name, mode | needed, AtFlags::empty())?;
    }
    let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(openat(parent, name, flags, Mode::empty())?)
}
