//! The spool on disk: one SQLite file with one writer, and a folder of large contents.

pub mod purge;
pub mod saves;
pub mod uploads;
mod writer;

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use rusqlite::{Connection, OpenFlags, Params, Row};
use tokio::sync::Semaphore;

use crate::{
    Error, Metrics, blocking,
    contents::{Content, ContentId, Folder},
    database::{BUSY_TIMEOUT, Database},
    lock,
    quota::Quota,
};
pub use writer::Change;
use writer::Writer;

pub const DATABASE: Database = Database {
    file: "spool/spool.db",
    mark: "spool.made",
    format: 1,
    schema: include_str!("schema.sql"),
    pragmas: "PRAGMA foreign_keys = ON",
};
pub const FILES: &str = "spool/files";
const CONCURRENT_READS: usize = 4;

pub struct Store {
    pub folder: Arc<Folder>,
    pub quota: Arc<Quota>,
    writer: Writer,
    data: PathBuf,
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
        let files = data.join(FILES);
        fs::create_dir_all(&files)?;
        for folder in files.ancestors().skip(1).take(2) {
            File::open(folder)?.sync_all()?;
        }

        let db = DATABASE.open(data)?;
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
        Ok(Self { folder, quota, writer, data: data.into(), reads, idle_readers: Arc::default() })
    }

    /// Answers once the change is stored for good. A change that refuses must not have written.
    pub async fn write<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Change) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        self.writer.write(change).await
    }

    /// Links the files into `folder`, and gives a snapshot of their rows. No change is committed
    /// between that and the end of `meanwhile`.
    pub async fn snapshot<T: Send + 'static>(
        &self,
        folder: PathBuf,
        meanwhile: impl FnOnce() -> T + Send + 'static,
    ) -> Result<(Connection, T), Error> {
        let data = self.data.clone();
        let take = move || {
            let snapshot = DATABASE.snapshot(&data)?;
            let (from, to) = (data.join(FILES), folder.join(FILES));
            fs::create_dir_all(&to)?;
            let mut files = snapshot.prepare("SELECT id FROM contents WHERE data IS NULL")?;
            for id in files.query_map([], content_id)? {
                let name = id?.0.to_string();
                fs::hard_link(from.join(&name), to.join(&name))?;
            }
            drop(files);
            Ok((snapshot, meanwhile()))
        };
        // Its failure is no reason to undo the other changes of the group.
        self.write(|_| Ok(take())).await?
    }

    pub async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&View) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let turn = self.reads.clone().acquire_owned().await.map_err(|_| Error::Stopping)?;
        let (file, folder, idle) =
            (self.data.join(DATABASE.file), self.folder.clone(), self.idle_readers.clone());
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

fn open_for_reading(file: &Path) -> rusqlite::Result<Connection> {
    let db = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    db.busy_timeout(BUSY_TIMEOUT)?;
    Ok(db)
}
