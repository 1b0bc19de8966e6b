//! Opens the queue's SQLite file or the spool's, and never makes a new one in place of one that is lost.

use std::{
    fs::{self, File},
    io,
    path::Path,
    time::Duration,
};

use rusqlite::{Connection, ErrorCode, OpenFlags, config::DbConfig};

pub const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
const CACHED_STATEMENTS: usize = 64;

pub struct Database {
    /// Below the schedd's folder.
    pub file: &'static str,
    /// An empty file there, which says that this one has been made.
    pub mark: &'static str,
    /// Kept in SQLite's `user_version`.
    pub format: u32,
    pub schema: &'static str,
    pub pragmas: &'static str,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Unusable {
    #[error("{file} has format {found}, and this schedd knows only {known}; run a newer Kondor")]
    NewerFormat { file: &'static str, found: u32, known: u32 },
    #[error("{0} is missing or empty")]
    Lost(&'static str),
    #[error("{0} is damaged: {1}")]
    Damaged(&'static str, String),
    /// This may pass.
    #[error("can't open {0}: {1}")]
    Failed(&'static str, String),
}

pub fn is_damage(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

impl Database {
    pub fn open(&self, folder: &Path) -> Result<Connection, Unusable> {
        let (file, mark) = (folder.join(self.file), folder.join(self.mark));
        let was_made = mark.try_exists().map_err(|error| self.failed(error))?;
        // SQLite would take either for a new database, and delete its log.
        if was_made && !fs::metadata(&file).is_ok_and(|it| it.len() > 0) {
            return Err(Unusable::Lost(self.file));
        }
        let mut connection = Connection::open(&file).map_err(|error| self.fault(error))?;
        // Closing a damaged file would otherwise write the log into it.
        let kept = connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
        kept.map_err(|error| self.fault(error))?;
        let is_new = self.format_of(&connection)? == 0;
        if is_new && was_made {
            return Err(Unusable::Lost(self.file));
        }
        self.prepare(&mut connection, is_new).map_err(|error| self.fault(error))?;
        if !was_made {
            let marked = File::create(mark).and_then(|_| File::open(folder)?.sync_all());
            marked.map_err(|error| self.failed(error))?;
        }
        Ok(connection)
    }

    /// For a copy.
    pub fn check(&self, folder: &Path) -> Result<Connection, Unusable> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE;
        let connection = Connection::open_with_flags(folder.join(self.file), flags);
        let connection = connection.map_err(|_| Unusable::Lost(self.file))?;
        if self.format_of(&connection)? == 0 {
            return Err(Unusable::Lost(self.file));
        }
        self.read_every_page(&connection).map(|()| connection)
    }

    pub fn read_every_page(&self, connection: &Connection) -> Result<(), Unusable> {
        let verdict: Result<String, _> =
            connection.query_row("PRAGMA quick_check(1)", [], |it| it.get(0));
        match verdict.map_err(|error| self.fault(error))? {
            verdict if verdict == "ok" => Ok(()),
            verdict => Err(Unusable::Damaged(self.file, verdict)),
        }
    }

    /// Goes on seeing what is committed now, whatever is written later.
    pub fn snapshot(&self, folder: &Path) -> rusqlite::Result<Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY;
        let connection = Connection::open_with_flags(folder.join(self.file), flags)?;
        connection.execute_batch("BEGIN")?;
        connection.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?;
        Ok(connection)
    }

    fn format_of(&self, connection: &Connection) -> Result<u32, Unusable> {
        let found = connection.pragma_query_value(None, "user_version", |row| row.get(0));
        match found.map_err(|error| self.fault(error))? {
            found if found <= self.format => Ok(found),
            found => Err(Unusable::NewerFormat { file: self.file, found, known: self.format }),
        }
    }

    fn prepare(&self, connection: &mut Connection, is_new: bool) -> rusqlite::Result<()> {
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        connection.execute_batch(
            "PRAGMA auto_vacuum = INCREMENTAL;
             PRAGMA journal_mode = WAL;
             PRAGMA journal_size_limit = 8388608;
             PRAGMA synchronous = FULL;
             PRAGMA temp_store = MEMORY;",
        )?;
        connection.execute_batch(self.pragmas)?;
        if is_new {
            let transaction = connection.transaction()?;
            transaction.execute_batch(self.schema)?;
            transaction.pragma_update(None, "user_version", self.format)?;
            transaction.commit()?;
        }
        Ok(())
    }

    fn fault(&self, error: rusqlite::Error) -> Unusable {
        let kind = if is_damage(&error) { Unusable::Damaged } else { Unusable::Failed };
        kind(self.file, error.to_string())
    }

    fn failed(&self, error: io::Error) -> Unusable {
        Unusable::Failed(self.file, error.to_string())
    }
}
