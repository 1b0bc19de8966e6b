//! What an attempt wrote to stdout and stderr.

use kondor_protocol::v1::{OutputPage, ReadOutputRequest};
use rusqlite::params;

use super::{Reader, Snapshot};
use crate::store::Error;

impl Reader {
    pub fn read_output(&self, request: &ReadOutputRequest) -> Result<OutputPage, Error> {
        let snapshot = self.snapshot(&request.uid)?;
        let job = snapshot.standing(request.index)?;
        let attempt = if request.attempt == 0 { job.starts } else { request.attempt };
        if attempt > job.starts {
            return Err(Error::NoSuchAttempt { attempt, starts: job.starts });
        }
        let is_expired = snapshot.has_expired(request.index, attempt)?;
        Ok(OutputPage {
            attempt,
            data: if is_expired { Vec::new() } else { snapshot.output(request, attempt)? },
            complete: match attempt {
                0 => job.has_ended(),
                _ => attempt < job.starts || !job.is_in_slot(),
            },
            job: Some(snapshot.job(request.index, &job)?),
            is_expired,
        })
    }
}

impl Snapshot {
    /// A batch that was retried after it expired has only the later attempts' output.
    fn has_expired(&self, index: u32, attempt: u32) -> rusqlite::Result<bool> {
        match self.progress.last_expiry {
            Some(at) if !self.progress.is_expired => self.connection.query_row(
                "SELECT count(*) FROM attempts
                 WHERE cluster = ? AND job = ? AND attempt = ? AND ended <= ?",
                params![self.batch.cluster.0, index, attempt, at.0],
                |row| row.get(0),
            ),
            _ => Ok(self.progress.is_expired),
        }
    }

    fn output(&self, request: &ReadOutputRequest, attempt: u32) -> rusqlite::Result<Vec<u8>> {
        let mut statement = self.connection.prepare(
            "SELECT substr(data, 1 + max(0, ?5 - position)) FROM output
             WHERE cluster = ?1 AND job = ?2 AND attempt = ?3 AND stream = ?4
               AND position + length(data) > ?5
             ORDER BY position",
        )?;
        let ReadOutputRequest { index, stream, offset, .. } = request;
        let place = params![self.batch.cluster.0, index, attempt, stream, offset];
        let chunks = statement.query_map(place, |row| row.get::<_, Vec<u8>>(0))?;
        Ok(chunks.collect::<Result<Vec<_>, _>>()?.concat())
    }
}
