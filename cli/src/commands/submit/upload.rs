//! Hashes a batch's files, and sends those that the spool lacks.

use std::{collections::BTreeMap, os::unix::fs::FileExt};

use futures::{StreamExt, TryStreamExt, stream};
use indicatif::{BinaryBytes, ProgressBar};
use kondor_crds::queue::Blob;
use kondor_protocol::{
    limits::{MAX_CHECKED_UPLOADS, MAX_UPLOAD_BYTES},
    v1::{FileEntry, Listing},
};
use prost::Message;

use super::{
    Fault,
    tree::{Entries, Entry, LocalFile},
};
use crate::{
    cluster::Spool,
    error::Error,
    output::amounts::counted,
    transfer::{FILES_AT_ONCE, Sha256, Transfer, meter, off_thread},
};

/// How often a file is begun again because the spool dropped what it had of it.
const MAX_SETBACKS: u32 = 2;

/// All that one batch needs in the spool.
#[derive(Default)]
pub struct Cargo {
    /// By hash, so that equal files travel once.
    parcels: BTreeMap<String, Parcel>,
    listing: Option<String>,
}

pub struct Parcel {
    blob: Blob,
    content: Content,
}

enum Content {
    File(LocalFile),
    Memory { what: &'static str, bytes: Vec<u8> },
}

impl Cargo {
    pub async fn pack(items: Option<Parcel>, entries: Entries) -> Result<Self, Fault> {
        let mut cargo = Self::default();
        cargo.extend(items);
        if entries.is_empty() {
            return Ok(cargo);
        }
        let size = |entry: &Entry| if let Entry::File(file) = entry { file.size() } else { 0 };
        let meter = meter("Hashing", entries.values().map(size).sum());
        let mut hashed = stream::iter(entries)
            .map(|(path, entry)| (path, entry, meter.clone()))
            .map(|(path, entry, meter)| off_thread(move || hash(path, entry, &meter)))
            .buffered(FILES_AT_ONCE);
        let mut listing = Listing::default();
        while let Some((entry, parcel)) = hashed.try_next().await? {
            listing.files.push(entry);
            cargo.extend(parcel);
        }
        let listing = Parcel::in_memory("the list of files", listing.encode_to_vec());
        cargo.listing = Some(listing.sha256().into());
        cargo.extend(Some(listing));
        Ok(cargo)
    }

    fn extend(&mut self, parcel: Option<Parcel>) {
        self.parcels.extend(parcel.map(|parcel| (parcel.sha256().into(), parcel)));
    }

    /// The hash for `job.upload`.
    pub fn listing(&self) -> Option<&str> {
        self.listing.as_deref()
    }

    /// Says how much the spool lacked, if it lacked any.
    pub async fn send(&self, spool: &Spool<'_>) -> Result<Option<String>, Error> {
        let blobs = Vec::from_iter(self.parcels.values().map(|parcel| parcel.blob.clone()));
        let mut missing = Vec::new();
        for blobs in blobs.chunks(MAX_CHECKED_UPLOADS) {
            let answer = spool.missing(blobs.to_vec()).await?.into_iter();
            missing
                .extend(answer.filter_map(|it| Some((self.parcels.get(&it.sha256)?, it.offset))));
        }
        let bytes = missing.iter().map(|(it, offset)| it.blob.size.saturating_sub(*offset)).sum();
        let transfer = Transfer::new("Sending");
        transfer.meter.set_length(bytes);
        stream::iter(&missing)
            .map(|(parcel, offset)| parcel.send(spool, *offset, &transfer))
            .buffer_unordered(FILES_AT_ONCE)
            .try_collect::<()>()
            .await?;
        if let Some(listing) = self.listing() {
            transfer.call(0, async || spool.seal(listing).await).await?;
        }
        drop(transfer);

        let files = missing.iter().filter(|(it, _)| Some(it.sha256()) != self.listing()).count();
        Ok((files > 0)
            .then(|| format!("{} ({})", counted(files as u64, "file"), BinaryBytes(bytes))))
    }
}

/// An empty file needs no parcel.
fn hash(
    path: String,
    entry: Entry,
    meter: &ProgressBar,
) -> Result<(FileEntry, Option<Parcel>), Fault> {
    let Entry::File(file) = entry else {
        return Ok((FileEntry { path, is_folder: true, ..FileEntry::default() }, None));
    };
    let sha256 = file.read(|open| Sha256::of_reader(meter.wrap_read(open)))?.hex();
    let (size, is_executable) = (file.size(), file.is_executable());
    let blob = Blob { sha256: sha256.clone(), size };
    let entry = FileEntry { path, size, sha256, is_executable, ..FileEntry::default() };
    Ok((entry, (size > 0).then_some(Parcel { blob, content: Content::File(file) })))
}

impl Parcel {
    pub fn in_memory(what: &'static str, bytes: Vec<u8>) -> Self {
        let blob = Blob { sha256: Sha256::of(&bytes).hex(), size: bytes.len() as u64 };
        Self { blob, content: Content::Memory { what, bytes } }
    }

    pub fn sha256(&self) -> &str {
        &self.blob.sha256
    }

    async fn send(&self, spool: &Spool<'_>, offset: u64, transfer: &Transfer) -> Result<(), Error> {
        // Even if the spool has every byte, it takes a call for it to store them.
        let mut offset = offset.min(self.blob.size);
        let mut setbacks = 0;
        loop {
            let length = (self.blob.size - offset).min(MAX_UPLOAD_BYTES as u64);
            let write =
                async || spool.write(&self.blob, offset, self.read(offset, length).await?).await;
            match transfer.call(length, write).await {
                Ok(()) => {
                    transfer.meter.inc(length);
                    offset += length;
                    if offset == self.blob.size {
                        return Ok(());
                    }
                }
                Err(error @ Error::Refused { .. }) => match self.arrived(spool).await {
                    Some(arrived) if arrived < offset && setbacks < MAX_SETBACKS => {
                        transfer.meter.inc_length(offset - arrived);
                        (offset, setbacks) = (arrived, setbacks + 1);
                    }
                    _ => return Err(Fault::Upload { what: self.what(), why: error.into() }.into()),
                },
                Err(error) => return Err(error),
            }
        }
    }

    /// How much of it the spool has, if that can be learned.
    async fn arrived(&self, spool: &Spool<'_>) -> Option<u64> {
        Some(spool.missing(vec![self.blob.clone()]).await.ok()?.first()?.offset)
    }

    async fn read(&self, offset: u64, length: u64) -> Result<Vec<u8>, Fault> {
        match &self.content {
            Content::Memory { bytes, .. } => Ok(bytes[offset as usize..][..length as usize].into()),
            Content::File(file) => {
                let (file, mut data) = (file.clone(), vec![0; length as usize]);
                off_thread(move || {
                    file.read(|open| open.read_exact_at(&mut data, offset)).map(|()| data)
                })
                .await
            }
        }
    }

    fn what(&self) -> String {
        match &self.content {
            Content::File(file) => file.path.display().to_string(),
            Content::Memory { what, .. } => (*what).into(),
        }
    }
}
