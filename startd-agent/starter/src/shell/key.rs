//! The slot's key, which its init container leaves beside the starter.

use std::{fs, io, os::unix::fs::PermissionsExt, path::Path};

use kondor_protocol::slot_key::{FILE, KEY_BYTES, KeyDigest};
use ring::rand::{SystemRandom, generate};

use super::{Context, Error, sibling};

/// The slot's container may run as another user. Its jobs can read the key too, and gain nothing
/// by it but their own slot's voice.
pub fn make(folder: &Path, digest_file: &Path) -> Result<(), Error> {
    let random = generate::<[u8; KEY_BYTES]>(&SystemRandom::new());
    let key = random.map_err(|_| io::Error::other("no random numbers")).to("make a key")?.expose();
    let file = folder.join(FILE);
    fs::write(&file, key)
        .and_then(|()| fs::set_permissions(&file, fs::Permissions::from_mode(0o644)))
        .to(format_args!("write {}", file.display()))?;
    fs::write(digest_file, KeyDigest::of(&key).termination_message())
        .to(format_args!("write {}", digest_file.display()))
}

pub fn read() -> Result<Vec<u8>, Error> {
    fs::read(sibling(FILE)?).to("read the slot's key")
}
