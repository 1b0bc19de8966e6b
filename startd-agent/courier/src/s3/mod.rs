//! Objects in S3, or in a store that speaks its protocol.

mod store;

use std::io::{self, Read, Write};

use futures::TryStreamExt;
use object_store::{MultipartUpload, ObjectStore, ObjectStoreExt, path::Path};

use crate::net::{self, cause};
use store::Store;

const SCHEME: &str = "s3://";
/// One part is in memory at a time, and counts against the job's limit. All but the last have the
/// same size, as some stores demand.
const PART_BYTES: usize = 8 << 20;
/// S3's own limit.
const MAX_PARTS: usize = 10_000;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the URL must be s3://BUCKET/KEY, with letters, digits, '.', '_' and '-' in BUCKET")]
    BadUrl,
    #[error("the key is missing, or has a control character or an empty, . or .. part")]
    BadKey,
    #[error("{0} {1}")]
    BadVariable(&'static str, &'static str),
    #[error(transparent)]
    Setup(#[from] net::SetupError),
    #[error("{0}")]
    Store(String),
    #[error("it is larger than {} MiB, the most that is stored as one object", MAX_PARTS * (PART_BYTES >> 20))]
    TooLarge,
    #[error("the data cannot be passed on: {0}")]
    Pipe(#[from] io::Error),
}

pub fn is_url(url: &str) -> bool {
    url.get(..SCHEME.len()).is_some_and(|scheme| scheme.eq_ignore_ascii_case(SCHEME))
}

pub async fn get(url: &str, out: &mut impl Write) -> Result<(), Error> {
    let (store, key) = object(url)?;
    let failed = |error| store.explain(&error);
    let mut chunks = store.s3.get(&key).await.map_err(failed)?.into_stream();
    while let Some(chunk) = chunks.try_next().await.map_err(failed)? {
        out.write_all(&chunk)?;
    }
    Ok(())
}

pub async fn put(url: &str, input: &mut impl Read) -> Result<(), Error> {
    let (store, key) = object(url)?;
    let failed = |error| store.explain(&error);
    let first = read_part(input)?;
    if first.len() < PART_BYTES {
        return store.s3.put(&key, first.into()).await.map(drop).map_err(failed);
    }
    let mut upload = store.s3.put_multipart(&key).await.map_err(failed)?;
    let sent = send_parts(&store, upload.as_mut(), first, input).await;
    if sent.is_err() {
        // The first error is the one to tell.
        let _ = upload.abort().await;
    }
    sent
}

async fn send_parts(
    store: &Store,
    upload: &mut dyn MultipartUpload,
    mut part: Vec<u8>,
    input: &mut impl Read,
) -> Result<(), Error> {
    let failed = |error| store.explain(&error);
    for _ in 0..MAX_PARTS {
        upload.put_part(part.into()).await.map_err(failed)?;
        part = read_part(input)?;
        if part.is_empty() {
            return upload.complete().await.map(drop).map_err(failed);
        }
    }
    Err(Error::TooLarge)
}

fn read_part(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut part = Vec::with_capacity(PART_BYTES);
    input.take(PART_BYTES as u64).read_to_end(&mut part)?;
    Ok(part)
}

pub async fn list(url: &str, out: &mut impl Write) -> Result<(), Error> {
    let (bucket, prefix) = split(url)?;
    let prefix = path(prefix.strip_suffix('/').unwrap_or(prefix))?;
    let store = Store::open(bucket)?;
    let mut objects = store.s3.list(Some(&prefix));
    while let Some(object) = objects.try_next().await.map_err(|error| store.explain(&error))? {
        let below = object.location.prefix_match(&prefix).map(Path::from_iter);
        let Some(below) = below.filter(|below| !below.is_root()) else { continue };
        let is_folder = object.size == 0 && !exists(&store, &object.location).await?;
        write!(out, "{below}{}\0", if is_folder { "/" } else { "" })?;
    }
    Ok(())
}

/// An empty object whose key ends with a slash marks a folder. It is listed without the slash, and
/// so can be told from an empty file only by asking for that.
async fn exists(store: &Store, key: &Path) -> Result<bool, Error> {
    match store.s3.head(key).await {
        Ok(_) => Ok(true),
        Err(object_store::Error::NotFound { .. }) => Ok(false),
        Err(error) => Err(store.explain(&error)),
    }
}

fn object(url: &str) -> Result<(Store, Path), Error> {
    match split(url)? {
        (_, "") => Err(Error::BadKey),
        (bucket, key) => Ok((Store::open(bucket)?, path(key)?)),
    }
}

/// The bucket and the key. As with the AWS CLI, `%`, `?` and `#` are characters of the key.
fn split(url: &str) -> Result<(&str, &str), Error> {
    let rest = url.get(SCHEME.len()..).filter(|_| is_url(url)).ok_or(Error::BadUrl)?;
    let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
    if is_name(bucket) { Ok((bucket, key)) } else { Err(Error::BadUrl) }
}

/// Whether it can be put into a URL as it is.
fn is_name(text: &str) -> bool {
    text.starts_with(|it: char| it.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

/// Parsing drops a slash at either end, which would make it another key.
fn path(key: &str) -> Result<Path, Error> {
    Path::parse(key).ok().filter(|path| path.as_ref() == key).ok_or(Error::BadKey)
}

/// Of an error document, only the code and the message are shown: the rest can repeat the request's
/// key id and session token.
fn summary(error: &object_store::Error) -> String {
    let text = cause(error);
    let element = |name: &str| {
        let (_, rest) = text.split_once(&format!("<{name}>"))?;
        rest.split('<').next()
    };
    match (element("Code"), element("Message")) {
        (Some(code), Some(message)) => format!("{code}: {message}"),
        (Some(code), None) => code.into(),
        (None, _) => text.split('<').next().unwrap_or_default().trim_end_matches([':', ' ']).into(),
    }
}
