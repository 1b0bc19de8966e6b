//! The rows of uploads and of sealed Listings.

use std::time::{Duration, SystemTime};

use kondor_protocol::v1::FileEntry;
use rusqlite::params;

use super::{Change, View};
use crate::{
    Error,
    contents::{Content, ContentId, Draft},
};

/// How long an upload is kept after it was last sent, asked about or used by a batch.
const LIFETIME: Duration = Duration::from_hours(24);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    pub namespace: String,
    pub sha256: String,
}

#[derive(Clone, Copy)]
pub struct Upload {
    pub id: ContentId,
    pub size: u64,
    pub received: u64,
    pub is_sealed: bool,
}

/// What an upload is to one batch.
#[derive(Clone, Copy, Default)]
pub struct Standing {
    pub is_listing: bool,
    pub is_member: bool,
}

impl Upload {
    pub fn is_whole(&self) -> bool {
        self.received == self.size
    }
}

impl View<'_> {
    pub fn upload(&self, namespace: &str, sha256: &str) -> Result<Option<Upload>, Error> {
        let mut found = self.all(
            "SELECT id, size, bytes, is_sealed FROM uploads JOIN contents USING (id)
             WHERE uploads.namespace = ? AND sha256 = ?",
            [namespace, sha256],
            |row| {
                let (id, size, received, is_sealed) = row.try_into()?;
                Ok(Upload { id: ContentId(id), size, received, is_sealed })
            },
        )?;
        Ok(found.pop())
    }

    pub fn open_upload(&self, name: &Name) -> Result<(Upload, Content), Error> {
        let upload = self.whole_upload(name)?;
        Ok((upload, self.content(upload.id)?))
    }

    /// Whether an upload is a sealed Listing of the batch, and whether it is a file in one.
    /// `latest` is the Listing that the batch names now, which its `uses` may still lack.
    pub fn standing(&self, name: &Name, batch: u64, latest: &str) -> Result<Standing, Error> {
        let mut found = self.all(
            "SELECT max(listing.id = it.id), max(EXISTS (
                 SELECT 1 FROM members WHERE members.listing = listing.id AND upload = it.id))
             FROM uploads AS it CROSS JOIN uploads AS listing
             WHERE it.namespace = ?1 AND it.sha256 = ?2 AND listing.namespace = ?1 AND listing.is_sealed
                 AND listing.sha256 IN (SELECT ?4 UNION SELECT sha256 FROM uses WHERE cluster = ?3)",
            params![name.namespace, name.sha256, batch as i64, latest],
            |row| {
                let (is_listing, is_member): (Option<_>, Option<_>) = row.try_into()?;
                Ok(Standing { is_listing: is_listing == Some(true), is_member: is_member == Some(true) })
            },
        )?;
        Ok(found.pop().unwrap_or_default())
    }

    fn whole_upload(&self, name: &Name) -> Result<Upload, Error> {
        let upload = self.upload(&name.namespace, &name.sha256)?.filter(Upload::is_whole);
        upload.ok_or_else(|| Error::NoSuchUpload(name.sha256.clone()))
    }
}

impl Change<'_> {
    pub fn add_upload(&mut self, name: &Name, size: u64, draft: Draft) -> Result<(), Error> {
        let id = self.keep(draft)?;
        self.run(
            "INSERT INTO uploads (id, namespace, sha256, size, kept_until) VALUES (?, ?, ?, ?, ?)",
            params![id.0, name.namespace, name.sha256, size, end_of_life()],
        )
    }

    pub fn extend_upload(&mut self, name: &Name, draft: Draft) -> Result<(), Error> {
        // It can have expired since it was looked up.
        self.view.upload(&name.namespace, &name.sha256)?.ok_or(Error::Gap(0))?;
        let id = self.keep(draft)?;
        self.renew(id)
    }

    pub fn renew(&self, id: ContentId) -> Result<(), Error> {
        self.run(
            "UPDATE uploads SET kept_until = ?, is_spent = 0 WHERE id = ?",
            [end_of_life(), id.0],
        )
    }

    pub fn seal(&self, name: &Name, files: &[FileEntry]) -> Result<(), Error> {
        let listing = self.view.whole_upload(name)?;
        if !listing.is_sealed {
            let members = files.iter().map(|file| self.member(&name.namespace, file));
            for member in members.collect::<Result<Vec<_>, _>>()? {
                self.run("INSERT OR IGNORE INTO members VALUES (?, ?)", [listing.id.0, member.0])?;
            }
            self.run("UPDATE uploads SET is_sealed = 1 WHERE id = ?", [listing.id.0])?;
        }
        self.renew(listing.id)
    }

    fn member(&self, namespace: &str, file: &FileEntry) -> Result<ContentId, Error> {
        match self.view.upload(namespace, &file.sha256)? {
            Some(upload) if upload.is_whole() && upload.size == file.size => Ok(upload.id),
            _ => Err(Error::Incomplete(file.path.clone())),
        }
    }
}

pub(super) fn end_of_life() -> u64 {
    unix_seconds(SystemTime::now() + LIFETIME)
}

pub(super) fn unix_seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_secs())
}
