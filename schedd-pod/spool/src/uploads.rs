//! Takes users' files in parts, and checks them by their hash.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use kondor_protocol::{
    limits::{MAX_CHECKED_UPLOADS, MAX_UPLOAD_BYTES},
    paths::is_sha256,
    v1::{Blob, MissingUpload},
};
use ring::digest::{Context, SHA256};

use crate::{
    Error, Spool, blocking,
    contents::{ContentId, Draft},
    listing, lock,
    store::uploads::{Name, Upload},
};

/// Past this many, the hashes of uploads that nobody is writing are forgotten.
const MAX_PROGRESSES: usize = 4096;

/// The lock lets one call at a time write an upload.
pub type Progresses = Mutex<HashMap<Name, Arc<tokio::sync::Mutex<Option<Progress>>>>>;

/// The hash so far. Without it, the last part of a large upload would take longer than a call may.
pub struct Progress {
    of: (ContentId, u64),
    hash: Context,
}

pub struct Part {
    pub name: Name,
    /// Of the whole upload.
    pub size: u64,
    pub offset: u64,
    pub data: Vec<u8>,
}

impl Name {
    pub fn checked(namespace: String, sha256: String) -> Result<Self, Error> {
        check_hash(&sha256).map(|()| Self { namespace, sha256 })
    }
}

impl Spool {
    /// Refuses at once if what is missing would not fit.
    pub(crate) async fn missing_uploads(
        &self,
        namespace: String,
        blobs: Vec<Blob>,
    ) -> Result<Vec<MissingUpload>, Error> {
        if blobs.len() > MAX_CHECKED_UPLOADS {
            let why = format!("one call may ask about {MAX_CHECKED_UPLOADS} uploads at most");
            return Err(Error::Invalid(why));
        }
        blobs.iter().try_for_each(|blob| check_hash(&blob.sha256))?;
        let mut trial = self.store.quota.open_charge(&namespace);
        let check = self.store.write(move |change| {
            let (mut missing, mut wanted) = (Vec::new(), HashMap::new());
            for Blob { sha256, size } in blobs {
                let upload = change.view.upload(&namespace, &sha256)?.filter(|it| it.size == size);
                if let Some(upload) = upload {
                    change.renew(upload.id)?;
                }
                let offset = upload.map_or(0, |upload| upload.received);
                if !upload.is_some_and(|upload| upload.is_whole())
                    && wanted.insert(sha256.clone(), size - offset).is_none()
                {
                    missing.push(MissingUpload { sha256, offset });
                }
            }
            Ok((missing, wanted.into_values().fold(0, u64::saturating_add)))
        });
        let (missing, wanted) = check.await?;
        self.grow(&mut trial, wanted).await?;
        Ok(missing)
    }

    /// Must not be cancelled: the next call would find the store behind the file.
    pub(crate) async fn write_part(&self, part: Part) -> Result<(), Error> {
        part.check()?;
        let Part { name, size, offset, mut data } = part;
        let progress = self.progress(&name);
        let mut progress = progress.lock().await;
        let stored = self.stored_part(&name, size).await?;
        let received = stored.map_or(0, |upload| upload.received);
        let repeated = received.checked_sub(offset).ok_or(Error::Gap(received))?;
        data.drain(..data.len().min(repeated as usize));
        if data.is_empty() && (stored.is_some() || size > 0) {
            return Ok(());
        }

        let mut charge = self.store.quota.open_charge(&name.namespace);
        self.grow(&mut charge, data.len() as u64).await?;
        let mut draft = Draft::new(&self.store.folder, charge);
        let mut hash = match (stored, progress.take()) {
            (None, _) => Context::new(&SHA256),
            (Some(upload), Some(known)) if known.of == (upload.id, received) => known.hash,
            (Some(upload), _) => self.hash_again(upload).await?,
        };
        let is_last = received + data.len() as u64 == size;
        let (draft, hash) = blocking(move || {
            match stored {
                Some(upload) => draft.resume(upload.id, received)?,
                None if is_last => {}
                None => draft.move_to_file()?,
            }
            hash.update(&data);
            draft.append(&data)?;
            draft.sync()?;
            Ok((draft, hash))
        })
        .await?;

        if is_last && hex::encode(hash.clone().finish()) != name.sha256 {
            self.store.write(move |change| change.delete(draft.id)).await?;
            return Err(Error::Invalid(format!(
                "what was sent as {} has another hash; if the file has changed, submit again",
                name.sha256
            )));
        }
        *progress = (!is_last).then(|| Progress { of: (draft.id, draft.length()), hash });
        self.store
            .write(move |change| match stored {
                Some(_) => change.extend_upload(&name, draft),
                None => change.add_upload(&name, size, draft),
            })
            .await
    }

