//! Queries. Each reads one snapshot on a connection of its own.

use std::{ops::Range, path::PathBuf};

use kondor_protocol::{
    limits::MAX_PAGE_JOBS,
    v1::{Items, Job, JobPage, JobState, ListJobsRequest, OutputPage, ReadOutputRequest},
};
use prost::Message;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Row, params};

use super::Error;
use crate::queue::items;

/// How many jobs one page looks at, which bounds a search for a rare state.
const MAX_SCANNED_JOBS: u32 = 200_000;
/// A page ends early once it is this large.
const FULL_PAGE_BYTES: usize = 2 << 20;

#[derive(Clone)]
pub struct Reader {
    file: PathBuf,
}

impl Reader {
    pub(super) fn new(file: PathBuf) -> Self {
        Self { file }
    }

    pub fn list_jobs(&self, request: &ListJobsRequest) -> Result<JobPage, Error> {
        let batch = self.snapshot(&request.uid)?;
        let limit = match request.limit {
            limit @ 1..MAX_PAGE_JOBS => limit,
            _ => MAX_PAGE_JOBS,
        };
        let end = request.first_index.saturating_add(MAX_SCANNED_JOBS).min(batch.total);
        let mut page = Page::new(limit);
        let next = batch.fill(&mut page, request.first_index..end, request.state)?;
        Ok(JobPage { jobs: page.jobs, next_index: (next < batch.total).then_some(next) })
    }

    pub fn read_output(&self, request: &ReadOutputRequest) -> Result<OutputPage, Error> {
        let batch = self.snapshot(&request.uid)?;
        let job = batch.job(request.index)?;
        let attempt = if request.attempt == 0 { job.starts } else { request.attempt };
        if attempt > job.starts {
            return Err(Error::NoSuchAttempt { attempt, starts: job.starts });
        }
        let complete = attempt < job.starts
            || job.ended_unix_millis.is_some()
            || matches!(job.state(), JobState::Failed | JobState::Removed);
        let data = batch.output(request, attempt)?;
        Ok(OutputPage { attempt, data, complete, job: Some(job) })
    }

    fn snapshot(&self, uid: &str) -> Result<Snapshot, Error> {
        let connection = Connection::open_with_flags(&self.file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        connection.execute_batch("BEGIN")?;
        let (cluster, total, materialized, items): (_, _, _, Vec<u8>) = connection
            .query_row(
                "SELECT cluster, total, materialized, items
                 FROM batches JOIN progress USING (cluster) WHERE uid = ?",
                [uid],
                |row| row.try_into(),
            )
            .optional()?
            .ok_or(Error::NoSuchBatch)?;
        let items = Items::decode(items.as_slice())?;
        Ok(Snapshot { connection, cluster, total, materialized, items })
    }
}

/// One batch at one moment.
struct Snapshot {
    connection: Connection,
    cluster: u64,
    total: u32,
    materialized: u32,
    items: Items,
}

impl Snapshot {
    fn job(&self, index: u32) -> Result<Job, Error> {
        let mut page = Page::new(1);
        self.fill(&mut page, index..index.saturating_add(1).min(self.total), None)?;
        page.jobs.pop().ok_or(Error::NoSuchJob { index, total: self.total })
    }

    /// Adds the jobs in `range` that have `state`, and returns the first index not looked at.
    fn fill(&self, page: &mut Page, range: Range<u32>, state: Option<i32>) -> Result<u32, Error> {
        let mut statement = self.connection.prepare(
            "SELECT jobs.job, span, state, starts, detail, node, exit_code, started, ended
             FROM jobs LEFT JOIN attempts
               ON (attempts.cluster, attempts.job, attempt) = (jobs.cluster, jobs.job, starts)
             WHERE jobs.cluster = ?1 AND jobs.job < ?3 AND state = ifnull(?4, state)
               AND jobs.job >= (SELECT max(job) FROM jobs WHERE cluster = ?1 AND job <= ?2)
             ORDER BY jobs.job",
        )?;
        let stored =
            statement.query_map(params![self.cluster, range.start, range.end, state], run)?;
        let never_started = state
            .is_none_or(|state| state == i32::from(JobState::Idle))
            .then(|| Ok((self.materialized..self.total, Job::default())));
        for run in stored.chain(never_started) {
            let (indexes, job) = run?;
            for index in indexes.start.max(range.start)..indexes.end.min(range.end) {
                if page.is_full() {
                    return Ok(index);
                }
                page.push(Job {
                    index,
                    variables: items::variables(&self.items, index),
                    ..job.clone()
                });
            }
        }
        Ok(range.end)
    }

    fn output(&self, request: &ReadOutputRequest, attempt: u32) -> rusqlite::Result<Vec<u8>> {
        let mut statement = self.connection.prepare(
            "SELECT substr(data, 1 + max(0, ?5 - position)) FROM output
             WHERE cluster = ?1 AND job = ?2 AND attempt = ?3 AND stream = ?4
               AND position + length(data) > ?5
             ORDER BY position",
        )?;
        let place = params![self.cluster, request.index, attempt, request.stream, request.offset];
        let chunks = statement.query_map(place, |row| row.get::<_, Vec<u8>>(0))?;
        Ok(chunks.collect::<Result<Vec<_>, _>>()?.concat())
    }
}

/// Consecutive jobs that differ only in their index and variables.
fn run(row: &Row) -> rusqlite::Result<(Range<u32>, Job)> {
    let (first, span): (u32, u32) = (row.get(0)?, row.get(1)?);
    let job = Job {
        state: row.get(2)?,
        starts: row.get(3)?,
        detail: row.get(4)?,
        node: row.get::<_, Option<String>>(5)?.unwrap_or_default(),
        exit_code: row.get(6)?,
        started_unix_millis: row.get(7)?,
        ended_unix_millis: row.get(8)?,
        ..Job::default()
    };
    Ok((first..first + span, job))
}

struct Page {
    jobs: Vec<Job>,
    limit: usize,
    bytes: usize,
}

impl Page {
    fn new(limit: u32) -> Self {
        Self { jobs: Vec::new(), limit: limit as usize, bytes: 0 }
    }

    fn is_full(&self) -> bool {
        self.jobs.len() >= self.limit || self.bytes >= FULL_PAGE_BYTES
    }

    fn push(&mut self, job: Job) {
        self.bytes += job.encoded_len();
        self.jobs.push(job);
    }
}
