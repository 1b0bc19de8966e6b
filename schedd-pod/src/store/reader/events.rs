//! The event log.

use std::{collections::BTreeMap, ops::Range};

use kondor_protocol::v1::{
    Attempt, EventKind, EventPage, Hold, IndexRange, ListEventsRequest, LoggedEvent,
};
use rusqlite::{Connection, OptionalExtension, Row, params};

use super::{Reader, history};
use crate::{
    queue::{assignment::TemplateId, records::ClusterId},
    store::Error,
};

const MAX_PAGE_EVENTS: usize = 1000;

const BATCHES: &str = "
    SELECT cluster, generation FROM batches JOIN progress USING (cluster)
    WHERE namespace = ?1 AND (cluster = ?2 OR (?2 = 0 AND last_event > ?3))";

/// Its first columns are those that `history::attempt` reads.
const NEXT_ENTRY: &str = "
    SELECT log.attempt, node, started, ended, outcome, exit_code, detail, wall_millis, cpu_millis,
      peak_memory_bytes, signal, sequence, log.job, span, template, at, kind, saved_outputs,
      hold_code, hold_subcode, reason, user
    FROM log LEFT JOIN attempts USING (cluster, job, attempt)
    WHERE log.cluster = ? AND sequence > ? ORDER BY sequence LIMIT 1";

/// What happened to the jobs of one template in a range.
struct Entry {
    jobs: Range<u32>,
    template: TemplateId,
    /// With the sequence number of the last job.
    event: LoggedEvent,
}

impl Reader {
    pub fn list_events(&self, request: &ListEventsRequest) -> Result<EventPage, Error> {
        let connection = self.begin()?;
        let [cluster, after] = [request.cluster, request.after].map(|it| it.min(i64::MAX as u64));
        let batches: Vec<(u64, i64)> = (connection.prepare(BATCHES)?)
            .query_map(params![request.namespace, cluster, after], |row| row.try_into())?
            .collect::<Result<_, _>>()?;
        if cluster != 0 && batches.is_empty() {
            return Err(Error::NoSuchBatch);
        }
        // Each batch's next entry, by sequence number.
        let mut next = BTreeMap::new();
        for (cluster, generation) in batches {
            let entry = next_entry(&connection, cluster, after)?;
            next.extend(entry.map(|it| (it.event.sequence, (it, generation))));
        }
        let mut events = Vec::new();
        while events.len() < MAX_PAGE_EVENTS
            && let Some((last, (Entry { jobs, template, event }, generation))) = next.pop_first()
        {
            let assignment = match template {
                TemplateId::ONLY => Default::default(),
                _ => {
                    self.variants.get(&connection, ClusterId(event.cluster), generation)?.assignment
                }
            };
            let unread = (last - after).min(jobs.len() as u64) as u32;
            let runs = assignment.runs(template, jobs.end - unread..jobs.end);
            events.extend(runs.take(MAX_PAGE_EVENTS - events.len()).map(|run| LoggedEvent {
                sequence: last - u64::from(jobs.end - run.end),
                jobs: Some(IndexRange { first: run.start, last: run.end - 1 }),
                ..event.clone()
            }));
            let entry = next_entry(&connection, event.cluster, last)?;
            next.extend(entry.map(|it| (it.event.sequence, (it, generation))));
        }
        let highest =
            connection.query_row("SELECT last_event FROM counters", [], |row| row.get(0))?;
        let cursor = events.last().map_or(request.after.max(highest), |it| it.sequence);
        Ok(EventPage { events, cursor })
    }
}

fn next_entry(
    connection: &Connection,
    cluster: u64,
    after: u64,
) -> rusqlite::Result<Option<Entry>> {
    let mut statement = connection.prepare_cached(NEXT_ENTRY)?;
    statement.query_row([cluster, after], |row| entry(cluster, row)).optional()
}

fn entry(cluster: u64, row: &Row) -> rusqlite::Result<Entry> {
    let (first, span): (u32, u32) = (row.get(12)?, row.get(13)?);
    let mut event = LoggedEvent {
        sequence: row.get(11)?,
        unix_millis: row.get(15)?,
        cluster,
        kind: row.get(16)?,
        saved_outputs: row.get(17)?,
        user: row.get(21)?,
        ..LoggedEvent::default()
    };
    match event.kind() {
        EventKind::Started => {
            let Attempt { number, node, started_unix_millis, .. } = history::attempt(row)?;
            event.attempt =
                Some(Attempt { number, node, started_unix_millis, ..Attempt::default() });
        }
        EventKind::Evicted | EventKind::Terminated => event.attempt = Some(history::attempt(row)?),
        EventKind::Held => {
            event.hold =
                Some(Hold { code: row.get(18)?, subcode: row.get(19)?, reason: row.get(20)? });
        }
        EventKind::Removed | EventKind::Released => event.reason = row.get(20)?,
    }
    Ok(Entry { jobs: first..first + span, template: TemplateId(row.get(14)?), event })
}
