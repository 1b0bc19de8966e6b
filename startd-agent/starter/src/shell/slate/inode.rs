//! A file or folder that stays, while what jobs did to its mode and extended attributes goes.

use std::{
    fs::{File, Metadata, Permissions},
    io,
};

use rustix::{
    fs::{flistxattr, fremovexattr},
    io::Errno,
};

/// A job that leaves a longer list of attributes retires its slot.
const MAX_NAMES_BYTES: usize = 4096;

pub struct Inode {
    file: File,
    permissions: Permissions,
    /// Such as an SELinux label.
    attributes: Vec<Vec<u8>>,
}

impl Inode {
    pub fn record(file: File) -> io::Result<Self> {
        Ok(Self {
            permissions: file.metadata()?.permissions(),
            attributes: attributes(&file)?,
            file,
        })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Gives the metadata as the job left it.
    pub fn restore(&self) -> io::Result<Metadata> {
        let metadata = self.file.metadata()?;
        if metadata.permissions() != self.permissions {
            self.file.set_permissions(self.permissions.clone())?;
        }
        for name in attributes(&self.file)? {
            if !self.attributes.contains(&name) {
                fremovexattr(&self.file, name)?;
            }
        }
        Ok(metadata)
    }
}

fn attributes(file: &File) -> io::Result<Vec<Vec<u8>>> {
    let mut list = [0u8; MAX_NAMES_BYTES];
    let length = match flistxattr(file, &mut list) {
        Err(Errno::NOTSUP) => 0,
        other => other?,
    };
    let names = list[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty());
    Ok(names.map(Vec::from).collect())
}
