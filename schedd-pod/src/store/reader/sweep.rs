//! Takes apart the records of a batch with variants, whose jobs may lie among each other's, so that
//! every query meets consecutive jobs by rising index.

use std::{
    collections::BTreeMap,
    ops::{ControlFlow, Range},
};

use rusqlite::{OptionalExtension, params};

use super::Snapshot;
use crate::{
    queue::{assignment::TemplateId, records::JobRecord},
    store::{
        Error,
        rows::{self, States},
    },
};

/// The records that have begun and have jobs left.
type Open = BTreeMap<TemplateId, JobRecord>;

impl Snapshot {
    pub(super) fn sweep<B>(
        &self,
        range: Range<u32>,
        states: States,
        mut visit: impl FnMut(JobRecord) -> Result<ControlFlow<B>, Error>,
    ) -> Result<Option<B>, Error> {
        let range = range.start..range.end.min(self.batch.total);
        let (mut open, mut position) = (self.begun_before(&range, states)?, range.start);
        let found =
            rows::visit_jobs(&self.connection, self.batch.cluster, range.clone(), states, |job| {
                let flow = self.visit_open(&mut open, position..job.indexes.start, &mut visit);
                position = job.indexes.start;
                open.insert(job.standing.variant.template, job);
                flow
            })?;
        match found {
            None => Ok(self.visit_open(&mut open, position..range.end, &mut visit)?.break_value()),
            found => Ok(found),
        }
    }

    fn begun_before(&self, range: &Range<u32>, states: States) -> Result<Open, Error> {
        let mut last_before = self.connection.prepare_cached(
            "SELECT job, job + span FROM jobs INDEXED BY interleaved_jobs
             WHERE cluster = ? AND template = ? AND job < ? AND template > 0 AND span > 1
             ORDER BY job DESC LIMIT 1",
        )?;
        let (cluster, mut open) = (self.batch.cluster, Open::new());
        for template in self.batch.assignment().templates_in(range) {
            let place = params![cluster.0, template.0, range.start];
            let found = last_before.query_row(place, |row| row.try_into()).optional()?;
            let Some((first, end)) = found.filter(|(_, end): &(u32, u32)| *end > range.start)
            else {
                continue;
            };
            let whole = |job| Ok(ControlFlow::Break(JobRecord { indexes: first..end, ..job }));
            let job = rows::visit_jobs(&self.connection, cluster, first..first + 1, states, whole)?;
            open.extend(job.map(|job| (template, job)));
        }
        Ok(open)
    }

    fn visit_open<B>(
        &self,
        open: &mut Open,
        mut range: Range<u32>,
        visit: &mut impl FnMut(JobRecord) -> Result<ControlFlow<B>, Error>,
    ) -> Result<ControlFlow<B>, Error> {
        let assignment = self.batch.assignment();
        while !range.is_empty() && !open.is_empty() {
            let (template, run) =
                (assignment.template(range.start), assignment.first_run(range.clone()));
            range.start = run.end;
            let Some(job) = open.get(&template) else { continue };
            let indexes = run.start..run.end.min(job.indexes.end);
            let part = JobRecord { indexes, standing: job.standing.clone() };
            if job.indexes.end <= run.end {
                open.remove(&template);
            }
            if !part.indexes.is_empty()
                && let stop @ ControlFlow::Break(_) = visit(part)?
            {
                return Ok(stop);
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}
