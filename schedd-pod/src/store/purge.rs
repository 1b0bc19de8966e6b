//! Removes a deleted batch's rows in steps, so that a large one does not stall other batches.

use std::time::Duration;

use rusqlite::{Connection, OptionalExtension};

use super::{BUSY_TIMEOUT, Error, Store};

/// Each takes a few milliseconds at most.
const STEPS: [&str; 3] = [
    "DELETE FROM output WHERE rowid IN (SELECT rowid FROM output WHERE cluster = ?1 LIMIT 200)",
    "DELETE FROM attempts
     WHERE cluster = ?1 AND job < 5000 + (SELECT min(job) FROM attempts WHERE cluster = ?1)",
    "DELETE FROM jobs
     WHERE cluster = ?1 AND job < 5000 + (SELECT min(job) FROM jobs WHERE cluster = ?1)",
];

impl Store {
    /// Does one step, and says whether another may be needed.
    pub fn purge(&mut self) -> Result<bool, Error> {
        let transaction = self.connection.transaction()?;
        let next = transaction.query_row("SELECT cluster FROM purges", [], |row| row.get(0));
        let Some(cluster): Option<u64> = next.optional()? else {
            drop(transaction);
            self.shrink_files()?;
            return Ok(false);
        };
        let mut removed = 0;
        for step in STEPS {
            removed += transaction.execute(step, [cluster])?;
        }
        if removed == 0 {
            transaction.execute("DELETE FROM purges WHERE cluster = ?", [cluster])?;
        }
        run_to_end(&transaction, "PRAGMA incremental_vacuum")?;
        transaction.commit()?;
        Ok(true)
    }

    /// Gives way to a reader at once; a later checkpoint then frees the space.
    fn shrink_files(&self) -> rusqlite::Result<()> {
        self.connection.busy_timeout(Duration::ZERO)?;
        run_to_end(&self.connection, "PRAGMA wal_checkpoint(TRUNCATE)")?;
        self.connection.busy_timeout(BUSY_TIMEOUT)
    }
}

fn run_to_end(connection: &Connection, pragma: &str) -> rusqlite::Result<()> {
    connection.prepare(pragma)?.query_map([], |_| Ok(()))?.collect()
}
