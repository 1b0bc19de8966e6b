//! Reads back what the queue keeps in memory.

use kondor_protocol::v1::{AttemptId, Items, JobState, Stream, Template};
use prost::Message;
use rusqlite::{OptionalExtension, Row, params};

use super::{Error, Store};
use crate::queue::{
    records::{
        Attempt, BatchRecord, ClusterId, Progress, Restored, RestoredBatch, Tries, UnixMillis,
    },
    runtimes::Runtimes,
};

impl Store {
    pub fn restore(&self) -> Result<Restored, Error> {
        let last = "SELECT seq FROM sqlite_sequence WHERE name = 'batches'";
        let last = self.connection.query_row(last, [], |row| row.get(0)).optional()?;
        let mut batches: Vec<_> = self
            .connection
            .prepare("SELECT * FROM batches JOIN progress USING (cluster)")?
            .query_and_then([], batch)?
            .collect::<Result<_, _>>()?;
        for batch in &mut batches {
            self.restore_jobs(batch)?;
        }
        Ok(Restored { last_cluster: ClusterId(last.unwrap_or(0)), batches })
    }

    fn restore_jobs(&self, batch: &mut RestoredBatch) -> rusqlite::Result<()> {
        let cluster = batch.record.cluster.0;
        let mut statement = self.connection.prepare_cached(
            "SELECT jobs.job, state, starts, failures, generation, claim, node, started
             FROM jobs INDEXED BY unfinished_jobs LEFT JOIN attempts
               ON (attempts.cluster, attempts.job, attempt) = (jobs.cluster, jobs.job, starts)
             WHERE jobs.cluster = ? AND state < 3",
        )?;
        let mut rows = statement.query([cluster])?;
        while let Some(row) = rows.next()? {
            let index = row.get("job")?;
            let tries = Tries { starts: row.get("starts")?, failures: row.get("failures")? };
            if row.get::<_, i32>("state")? == i32::from(JobState::Idle) {
                batch.requeued.insert(index, tries);
                continue;
            }
            let id = AttemptId { batch: cluster, index, number: tries.starts };
            let attempt = Attempt {
                id,
                node: row.get::<_, String>("node")?.into(),
                started: UnixMillis(row.get("started")?),
                suspended: batch.record.template.suspended,
                preempted: false,
                generation: row.get("generation")?,
                failures: tries.failures,
                output_bytes: [
                    self.output_bytes(id, Stream::Stdout)?,
                    self.output_bytes(id, Stream::Stderr)?,
                ],
            };
            batch.running.push((row.get::<_, String>("claim")?.into(), attempt));
        }
        Ok(())
    }

    fn output_bytes(&self, id: AttemptId, stream: Stream) -> rusqlite::Result<u32> {
        self.connection
            .prepare_cached(
                "SELECT ifnull(sum(length(data)), 0) FROM output
                 WHERE cluster = ? AND job = ? AND attempt = ? AND stream = ?",
            )?
            .query_row(params![id.batch, id.index, id.number, i32::from(stream)], |row| row.get(0))
    }
}

fn batch(row: &Row) -> Result<RestoredBatch, Error> {
    Ok(RestoredBatch {
        record: BatchRecord {
            cluster: ClusterId(row.get("cluster")?),
            uid: row.get::<_, String>("uid")?.into(),
            namespace: row.get("namespace")?,
            name: row.get("name")?,
            total: row.get("total")?,
            items: Items::decode(row.get::<_, Vec<u8>>("items")?.as_slice())?,
            generation: row.get("generation")?,
            template: Template::decode(row.get::<_, Vec<u8>>("template")?.as_slice())?,
        },
        progress: Progress {
            materialized: row.get("materialized")?,
            succeeded: row.get("succeeded")?,
            failed: row.get("failed")?,
            first_failure: row.get("first_failure")?,
            runtimes: Runtimes {
                count: row.get("timed")?,
                mean_millis: row.get("mean")?,
                squares: row.get("squares")?,
                longest_millis: row.get("longest")?,
            },
        },
        requeued: Default::default(),
        running: Vec::new(),
    })
}
