//! The bytes of one upload, or of all the files of one save end to end. Small contents are kept in
//! their row, so that they cost a share of one commit. The others are files, named by the row's id.

use std::{
    fs::{self, File},
    io,
    mem::take,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use kondor_protocol::limits::MAX_CHUNK_BYTES;
use tokio::runtime::Handle;

use crate::{Error, Volume, blocking, quota::Charge};

pub const MAX_INLINE_BYTES: usize = MAX_CHUNK_BYTES;
/// A long sync would delay the queue's commits, which are on the same volume.
const MAX_UNSYNCED_BYTES: u64 = 8 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ContentId(pub u64);

pub struct Folder {
    path: PathBuf,
    handle: File,
    last_id: AtomicU64,
    runtime: Handle,
}

impl Folder {
    /// Removes the files that a crash left without a row.
    pub fn open(
        path: &Path,
        last_id: ContentId,
        mut has_row: impl FnMut(ContentId) -> Result<bool, Error>,
    ) -> Result<Arc<Self>, Error> {
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            let id = entry.file_name().to_str().and_then(|name| name.parse().ok());
            if let Some(id) = id
                && !has_row(ContentId(id))?
            {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(Arc::new(Self {
            path: path.to_owned(),
            handle: File::open(path)?,
            last_id: AtomicU64::new(last_id.0),
            runtime: Handle::current(),
        }))
    }

    pub fn check_room(&self, wanted: u64) -> Result<(), Error> {
        if wanted > Volume::of(&self.handle)?.room_for_files() {
            return Err(Error::VolumeFull);
        }
        Ok(())
    }

    /// `inline` is what the row holds.
    pub fn content(&self, id: ContentId, inline: Option<Vec<u8>>) -> Result<Content, Error> {
        if let Some(data) = inline {
            return Ok(Content::Inline(data));
        }
        match File::open(self.file(id)) {
            Ok(file) => Ok(Content::File(Arc::new(file))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Err(Error::Lost(error.to_string()))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// In the background, as a large file takes a while.
    pub fn remove(&self, id: ContentId) {
        let path = self.file(id);
        self.runtime.spawn_blocking(move || {
            if let Err(error) = fs::remove_file(&path) {
                tracing::warn!(%error, path = %path.display(), "could not remove a file");
            }
        });
    }

    fn file(&self, id: ContentId) -> PathBuf {
        self.path.join(id.0.to_string())
    }
}

/// It stays readable if it is deleted meanwhile.
pub enum Content {
    Inline(Vec<u8>),
    File(Arc<File>),
}

impl Content {
    /// The bytes from `start` to `end`, but no more than `most`.
    pub async fn read(&self, start: u64, end: u64, most: usize) -> Result<Vec<u8>, Error> {
        let length = end.saturating_sub(start).min(most as u64) as usize;
        match self {
            Self::Inline(data) => {
                let part = data.get(start as usize..).and_then(|rest| rest.get(..length));
                Ok(part.ok_or(io::Error::from(io::ErrorKind::UnexpectedEof))?.to_vec())
            }
            Self::File(file) => {
                let file = file.clone();
                blocking(move || {
                    let mut data = vec![0; length];
                    file.read_exact_at(&mut data, start)?;
                    Ok(data)
                })
                .await
            }
        }
    }
}

/// Content on its way in. Dropping it undoes its file and its charge, unless it has been kept.
pub struct Draft {
    pub id: ContentId,
    pub charge: Charge,
    /// The part of the charge that is for the rows which describe it.
    pub entry_bytes: u64,
    folder: Arc<Folder>,
    length: u64,
    unsynced: u64,
    inline: Vec<u8>,
    file: Option<File>,
    has_row: bool,
}

impl Draft {
    pub fn new(folder: &Arc<Folder>, charge: Charge) -> Self {
        Self {
            id: ContentId(folder.last_id.fetch_add(1, Ordering::Relaxed) + 1),
            charge,
            entry_bytes: 0,
            folder: folder.clone(),
            length: 0,
            unsynced: 0,
            inline: Vec::new(),
            file: None,
            has_row: false,
        }
    }

    /// Goes on with the file of a row, whose first `length` bytes are stored.
    pub fn resume(&mut self, id: ContentId, length: u64) -> io::Result<()> {
        self.file = Some(File::options().write(true).open(self.folder.file(id))?);
        (self.id, self.length, self.has_row) = (id, length, true);
        Ok(())
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn inline(&self) -> Option<&[u8]> {
        self.file.is_none().then_some(&self.inline)
    }

    /// Blocks only past `MAX_INLINE_BYTES`.
    pub fn append(&mut self, data: &[u8]) -> io::Result<()> {
        if self.inline.len() + data.len() > MAX_INLINE_BYTES {
            self.move_to_file()?;
        }
        match &self.file {
            Some(file) => file.write_all_at(data, self.length)?,
            None => self.inline.extend_from_slice(data),
        }
        self.length += data.len() as u64;
        self.unsynced += data.len() as u64;
        if self.unsynced >= MAX_UNSYNCED_BYTES {
            self.sync()?;
        }
        Ok(())
    }

    pub fn move_to_file(&mut self) -> io::Result<()> {
        if self.file.is_none() {
            let file = self.file.insert(File::create(self.folder.file(self.id))?);
            file.write_all_at(&take(&mut self.inline), 0)?;
            self.folder.handle.sync_all()?;
        }
        Ok(())
    }

    pub fn sync(&mut self) -> io::Result<()> {
        self.unsynced = 0;
        self.file.as_ref().map_or(Ok(()), File::sync_data)
    }

    /// Its row has been committed.
    pub fn keep(mut self) {
        self.has_row = true;
        self.charge.keep();
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if self.file.take().is_some() && !self.has_row {
            self.folder.remove(self.id);
        }
    }
}
