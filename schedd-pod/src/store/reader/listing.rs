//! Finds the jobs that a listing shows, or that an act is for.

use std::ops::{ControlFlow, Range};

use kondor_protocol::{
    limits::MAX_PAGE_JOBS,
    v1::{ActRequest, IndexRange, JobPage, ListJobsRequest},
};
use prost::Message;

use super::{Reader, Snapshot, constraint::Constraint};
use crate::{
    queue::{acts::Act, records::UnixMillis},
    store::{
        Error,
        rows::{self, States},
    },
};

/// How many records one page looks at, which bounds a search for a rare state.
const MAX_SCANNED_RECORDS: u32 = 200_000;
/// A page ends early once it is this large.
pub const FULL_PAGE_BYTES: usize = 2 << 20;
/// The work of a constraint for one page: some 50,000 evaluations of a simple one.
pub const PAGE_STEPS: usize = 5_000_000;
/// The same for an act, which is enough to try each row of the largest table in both ways.
const ACT_STEPS: usize = 250_000_000;

impl Reader {
    pub fn list_jobs(&self, request: &ListJobsRequest, now: UnixMillis) -> Result<JobPage, Error> {
        let snapshot = self.snapshot(&request.uid)?;
        let (limit, first) = (page_limit(request.limit), request.first_index);
        let mut constraint = Constraint::new(&snapshot, &request.constraint, PAGE_STEPS, now)?;
        let end = snapshot.end_of_scan(first)?;
        let (mut jobs, mut bytes) = (Vec::new(), 0);
        let stop = snapshot.visit(first..end, States::of(request.states()), |record| {
            constraint.sift(&record, |indexes| {
                for index in indexes {
                    if jobs.len() >= limit || bytes >= FULL_PAGE_BYTES {
                        return Ok(ControlFlow::Break(index));
                    }
                    let job = snapshot.job(index, &record.standing)?;
                    bytes += job.encoded_len();
                    jobs.push(job);
                }
                Ok(ControlFlow::Continue(()))
            })
        })?;
        let next_index = Some(stop.unwrap_or(end)).filter(|next| *next < snapshot.batch.total);
        Ok(JobPage { jobs, next_index })
    }

    /// Settles which jobs an act is for, before any of them is changed.
    pub fn choose(&self, mut request: ActRequest, now: UnixMillis) -> Result<Act, Error> {
        let snapshot = self.snapshot(&request.uid)?;
        let mut chosen = tidy(std::mem::take(&mut request.ranges), snapshot.batch.total)?;
        if !(request.states.is_empty() && request.constraint.is_empty()) {
            let mut constraint = Constraint::new(&snapshot, &request.constraint, ACT_STEPS, now)?;
            for range in std::mem::take(&mut chosen) {
                let stop = snapshot.visit(range, States::of(request.states()), |record| {
                    constraint.sift(&record, |indexes| {
                        append(&mut chosen, indexes);
                        Ok(ControlFlow::Continue(()))
                    })
                })?;
                if let Some(reached) = stop {
                    return Err(Error::ConstraintTooCostly { reached });
                }
            }
        }
        Ok(Act::new(snapshot.batch.cluster, request, chosen))
    }
}

impl Snapshot {
    /// Where a page that begins at `first` must end.
    pub(super) fn end_of_scan(&self, first: u32) -> rusqlite::Result<u32> {
        let (batch, assignment) = (&self.batch, self.batch.assignment());
        let end = rows::end_of_scan(&self.connection, batch.cluster, first, MAX_SCANNED_RECORDS)?;
        // A sweep makes as much as a record of each block.
        let blocks_end =
            first.saturating_add(assignment.stride().saturating_mul(MAX_SCANNED_RECORDS));
        Ok(if assignment.is_varied() { end.min(blocks_end) } else { end })
    }
}

pub fn page_limit(asked: u32) -> usize {
    match asked {
        1..MAX_PAGE_JOBS => asked as usize,
        _ => MAX_PAGE_JOBS as usize,
    }
}

/// Rising, and with no overlap.
pub fn tidy(mut ranges: Vec<IndexRange>, total: u32) -> Result<Vec<Range<u32>>, Error> {
    if ranges.is_empty() {
        ranges.push(IndexRange { first: 0, last: total - 1 });
    }
    ranges.sort_by_key(|it| it.first);
    let mut tidy = Vec::new();
    for IndexRange { first, last } in ranges {
        if first > last {
            return Err(Error::BackwardRange { first, last });
        }
        if last >= total {
            return Err(Error::NoSuchJob { index: last, total });
        }
        append(&mut tidy, first..last + 1);
    }
    Ok(tidy)
}

fn append(ranges: &mut Vec<Range<u32>>, next: Range<u32>) {
    match ranges.last_mut() {
        Some(last) if next.start <= last.end => last.end = last.end.max(next.end),
        _ => ranges.push(next),
    }
}
