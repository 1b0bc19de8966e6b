//! The spool on disk: one SQLite file with one writer, and a folder of large contents.

pub mod purge;
pub mod saves;
pub mod uploads;
mod writer;

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

use rusqlite::{Connection, OpenFlags, Params, Row};
use tokio::sync::Semaphore;

use crate::{
    Error, Metrics, blocking,
    contents::{Content, ContentId, Folder},
    lock,
    quota::Quota,
};
pub use writer::Change;
use writer::Writer;

/// Kept in SQLite's `user_version`.
pub const FORMAT: u32 = 1;
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
const CONCURRENT_READS: usize = 4;
const CACHED_STATEMENTS: usize = 64;

pub struct Store {
    pub folder: Arc<Folder>,
    pub quota: Arc<Quota>,
    writer: Writer,
    file: PathBuf,
    reads: Arc<Semaphore>,
    idle_readers: Arc<Mutex<Vec<Connection>>>,
}

/// One snapshot of the store.
pub struct View<'a> {
    db: &'a Connection,
    folder: &'a Folder,
}

impl Store {
    pub fn open(data: &Path, quota_bytes: u64, metrics: &Metrics) -> Result<Self, Error> {
        let home = data.join("spool");
        let (file, files) = (home.join("spool.db"), home.join("files"));
        fs::create_dir_all(&files)?;
        for folder in [&home, data] {
            File::open(folder)?.sync_all()?;
        }
        let db = open_for_writing(&file)?;
        let last_id = db.query_row("SELECT ifnull(max(id), 0) FROM contents", [], content_id)?;
        let folder = Folder::open(&files, last_id, |id| {
            Ok(db.prepare_cached("SELECT 1 FROM contents WHERE id = ?")?.exists([id.0])?)
        })?;
        let used = View { db: &db, folder: &folder }.all(
            "SELECT namespace, sum(bytes + entry_bytes) FROM contents GROUP BY namespace",
            [],
            |row| row.try_into(),
        )?;
        let quota = Quota::new(quota_bytes, used.into_iter().collect(), metrics.used_bytes.clone());
        let writer =
            Writer::start(db, folder.clone(), quota.clone(), metrics.commit_seconds.clone())?;
        let reads = Arc::new(Semaphore::new(CONCURRENT_READS));
        Ok(Self { folder, quota, writer, file, reads, idle_readers: Arc::default() })
    }

    /// Answers once the change is stored for good. A change that refuses must not have written.
    pub async fn write<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Change) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        self.writer.write(change).await
    }

    pub async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&View) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let turn = self.reads.clone().acquire_owned().await.map_err(|_| Error::Stopping)?;
        let (file, folder, idle) =
            (self.file.clone(), self.folder.clone(), self.idle_readers.clone());
        blocking(move || {
            let reader = lock(&idle).pop();
            let mut db = reader.map_or_else(|| open_for_reading(&file), Ok)?;
            let answer = query(&View { db: &*db.transaction()?, folder: &folder });
            lock(&idle).push(db);
            drop(turn);
            answer
        })
        .await
    }
}

impl View<'_> {
    pub fn content(&self, id: ContentId) -> Result<Content, Error> {
        let mut select = self.db.prepare_cached("SELECT data FROM contents WHERE id = ?")?;
        self.folder.content(id, select.query_row([id.0], |row| row.get(0))?)
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, Error> {
        Ok(self.db.prepare_cached(sql)?.query_map(params, read)?.collect::<Result<_, _>>()?)
    }
}

fn content_id(row: &Row) -> rusqlite::Result<ContentId> {
    row.get(0).map(ContentId)
}

fn open_for_writing(file: &Path) -> Result<Connection, Error> {
    let mut db = Connection::open(file)?;
    let format = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if format > FORMAT {
        return Err(Error::NewerFormat(format));
    }
    db.execute_batch(
        "PRAGMA auto_vacuum = INCREMENTAL;
         PRAGMA journal_mode = WAL;
         PRAGMA journal_size_limit = 8388608;
         PRAGMA synchronous = FULL;
         PRAGMA foreign_keys = ON;
         PRAGMA temp_store = MEMORY;",
    )?;
    db.busy_timeout(BUSY_TIMEOUT)?;
    db.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    if format == 0 {
        let transaction = db.transaction()?;
        transaction.execute_batch(include_str!("schema.sql"))?;
        transaction.pragma_update(None, "user_version", FORMAT)?;
        transaction.commit()?;
    }
    Ok(db)
}

fn open_for_reading(file: &Path) -> rusqlite::Result<Connection> {
    let db = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    db.busy_timeout(BUSY_TIMEOUT)?;
    Ok(db)
}
