//! Removes a deleted batch's rows, and an expired one's output, in steps, so that a large one does
//! not stall other batches.

use std::time::Duration;

use rusqlite::{Connection, OptionalExtension};

use super::{BUSY_TIMEOUT, Error, Store};

/// Each takes a few milliseconds at most.
const STEPS: [&str; 5] = [
    "DELETE FROM output WHERE rowid IN (SELECT rowid FROM output WHERE cluster = ?1 LIMIT 200)",
    "DELETE FROM log WHERE cluster = ?1
       AND sequence IN (SELECT sequence FROM log WHERE cluster = ?1 ORDER BY sequence LIMIT 2000)",
    "DELETE FROM events WHERE rowid IN (SELECT rowid FROM events WHERE cluster = ?1 LIMIT 2000)",
    "DELETE FROM attempts
     WHERE cluster = ?1 AND job < 5000 + (SELECT min(job) FROM attempts WHERE cluster = ?1)",
    "DELETE FROM jobs
     WHERE cluster = ?1 AND job < 5000 + (SELECT min(job) FROM jobs WHERE cluster = ?1)",
];

/// The first page goes last, as it is by this that a restart finds a table.
const TABLE_STEP: &str = "
    DELETE FROM item_pages WHERE rowid IN (
      SELECT rowid FROM item_pages WHERE table_id = ? ORDER BY first_row DESC LIMIT 1000)";

/// Spares the attempts that a retry has made since.
const EXPIRY_STEP: &str = "
    DELETE FROM output WHERE rowid IN (
      SELECT output.rowid FROM output CROSS JOIN attempts USING (cluster, job, attempt)
      WHERE output.cluster = ? AND ended <= ? LIMIT 200)";

impl Store {
    /// Does one step, and says whether another may be needed.
    pub fn purge(&mut self) -> Result<bool, Error> {
        let transaction = self.connection.transaction()?;
        if !purge_table(&transaction)? && !purge_batch(&transaction)? {
            drop(transaction);
            self.shrink_files()?;
            return Ok(false);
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

/// Says whether there was one to purge.
fn purge_table(connection: &Connection) -> rusqlite::Result<bool> {
    let next = connection.query_row("SELECT * FROM table_purges", [], |row| row.get::<_, u64>(0));
    let Some(table) = next.optional()? else { return Ok(false) };
    if connection.execute(TABLE_STEP, [table])? == 0 {
        connection.execute("DELETE FROM table_purges WHERE table_id = ?", [table])?;
    }
    Ok(true)
}

fn purge_batch(connection: &Connection) -> rusqlite::Result<bool> {
    let next = connection.query_row("SELECT * FROM purges", [], |row| row.try_into());
    let Some((cluster, expired)): Option<(u64, Option<i64>)> = next.optional()? else {
        return Ok(false);
    };
    let removed = match expired {
        Some(at) => connection.execute(EXPIRY_STEP, (cluster, at))?,
        None => {
            STEPS.iter().map(|step| connection.execute(step, [cluster])).sum::<Result<_, _>>()?
        }
    };
    if removed == 0 {
        connection.execute("DELETE FROM purges WHERE cluster = ?", [cluster])?;
    }
    Ok(true)
}

fn run_to_end(connection: &Connection, pragma: &str) -> rusqlite::Result<()> {
    connection.prepare(pragma)?.query_map([], |_| Ok(()))?.collect()
}
