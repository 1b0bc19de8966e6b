//! The event log, for a batch that records one.

use std::{mem::take, ops::Range};

use kondor_protocol::v1::{AttemptId, EventKind as Logged};

use super::Batch;
use crate::queue::{
    records::{Event, EventKind, LogEntry, UnixMillis, Write},
    standing::HoldKind,
};

impl Batch {
    /// `hold` is what the jobs are held for, if that is the event.
    pub(super) fn log(&mut self, jobs: Range<u32>, event: &Event, hold: HoldKind) {
        if !self.record.records_events {
            return;
        }
        let (kind, reason) = match event.kind {
            EventKind::Held => (Logged::Held, event.detail.clone()),
            EventKind::Removed => (Logged::Removed, event.detail.clone()),
            EventKind::Released | EventKind::Retried => (Logged::Released, event.release_reason()),
            EventKind::Submitted | EventKind::Edited => return,
        };
        let user = event.user.clone();
        self.append(
            jobs,
            LogEntry { at: event.at, kind, hold, reason, user, ..LogEntry::default() },
        );
    }

    pub(super) fn log_attempt(
        &mut self,
        kind: Logged,
        AttemptId { index, number: attempt, .. }: AttemptId,
        saved_outputs: bool,
        at: UnixMillis,
    ) {
        if self.record.records_events {
            let entry = LogEntry { at, kind, attempt, saved_outputs, ..LogEntry::default() };
            self.append(index..index + 1, entry);
        }
    }

    fn append(&mut self, jobs: Range<u32>, entry: LogEntry) {
        let entry = LogEntry { template: self.record.assignment().template(jobs.start), ..entry };
        match self.log.last_mut() {
            Some((last, same))
                if entry.attempt == 0 && last.end == jobs.start && *same == entry =>
            {
                last.end = jobs.end;
            }
            _ => self.log.push((jobs, entry)),
        }
    }

    /// An entry takes a number for each index in its range, so that a reader can give every run of
    /// consecutive jobs in it a number of its own.
    pub fn take_log(&mut self, last_event: &mut u64) -> impl Iterator<Item = Write> {
        take(&mut self.log).into_iter().map(|(jobs, entry)| {
            *last_event += jobs.len() as u64;
            self.progress.last_event = *last_event;
            Write::Log { cluster: self.record.cluster, sequence: *last_event, jobs, entry }
        })
    }
}
