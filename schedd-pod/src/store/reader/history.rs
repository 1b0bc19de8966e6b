//! One job's attempts and events.

use kondor_protocol::v1::{Attempt, GetHistoryRequest, JobEvent, JobHistory};
use rusqlite::{Row, ToSql, params};

use super::{Reader, Snapshot};
use crate::store::{Error, rows};

const MAX_ENTRIES: u32 = 1000;

const ATTEMPTS: &str = "
    SELECT attempt, node, started, ended, outcome, exit_code, detail,
      wall_millis, cpu_millis, peak_memory_bytes, signal
    FROM attempts WHERE cluster = ?1 AND job = ?2 ORDER BY attempt DESC LIMIT ?3";

const EVENTS: &str = "
    SELECT at, kind, detail, user FROM events WHERE rowid IN (
      SELECT rowid FROM events WHERE cluster = ?1 AND is_shared = 0 AND job = ?2
      UNION ALL
      SELECT rowid FROM events WHERE cluster = ?1 AND is_shared = 1 AND job <= ?2 AND job + span > ?2
    ) AND template = ?4 ORDER BY rowid DESC LIMIT ?3";

impl Reader {
    pub fn history(&self, request: &GetHistoryRequest) -> Result<JobHistory, Error> {
        let (snapshot, index) = (self.snapshot(&request.uid)?, request.index);
        let (cluster, template) =
            (snapshot.batch.cluster.0, snapshot.batch.assignment().template(index).0);
        Ok(JobHistory {
            job: Some(snapshot.job(index, &snapshot.standing(index)?)?),
            attempts: snapshot.latest(ATTEMPTS, params![cluster, index, MAX_ENTRIES], attempt)?,
            events: snapshot.latest(
                EVENTS,
                params![cluster, index, MAX_ENTRIES, template],
                event,
            )?,
        })
    }
}

impl Snapshot {
    fn latest<T>(
        &self,
        newest_first: &str,
        values: &[&dyn ToSql],
        entry: fn(&Row) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Vec<T>> {
        let mut entries: Vec<_> = (self.connection.prepare(newest_first)?)
            .query_map(values, entry)?
            .collect::<Result<_, _>>()?;
        entries.reverse();
        Ok(entries)
    }
}

pub(super) fn attempt(row: &Row) -> rusqlite::Result<Attempt> {
    Ok(Attempt {
        number: row.get(0)?,
        node: row.get(1)?,
        started_unix_millis: row.get(2)?,
        ended_unix_millis: row.get(3)?,
        outcome: row.get(4)?,
        exit_code: row.get(5)?,
        detail: row.get(6)?,
        usage: rows::usage(row, 7)?,
        signal: row.get(10)?,
    })
}

fn event(row: &Row) -> rusqlite::Result<JobEvent> {
    let (unix_millis, kind, detail, user) = row.try_into()?;
    Ok(JobEvent { unix_millis, kind, detail, user })
}
