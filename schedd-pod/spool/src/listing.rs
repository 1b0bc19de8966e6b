//! Checks a Listing before jobs may use it.

use kondor_protocol::{
    limits::MAX_LISTED_FILES,
    paths::{self, is_sha256},
    v1::FileEntry,
};
use prost::Message;
use ring::digest::{SHA256, digest};

use crate::Error;

/// Every startd that runs the batch holds its Listing in memory.
const MAX_LISTING_BYTES: u64 = 32 << 20;
/// What precedes each entry: field 1, with a length.
const ENTRY_KEY: u8 = 1 << 3 | 2;

pub fn check_size(bytes: u64) -> Result<(), Error> {
    if bytes <= MAX_LISTING_BYTES {
        return Ok(());
    }
    let why = format!("the list of files is longer than {MAX_LISTING_BYTES} bytes; pack them");
    Err(Error::Invalid(why))
}

/// The entries that need an upload. They are decoded one by one, as a few megabytes of empty ones
/// would take gigabytes.
pub fn files_with_content(mut encoded: &[u8]) -> Result<Vec<FileEntry>, Error> {
    let malformed = || Error::Invalid("the upload is not a list of files".into());
    let hash_of_nothing = hex::encode(digest(&SHA256, &[]));
    let mut files: Vec<FileEntry> = Vec::new();
    while !encoded.is_empty() {
        encoded = encoded.strip_prefix(&[ENTRY_KEY]).ok_or_else(malformed)?;
        let file = FileEntry::decode_length_delimited(&mut encoded).map_err(|_| malformed())?;
        paths::check(&file.path)?;
        let has_fitting_hash = match (file.is_folder, file.size) {
            (true, size) => size == 0 && file.sha256.is_empty(),
            (false, 0) => file.sha256 == hash_of_nothing,
            (false, _) => is_sha256(&file.sha256),
        };
        let why = if files.len() == MAX_LISTED_FILES {
            format!("an upload may have {MAX_LISTED_FILES} files at most; pack them")
        } else if files.last().is_some_and(|last| last.path >= file.path) {
            format!("{:?} is listed twice, or out of order", file.path)
        } else if !has_fitting_hash {
            format!("{:?} is listed with a hash or a size that it can't have", file.path)
        } else {
            files.push(file);
            continue;
        };
        return Err(Error::Invalid(why));
    }
    files.retain(|file| file.size > 0);
    Ok(files)
}
