//! A folder in memory, and what a power cut during a sync can leave of the store in it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use fastrand::Rng;
use kondor_schedd::store::DATABASE;
use tempfile::TempDir;

const BLOCK_BYTES: usize = 4096;
/// SQLite syncs the header of its log before it writes a frame.
const LOG_HEADER_BYTES: usize = 32;

pub struct Platter(TempDir);

pub struct Image {
    database: Vec<u8>,
    log: Vec<u8>,
}

impl Platter {
    pub fn new() -> Result<Self> {
        Ok(Self(TempDir::new_in("/dev/shm")?))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn image(&self) -> Result<Image> {
        let [database, log] = self.files().map(fs::read);
        Ok(Image { database: database?, log: log? })
    }

    /// The store must be closed.
    pub fn put_back(&self, image: &Image) -> Result<()> {
        let [database, log] = self.files();
        fs::write(database, &image.database)?;
        Ok(fs::write(log, &image.log)?)
    }

    fn files(&self) -> [PathBuf; 2] {
        ["", "-wal"].map(|suffix| self.path().join(format!("{}{suffix}", DATABASE.file)))
    }
}

impl Image {
    /// One of the blocks that differ is lost, and so may any other be. `None` if all get through.
    pub fn torn_towards(mut self, synced: &Self, dice: &mut Rng) -> Option<Self> {
        let header = ..LOG_HEADER_BYTES.min(synced.log.len());
        self.log.resize(synced.log.len(), 0);
        self.log[header].copy_from_slice(&synced.log[header]);
        // The log's salts are random, so the dice must not depend on what it holds.
        let mut dice = dice.fork();
        if dice.u8(..4) == 0 {
            return None;
        }
        let blocks = self.log.chunks_mut(BLOCK_BYTES).zip(synced.log.chunks(BLOCK_BYTES));
        let mut written = Vec::from_iter(blocks.filter(|(old, new)| old != new));
        dice.shuffle(&mut written);
        written.pop()?;
        for (old, new) in written.into_iter().filter(|_| dice.bool()) {
            old.copy_from_slice(new);
        }
        Some(self)
    }
}
