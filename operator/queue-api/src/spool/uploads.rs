//! Inputs, from a user to a spool.

use std::{mem, pin::pin};

use axum::body::Bytes;
use futures::{Stream, TryStreamExt};
use kondor_crds::queue::{Blob, MissingUpload, MissingUploads, UploadCheck, UploadQuery};
use kondor_protocol::{
    limits::MAX_CHECKED_UPLOADS,
    paths::is_sha256,
    v1::{self, CheckUploadsRequest, UploadName, WriteUploadRequest},
};

use super::{Spool, Spools};
use crate::{admission::admit, failure::Failure};

/// A body is passed on in pieces of about this size, so that a slow sender holds little memory.
const PIECE_BYTES: usize = 256 << 10;

impl Spools {
    pub async fn check_uploads(
        &self,
        namespace: &str,
        UploadCheck { access_point, blobs, seal }: UploadCheck,
    ) -> Result<MissingUploads, Failure> {
        if blobs.len() > MAX_CHECKED_UPLOADS {
            let why = format!("blobs: one call can name at most {MAX_CHECKED_UPLOADS}");
            return Err(Failure::BadRequest(why));
        }
        let blobs = blobs.into_iter().map(checked).collect::<Result<_, _>>()?;
        let seal = seal.map(hash).transpose()?;
        let (access_point, _) = admit(&self.client, &access_point, namespace).await?;

        let request = CheckUploadsRequest { namespace: namespace.into(), blobs };
        let call = |mut it: Spool| async move { it.check_uploads(request).await };
        let missing = self.ask(&access_point, call).await?.uploads.into_iter();
        if let Some(sha256) = seal {
            let request = UploadName { namespace: namespace.into(), sha256 };
            let call = |mut it: Spool| async move { it.seal_listing(request).await };
            self.ask(&access_point, call).await?;
        }
        let missing = missing.map(|it| MissingUpload { sha256: it.sha256, offset: it.offset });
        Ok(MissingUploads { missing: missing.collect() })
    }

    pub async fn upload(
        &self,
        namespace: &str,
        sha256: String,
        UploadQuery { access_point, size, mut offset }: UploadQuery,
        body: impl Stream<Item = Result<Bytes, Failure>>,
    ) -> Result<(), Failure> {
        let blob = Some(checked(Blob { sha256, size })?);
        let (access_point, _) = admit(&self.client, &access_point, namespace).await?;

        let (mut body, mut piece) = (pin!(body), Vec::new());
        loop {
            let next = body.try_next().await?;
            let next_bytes = next.as_deref().unwrap_or_default();
            let end = offset.saturating_add(piece.len() as u64);
            if end.saturating_add(next_bytes.len() as u64) > size {
                let why = format!("the data goes past the upload's size of {size} bytes");
                return Err(Failure::BadRequest(why));
            }
            // A full piece waits for more data, so that only an empty body makes an empty piece.
            if next.is_none() || (piece.len() >= PIECE_BYTES && !next_bytes.is_empty()) {
                let (blob, data) = (blob.clone(), mem::take(&mut piece));
                let request =
                    WriteUploadRequest { namespace: namespace.into(), blob, offset, data };
                let call = |mut it: Spool| async move { it.write_upload(request).await };
                self.ask(&access_point, call).await?;
                offset = end;
            }
            match next {
                Some(bytes) => piece.extend_from_slice(&bytes),
                None => return Ok(()),
            }
        }
    }
}

fn checked(Blob { sha256, size }: Blob) -> Result<v1::Blob, Failure> {
    Ok(v1::Blob { sha256: hash(sha256)?, size })
}

fn hash(text: String) -> Result<String, Failure> {
    if !is_sha256(&text) {
        return Err(Failure::BadRequest(format!("{text:?} is not a SHA-256 in lower-case hex")));
    }
    Ok(text)
}
