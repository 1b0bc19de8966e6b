//! What sending and fetching files have in common.

use std::{
    io::{self, BufReader, Read, Write},
    panic::resume_unwind,
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use ring::digest::{Context, SHA256};
use tokio::{
    sync::{Mutex, Semaphore},
    task::spawn_blocking,
};

use crate::{error::Error, outage::Outage};

pub const FILES_AT_ONCE: usize = 8;
/// Calls share the link, and on a slow one each must still end within the API server's minute.
const BYTES_AT_ONCE: u32 = 8 << 20;
const READ_BYTES: usize = 256 << 10;

/// The calls of one upload or download, which wait out an outage together.
pub struct Transfer {
    pub meter: ProgressBar,
    room: Semaphore,
    outage: Mutex<Outage>,
}

impl Transfer {
    pub fn new(doing: &'static str) -> Self {
        let room = Semaphore::new(BYTES_AT_ONCE as usize);
        Self { meter: meter(doing, 0), room, outage: Mutex::default() }
    }

    /// Makes a call that moves about so many bytes, and repeats it during an outage.
    pub async fn call<T>(
        &self,
        bytes: u64,
        call: impl AsyncFn() -> Result<T, Error>,
    ) -> Result<T, Error> {
        let _room = self.room.acquire_many(bytes.min(BYTES_AT_ONCE.into()) as u32).await;
        loop {
            match call().await {
                Ok(answer) => {
                    if let Ok(mut outage) = self.outage.try_lock() {
                        outage.end();
                    }
                    return Ok(answer);
                }
                Err(error) => self.outage.lock().await.endure(error).await?,
            }
        }
    }
}

/// A bar that counts bytes, shown only if stderr is a terminal.
pub fn meter(doing: &'static str, bytes: u64) -> ProgressBar {
    let template = "{prefix} {wide_bar} {bytes}/{total_bytes}, {bytes_per_sec}, {eta} left";
    let style = ProgressStyle::with_template(template);
    ProgressBar::new(bytes)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_prefix(doing)
        .with_finish(ProgressFinish::AndClear)
}

/// Does work on the disk while the calls go on.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    spawn_blocking(work).await.unwrap_or_else(|error| resume_unwind(error.into_panic()))
}

pub struct Sha256(Context);

impl Sha256 {
    pub fn of(bytes: &[u8]) -> Self {
        let mut hash = Self(Context::new(&SHA256));
        hash.update(bytes);
        hash
    }

    pub fn of_reader(reader: impl Read) -> io::Result<Self> {
        let mut hash = Self::of(&[]);
        io::copy(&mut BufReader::with_capacity(READ_BYTES, reader), &mut hash)?;
        Ok(hash)
    }

    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn hex(&self) -> String {
        hex::encode(self.0.clone().finish())
    }
}

impl Write for Sha256 {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
