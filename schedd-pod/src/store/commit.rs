//! Group commit: any number of writes for one sync.

use prost::Message;
use rusqlite::{Connection, ToSql, params};

use super::{Error, Store};
use crate::queue::records::{AttemptEnd, ClusterId, JobRecord, Progress, Write};

impl Store {
    /// Returns once all of the writes are on disk. After an error none of them is.
    pub fn commit(&mut self, writes: &[Write]) -> Result<(), Error> {
        let transaction = self.connection.transaction()?;
        for write in writes {
            Writer(&transaction).apply(write)?;
        }
        Ok(transaction.commit()?)
    }
}

/// SQLite's integers are signed, and an amount that it refused would stop the schedd.
fn amount(amount: u64) -> i64 {
    amount.try_into().unwrap_or(i64::MAX)
}

struct Writer<'a>(&'a Connection);

impl Writer<'_> {
    fn execute(&self, sql: &str, values: &[&dyn ToSql]) -> rusqlite::Result<()> {
        self.0.prepare_cached(sql)?.execute(values).map(drop)
    }

    fn apply(&self, write: &Write) -> rusqlite::Result<()> {
        match write {
            Write::Batch(batch) => self.execute(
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
            Write::Rows(cluster, pages) => pages.iter().try_for_each(|page| {
                let values = params![cluster.0, page.first_row, page.cells];
                self.execute("INSERT INTO item_pages VALUES (?, ?, ?)", values)
            }),
            Write::Template { cluster, generation, template } => self.execute(
                "UPDATE batches SET generation = ?, template = ? WHERE cluster = ?",
                params![generation, template.encode_to_vec(), cluster.0],
            ),
            Write::Edit { cluster, number, amendment } => self.execute(
                "INSERT INTO edits VALUES (?, ?, ?)",
                params![cluster.0, number, amendment.encode_to_vec()],
            ),
            Write::Pins(cluster, pins) => {
                self.execute("DELETE FROM pins WHERE cluster = ?", params![cluster.0])?;
                let mut pins =
                    pins.iter().flat_map(|(image, it)| it.iter().map(move |it| (image, it)));
                pins.try_for_each(|(image, pin)| {
                    let values = params![cluster.0, image, pin.architecture, pin.encode_to_vec()];
                    self.execute("INSERT INTO pins VALUES (?, ?, ?, ?)", values)
                })
            }
            Write::Progress(cluster, progress) => self.progress(*cluster, progress),
            Write::Expiry(cluster, at) => {
                self.execute("REPLACE INTO purges VALUES (?, ?)", params![cluster.0, at.0])
            }
            Write::Deletion(cluster) => [
                "DELETE FROM batches WHERE cluster = ?",
                "DELETE FROM progress WHERE cluster = ?",
                "DELETE FROM edits WHERE cluster = ?",
                "DELETE FROM pins WHERE cluster = ?",
                "REPLACE INTO purges VALUES (?, NULL)",
            ]
            .into_iter()
            .try_for_each(|sql| self.execute(sql, params![cluster.0])),
            Write::Job(cluster, job) => self.job(*cluster, job),
            Write::Event(cluster, jobs, event) => self.execute(
                "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                params![
                    cluster.0,
                    jobs.len() > 1,
                    jobs.start,
                    jobs.end - jobs.start,
                    event.at.0,
                    event.kind.as_str(),
                    event.detail,
                    event.user,
                ],
            ),
            Write::Start { claim, attempt } => self.execute(
                "INSERT INTO attempts
                   (cluster, job, attempt, generation, claim, node, memory_bytes, started)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                params![
                    attempt.id.batch,
                    attempt.id.index,
                    attempt.id.number,
                    attempt.generation,
                    claim.as_str(),
                    attempt.node.as_str(),
                    amount(attempt.memory_bytes),
                    attempt.started.0,
                ],
            ),
            Write::End(end) => self.end(end),
            Write::Output { id, stream, offset, data } => self.execute(
                "INSERT INTO output VALUES (?, ?, ?, ?, ?, ?)",
                params![id.batch, id.index, id.number, i32::from(*stream), offset, data],
            ),
        }
    }

    fn progress(&self, cluster: ClusterId, it: &Progress) -> rusqlite::Result<()> {
        let Progress { runtimes, consumption, .. } = it;
        self.execute(
            "REPLACE INTO progress
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                cluster.0,
                it.succeeded,
                it.failed,
                it.removed,
                it.first_failure,
                it.early_failures,
                it.has_paused,
                it.is_gated,
                it.ended.map(|at| at.0),
                it.is_expired,
                it.last_expiry.map(|at| at.0),
                runtimes.count,
                runtimes.mean_millis,
                runtimes.squares,
                runtimes.longest_millis,
                consumption.attempts,
                consumption.wall_millis.sum,
                consumption.wall_millis.max,
                consumption.millicpus.sum,
                consumption.millicpus.max,
                consumption.peak_memory_bytes.sum,
                consumption.peak_memory_bytes.max,
            ],
        )
    }

    fn job(&self, cluster: ClusterId, job: &JobRecord) -> rusqlite::Result<()> {
        let JobRecord { indexes, standing: it } = job;
        self.execute(
            "REPLACE INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                cluster.0,
                indexes.start,
                indexes.end - indexes.start,
                i32::from(it.state),
                it.since.0,
                i32::from(it.hold.code),
                it.hold.subcode,
                it.retry_at.map(|at| at.0),
                it.starts,
                it.failures,
                it.holds,
                amount(it.wall_millis),
                it.variant.edit,
                amount(it.variant.memory_step_bytes),
                it.checkpoint_attempt,
                it.outputs_attempt,
                it.detail,
            ],
        )
    }

    fn end(&self, end: &AttemptEnd) -> rusqlite::Result<()> {
        self.execute(
            "UPDATE attempts SET ended = ?, outcome = ?, exit_code = ?, detail = ?,
               wall_millis = ?, cpu_millis = ?, peak_memory_bytes = ?
             WHERE cluster = ? AND job = ? AND attempt = ?",
            params![
                end.at.0,
                i32::from(end.outcome),
                end.exit_code,
                end.detail,
                end.usage.map(|it| amount(it.wall_millis)),
                end.usage.map(|it| amount(it.cpu_millis)),
                end.usage.map(|it| amount(it.peak_memory_bytes)),
                end.id.batch,
                end.id.index,
                end.id.number,
            ],
        )
    }
}
