//! Group commit: any number of writes for one sync.

use prost::Message;
use rusqlite::{Connection, params};

use super::{Error, Store};
use crate::queue::records::Write;

impl Store {
    /// Returns once all of the writes are on disk. After an error none of them is.
    pub fn commit(&mut self, writes: &[Write]) -> Result<(), Error> {
        let transaction = self.connection.transaction()?;
        for write in writes {
            apply(&transaction, write)?;
        }
        Ok(transaction.commit()?)
    }
}

fn apply(connection: &Connection, write: &Write) -> rusqlite::Result<usize> {
    let execute =
        |sql, values: &[&dyn rusqlite::ToSql]| connection.prepare_cached(sql)?.execute(values);
    match write {
        Write::Batch(batch) => execute(
            "INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                batch.cluster.0,
                batch.uid.as_str(),
                batch.namespace,
                batch.name,
                batch.total,
                batch.generation,
                batch.template.encode_to_vec(),
                batch.items.encode_to_vec(),
            ],
        ),
        Write::Template { cluster, generation, template } => execute(
            "UPDATE batches SET generation = ?, template = ? WHERE cluster = ?",
            params![generation, template.encode_to_vec(), cluster.0],
        ),
        Write::Progress(cluster, it) => execute(
            "REPLACE INTO progress VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                cluster.0,
                it.materialized,
                it.succeeded,
                it.failed,
                it.first_failure,
                it.runtimes.count,
                it.runtimes.mean_millis,
                it.runtimes.squares,
                it.runtimes.longest_millis
            ],
        ),
        Write::Deletion(cluster) => {
            execute("DELETE FROM batches WHERE cluster = ?", params![cluster.0])?;
            execute("DELETE FROM progress WHERE cluster = ?", params![cluster.0])?;
            execute("INSERT INTO purges VALUES (?)", params![cluster.0])
        }
        Write::Job(job) => execute(
            "REPLACE INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?)",
            params![
                job.cluster.0,
                job.index,
                job.span,
                i32::from(job.state),
                job.tries.starts,
                job.tries.failures,
                job.detail,
            ],
        ),
        Write::Start { claim, attempt } => execute(
            "INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL)",
            params![
                attempt.id.batch,
                attempt.id.index,
                attempt.id.number,
                attempt.generation,
                claim.as_str(),
                attempt.node.as_str(),
                attempt.started.0,
            ],
        ),
        Write::End { id, outcome, exit_code, at } => execute(
            "UPDATE attempts SET ended = ?, outcome = ?, exit_code = ?
             WHERE cluster = ? AND job = ? AND attempt = ?",
            params![at.0, i32::from(*outcome), exit_code, id.batch, id.index, id.number],
        ),
        Write::Output { id, stream, offset, data } => execute(
            "INSERT INTO output VALUES (?, ?, ?, ?, ?, ?)",
            params![id.batch, id.index, id.number, i32::from(*stream), offset, data],
        ),
    }
}