    pub(crate) async fn seal(&self, name: Name) -> Result<(), Error> {
        let wanted = name.clone();
        let (upload, content) = self.store.read(move |view| view.open_upload(&wanted)).await?;
        listing::check_size(upload.size)?;
        let encoded = content.read(0, upload.size, usize::MAX).await?;
        let files = blocking(move || listing::files_with_content(&encoded)).await?;
        self.store.write(move |change| change.seal(&name, &files)).await
    }

    fn progress(&self, name: &Name) -> Arc<tokio::sync::Mutex<Option<Progress>>> {
        let mut progresses = lock(&self.progresses);
        if progresses.len() >= MAX_PROGRESSES {
            let is_unfinished = |it: &tokio::sync::Mutex<Option<Progress>>| {
                it.try_lock().is_ok_and(|progress| progress.is_some())
            };
            let mut room = 0..MAX_PROGRESSES / 2;
            progresses.retain(|_, it| {
                Arc::strong_count(it) > 1 || is_unfinished(it) && room.next().is_some()
            });
        }
        progresses.entry(name.clone()).or_default().clone()
    }

    /// An unfinished upload of another size is dropped, as one of the two can't have this hash.
    async fn stored_part(&self, name: &Name, size: u64) -> Result<Option<Upload>, Error> {
        let Name { namespace, sha256 } = name.clone();
        match self.store.read(move |view| view.upload(&namespace, &sha256)).await? {
            Some(upload) if upload.size != size && upload.is_whole() => Err(Error::Invalid(
                format!("upload {} has {} bytes, not {size}", name.sha256, upload.size),
            )),
            Some(upload) if upload.size != size => {
                self.store.write(move |change| change.delete(upload.id)).await.map(|()| None)
            }
            stored => Ok(stored),
        }
    }

    async fn hash_again(&self, upload: Upload) -> Result<Context, Error> {
        let content = self.store.folder.content(upload.id, None)?;
        let mut hash = Context::new(&SHA256);
        for start in (0..upload.received).step_by(MAX_UPLOAD_BYTES) {
            let data = content.read(start, upload.received, MAX_UPLOAD_BYTES).await?;
            hash = blocking(move || {
                hash.update(&data);
                Ok(hash)
            })
            .await?;
        }
        Ok(hash)
    }
}

impl Part {
    fn check(&self) -> Result<(), Error> {
        let why = if self.data.len() > MAX_UPLOAD_BYTES {
            format!("one call may upload {MAX_UPLOAD_BYTES} bytes at most")
        } else if i64::try_from(self.size).is_err() {
            format!("no upload can have {} bytes", self.size)
        } else if self.offset.saturating_add(self.data.len() as u64) > self.size {
            format!("the data goes past the upload's size of {} bytes", self.size)
        } else {
            return Ok(());
        };
        Err(Error::Invalid(why))
    }
}

fn check_hash(sha256: &str) -> Result<(), Error> {
    if is_sha256(sha256) {
        return Ok(());
    }
    Err(Error::Invalid("an upload is named by its SHA-256, as 64 lower-case hex digits".into()))
}
