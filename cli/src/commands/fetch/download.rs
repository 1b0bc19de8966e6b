//! One output on its way to its name, which it gets only when it is whole.

use std::{
    fs::{File, TryLockError},
    io::{self, Write},
    sync::Arc,
};

use http::StatusCode;
use kondor_crds::queue::StoredOutput;
use kondor_protocol::limits::MAX_DOWNLOAD_BYTES;

use super::folder::Folder;
use crate::{
    cluster::Cluster,
    error::Error,
    transfer::{Sha256, Transfer, off_thread},
};

const PART_PREFIX: &str = ".kondor-";
const PART_SUFFIX: &str = ".part";

pub struct Downloader<'a> {
    pub cluster: &'a Cluster,
    pub batch: &'a str,
    pub transfer: Transfer,
    pub overwrite: bool,
}

pub enum Fetched {
    Folder,
    Present,
    File { set_aside: Option<String> },
}

#[derive(Debug, thiserror::Error)]
pub enum Setback {
    #[error(transparent)]
    Cluster(Error),
    #[error(transparent)]
    Disk(#[from] io::Error),
    #[error("it is no longer in the spool, as when its job is run again: {0}")]
    Gone(String),
    #[error("what arrived does not have the size and the hash that the job reported")]
    Damaged,
    #[error("another fetch is writing it")]
    Busy,
    #[error("such names are kept for unfinished downloads")]
    Reserved,
}

impl Downloader<'_> {
    /// `place` has passed `paths::check`.
    pub async fn fetch(
        &self,
        root: Arc<Folder>,
        output: &StoredOutput,
        place: &str,
    ) -> Result<Fetched, Setback> {
        let (place, wanted) = (place.to_owned(), output.clone());
        if output.folder {
            off_thread(move || root.descend(&place)).await?;
            return Ok(Fetched::Folder);
        }
        let Some(mut part) = off_thread(move || Part::open(&root, &place, &wanted)).await? else {
            self.transfer.meter.dec_length(output.size);
            return Ok(Fetched::Present);
        };
        let resumed_at = part.length;
        self.transfer.meter.dec_length(resumed_at);
        part = self.fill(part, output).await?;
        // The beginning may have been an earlier attempt's.
        if resumed_at > 0 && !part.is(output) {
            self.transfer.meter.inc_length(output.size);
            part.empty()?;
            part = self.fill(part, output).await?;
        }
        if !part.is(output) {
            part.folder.remove(&part.part_name)?;
            return Err(Setback::Damaged);
        }
        let overwrite = self.overwrite;
        Ok(Fetched::File { set_aside: off_thread(move || part.finish(overwrite)).await? })
    }

    async fn fill(&self, mut part: Part, output: &StoredOutput) -> Result<Part, Setback> {
        while part.length < output.size {
            let expected = (output.size - part.length).min(MAX_DOWNLOAD_BYTES as u64);
            let read = async || self.cluster.output_content(self.batch, output, part.length).await;
            let data = self.transfer.call(expected, read).await.map_err(|error| match error {
                Error::Refused { code: StatusCode::NOT_FOUND, message, .. } => {
                    Setback::Gone(message)
                }
                error => Setback::Cluster(error),
            })?;
            if data.is_empty() {
                break;
            }
            self.transfer.meter.inc(data.len() as u64);
            part = off_thread(move || part.append(&data).map(|()| part)).await?;
        }
        Ok(part)
    }
}

/// The hidden file, beside the output's own name, that holds what has arrived.
struct Part {
    folder: Folder,
    name: String,
    part_name: String,
    file: File,
    length: u64,
    hash: Sha256,
}

impl Part {
    /// `None` if the output is there already.
    fn open(root: &Folder, place: &str, output: &StoredOutput) -> Result<Option<Self>, Setback> {
        let (above, name) = place.rsplit_once('/').unwrap_or(("", place));
        if name.starts_with(PART_PREFIX) && name.ends_with(PART_SUFFIX) {
            return Err(Setback::Reserved);
        }
        let folder = root.descend(above)?;
        if folder.has_file(name)? {
            let file = folder.read(name)?;
            if file.metadata()?.len() == output.size
                && Sha256::of_reader(file)?.hex() == output.sha256
            {
                return Ok(None);
            }
        }
        // By hash, as the name may be as long as a name can be.
        let part_name =
            format!("{PART_PREFIX}{:.16}{PART_SUFFIX}", Sha256::of(name.as_bytes()).hex());
        let file = folder.append(&part_name, output.executable)?;
        // Some shared file systems have no locks, which is no reason not to fetch.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(Setback::Busy);
        }
        let (length, hash) = (file.metadata()?.len(), Sha256::of_reader(&file)?);
        let mut part = Self { folder, name: name.into(), part_name, file, length, hash };
        if part.length > output.size {
            part.empty()?;
        }
        Ok(Some(part))
    }

    fn is(&self, output: &StoredOutput) -> bool {
        self.length == output.size && self.hash.hex() == output.sha256
    }

    fn append(&mut self, data: &[u8]) -> io::Result<()> {
        self.hash.update(data);
        self.length += data.len() as u64;
        self.file.write_all(data)
    }

    fn empty(&mut self) -> io::Result<()> {
        (self.length, self.hash) = (0, Sha256::of(&[]));
        self.file.set_len(0)
    }

    /// Gives the new name of a file that was in the way.
    fn finish(self, overwrite: bool) -> io::Result<Option<String>> {
        // A network file system may report a full disk only now.
        self.file.sync_data()?;
        let is_kept = !overwrite && self.folder.has_file(&self.name)?;
        let set_aside = is_kept.then(|| self.folder.set_aside(&self.name)).transpose()?;
        self.folder.rename(&self.part_name, &self.name)?;
        Ok(set_aside)
    }
}
