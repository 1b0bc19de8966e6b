//! The queue on disk: one SQLite file with one writer, and readers that never hold it up.

mod commit;
mod lookups;
mod purge;
mod reader;
mod restore;
mod rows;
mod variants;

use std::{
    fs::{File, TryLockError},
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use kondor_spool::Volume;
use rusqlite::Connection;

pub use reader::Reader;

/// Kept in SQLite's `user_version`.
const FORMAT: u32 = 1;
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
const CACHED_STATEMENTS: usize = 48;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("another schedd has the store open")]
    InUse,
    #[error("can't lock the store: {0}")]
    Lock(#[from] io::Error),
    #[error("the store has format {0}, and this schedd knows only {FORMAT}; run a newer Kondor")]
    NewerFormat(u32),
    #[error("the store failed: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("the store is damaged: {0}")]
    Damaged(#[from] prost::DecodeError),
    #[error("the batch is not in the queue")]
    NoSuchBatch,
    #[error("there is no job {index}: the batch has {total}, numbered from 0")]
    NoSuchJob { index: u32, total: u32 },
    #[error("there is no attempt {attempt}: the job has had {starts}")]
    NoSuchAttempt { attempt: u32, starts: u32 },
    #[error("the range {first}-{last} runs backwards")]
    BackwardRange { first: u32, last: u32 },
    #[error("the constraint does not parse: {0}")]
    BadConstraint(kondor_classad::ParseError),
    #[error(
        "the constraint takes too long for so many jobs, and none was changed; it got as far as \
         job {reached}, so narrow the choice by index or by state"
    )]
    ConstraintTooCostly { reached: u32 },
}

pub struct Store {
    connection: Connection,
    file: PathBuf,
    lock: File,
}

impl Store {
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let lock = File::create(folder.join("queue.lock"))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::InUse,
            TryLockError::Error(error) => Error::Lock(error),
        })?;
        let file = folder.join("queue.db");
        let mut connection = Connection::open(&file)?;
        let format = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if format > FORMAT {
            return Err(Error::NewerFormat(format));
        }
        connection.execute_batch(
            "PRAGMA auto_vacuum = INCREMENTAL;
             PRAGMA journal_mode = WAL;
             PRAGMA synchronous = FULL;
             PRAGMA secure_delete = FAST;
             PRAGMA temp_store = MEMORY;",
        )?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        if format == 0 {
            let transaction = connection.transaction()?;
            transaction.execute_batch(include_str!("schema.sql"))?;
            transaction.pragma_update(None, "user_version", FORMAT)?;
            transaction.commit()?;
        }
        Ok(Self { connection, file, lock })
    }

    /// If it can't be told, the next commit will say what is wrong.
    pub fn is_nearly_full(&self) -> bool {
        Volume::of(&self.lock).is_ok_and(Volume::is_nearly_full)
    }

    pub fn reader(&self) -> Reader {
        Reader::new(self.file.clone())
    }
}
