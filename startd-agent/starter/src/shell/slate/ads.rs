//! The two files in which a job can read its own ad and its machine's.
//!
//! Making a file costs far more than writing it, so they are kept open and written anew for each
//! job. No name is opened that a job may have made.

use std::{
    ffi::{CStr, OsStr},
    fs::File,
    io::{self, Seek},
    os::unix::{
        ffi::OsStrExt,
        fs::{FileExt, MetadataExt},
    },
    path::{Path, PathBuf},
};

use kondor_protocol::v1::Attribute;
use rustix::fs::{AtFlags, Mode, OFlags, openat, statat};

use super::{inode::Inode, tree};

const NAMES: [&CStr; 2] = [c"job.ad", c"machine.ad"];

pub struct AdFiles {
    folder: Inode,
    machine_ad: String,
    /// By [`NAMES`], each with its inode's number.
    files: Vec<(Inode, u64)>,
}

impl AdFiles {
    /// The job's and the machine's.
    pub fn paths(folder: &Path) -> [PathBuf; 2] {
        NAMES.map(|name| folder.join(OsStr::from_bytes(name.to_bytes())))
    }

    pub fn create(folder: &Path, machine_ad: &str) -> io::Result<Self> {
        let machine_ad = machine_ad.lines().flat_map(|line| [line, "\n"]).collect();
        let folder = Inode::record(File::open(folder)?)?;
        let mut ads = Self { folder, machine_ad, files: Vec::new() };
        ads.replace_files()?;
        Ok(ads)
    }

    /// Also undoes what the last job did to the folder. No other process may be alive.
    pub fn write(&mut self, attributes: &[Attribute]) -> io::Result<()> {
        self.folder.restore()?;
        if self.are_in_place() {
            self.remove_all_but(&NAMES)?;
        } else {
            self.replace_files()?;
        }
        let mut job_ad = String::new();
        for Attribute { name, expression } in attributes {
            job_ad.push_str(name);
            job_ad.push_str(" =");
            job_ad.extend(expression.lines().flat_map(|line| [" ", line]).chain(["\n"]));
        }
        for ((inode, _), text) in self.files.iter().zip([&job_ad, &self.machine_ad]) {
            if inode.restore()?.len() > text.len() as u64 {
                inode.file().set_len(text.len() as u64)?;
            }
            inode.file().write_all_at(text.as_bytes(), 0)?;
        }
        Ok(())
    }

    fn are_in_place(&self) -> bool {
        NAMES.iter().zip(&self.files).all(|(name, (_, number))| {
            let found = statat(self.folder.file(), *name, AtFlags::SYMLINK_NOFOLLOW);
            found.is_ok_and(|it| it.st_ino == *number)
        })
    }

    fn replace_files(&mut self) -> io::Result<()> {
        self.remove_all_but(&[])?;
        let create = |name: &&CStr| {
            let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
            let file = File::from(openat(self.folder.file(), *name, flags, Mode::from(0o644))?);
            let number = file.metadata()?.ino();
            Ok((Inode::record(file)?, number))
        };
        self.files = NAMES.iter().map(create).collect::<io::Result<_>>()?;
        Ok(())
    }

    fn remove_all_but(&self, kept: &[&CStr]) -> io::Result<()> {
        let mut folder = self.folder.file();
        folder.rewind()?;
        tree::empty(folder, |name| kept.contains(&name))
    }
}
