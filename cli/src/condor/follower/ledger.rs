//! What a submission's events call for: which files to bring, and then what to log. It has no I/O.

use std::collections::BTreeMap;

use jiff::{civil::DateTime, tz::TimeZone};
use kondor_crds::queue::{Attempt, EventKind, LoggedEvent};
use serde::{Deserialize, Serialize};

use super::index_set::IndexSet;
use crate::condor::user_log::{Kind, Message, cpu_millis};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ledger {
    last_index: u32,
    /// The sequence number of the latest event that it has taken.
    cursor: u64,
    ended: IndexSet,
    running: BTreeMap<u32, Run>,
    /// What the earlier attempts of the jobs that have not ended have used.
    cpu_millis: BTreeMap<u32, u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Run {
    attempt: u32,
    /// A hold or a removal is logged once the job has stopped, and its output is there.
    postponed: Vec<Message>,
}

/// One event for each job of a range.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub jobs: (u32, u32),
    pub at: DateTime,
    pub message: Message,
}

/// The files of an attempt that has ended.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Harvest {
    pub attempt: u32,
    pub has_outputs: bool,
}

#[derive(Default)]
pub struct Step {
    /// By the job's index. They come before the entries.
    pub harvests: BTreeMap<u32, Harvest>,
    pub entries: Vec<Entry>,
}

impl Ledger {
    /// With the entry that tells of the submission.
    pub fn open(jobs: u32, access_point: &str, at: DateTime) -> (Self, Entry) {
        let ledger = Self {
            last_index: jobs.saturating_sub(1),
            cursor: 0,
            ended: IndexSet::default(),
            running: BTreeMap::new(),
            cpu_millis: BTreeMap::new(),
        };
        let message = Message::submitted(access_point);
        let entry = Entry { jobs: (0, ledger.last_index), at, message };
        (ledger, entry)
    }

    pub fn cursor(&self) -> u64 {
        self.cursor
    }

    pub fn is_done(&self) -> bool {
        self.ended.ranges() == [(0, self.last_index)]
    }

    /// Each job's index and attempt.
    pub fn running(&self) -> impl Iterator<Item = (u32, u32)> {
        self.running.iter().map(|(index, run)| (*index, run.attempt))
    }

    /// Passes over the events that it has taken before.
    pub fn take(&mut self, events: &[LoggedEvent], zone: &TimeZone) -> Step {
        let mut step = Step::default();
        for event in events {
            if event.sequence > self.cursor {
                self.cursor = event.sequence;
                self.apply(event, zone.to_datetime(event.at), &mut step);
            }
        }
        step
    }

    /// Ends the jobs of a batch that is gone, along with its last events and its files.
    pub fn close(&mut self, at: DateTime) -> Vec<Entry> {
        let mut step = Step::default();
        while let Some(&index) = self.running.keys().next() {
            self.stop(index, at, &mut step);
        }
        let message = Message::aborted("its JobBatch was deleted");
        self.tell(Entry { jobs: (0, self.last_index), at, message }, &mut step);
        step.entries
    }

    fn apply(&mut self, event: &LoggedEvent, at: DateTime, step: &mut Step) {
        let jobs = (event.jobs.0, event.jobs.1.min(self.last_index));
        if jobs.0 > jobs.1 {
            return;
        }
        let reason = event.reason.as_deref().unwrap_or_default();
        let message = match (event.kind, &event.attempt) {
            (EventKind::Started, Some(attempt)) => return self.start(jobs.0, attempt, at, step),
            (EventKind::Evicted | EventKind::Terminated, Some(attempt)) => {
                return self.end_attempt(event, attempt, at, step);
            }
            (EventKind::Started | EventKind::Evicted, None) => return,
            (EventKind::Terminated, None) | (EventKind::Removed, _) => Message::aborted(reason),
            (EventKind::Held, _) => {
                Message::held(reason, event.hold_code.unwrap_or(0), event.hold_subcode.unwrap_or(0))
            }
            (EventKind::Released, _) => Message::released(reason),
        };
        self.tell(Entry { jobs, at, message }, step);
    }

    fn start(&mut self, index: u32, attempt: &Attempt, at: DateTime, step: &mut Step) {
        self.stop(index, at, step);
        self.ended.remove((index, index));
        let message = Message::executing(&attempt.node);
        self.tell(Entry { jobs: (index, index), at, message }, step);
        self.running.insert(index, Run { attempt: attempt.number, postponed: Vec::new() });
    }

    fn end_attempt(
        &mut self,
        event: &LoggedEvent,
        attempt: &Attempt,
        at: DateTime,
        step: &mut Step,
    ) {
        let index = event.jobs.0;
        let harvest = step.harvests.entry(index).or_default();
        harvest.attempt = attempt.number;
        harvest.has_outputs |= event.saved_outputs;

        let (jobs, used) = ((index, index), self.cpu_millis.entry(index).or_default());
        if event.kind == EventKind::Evicted {
            *used = used.saturating_add(cpu_millis(attempt));
            step.entries.push(Entry { jobs, at, message: Message::evicted(attempt) });
            self.stop(index, at, step);
        } else {
            let message = Message::terminated(attempt, *used);
            self.stop(index, at, step);
            self.tell(Entry { jobs, at, message }, step);
        }
    }

    fn stop(&mut self, index: u32, at: DateTime, step: &mut Step) {
        for message in self.running.remove(&index).into_iter().flat_map(|run| run.postponed) {
            self.tell(Entry { jobs: (index, index), at, message }, step);
        }
    }

    /// Logs it now for the jobs that wait, later for those that run, and never for those that have ended.
    fn tell(&mut self, Entry { jobs, at, message }: Entry, step: &mut Step) {
        if message.kind == Kind::Released {
            self.ended.remove(jobs);
        }
        let mut waiting = self.ended.gaps(jobs);
        for (index, run) in self.running.range_mut(jobs.0..=jobs.1) {
            run.postponed.push(message.clone());
            waiting.remove((*index, *index));
        }
        for &jobs in waiting.ranges() {
            if matches!(message.kind, Kind::Terminated | Kind::Aborted) {
                self.ended.insert(jobs);
                self.cpu_millis.extract_if(jobs.0..=jobs.1, |_, _| true).for_each(drop);
            }
            step.entries.push(Entry { jobs, at, message: message.clone() });
        }
    }
}

#[cfg(test)]
mod tests {
    use EventKind::*;
    use jiff::Timestamp;
    use serde_json::{from_value, json};

    use super::*;

    struct Day(Ledger);

    impl Day {
        fn of(jobs: u32) -> Self {
            Self(Ledger::open(jobs, "default", DateTime::ZERO).0)
        }

        fn take(&mut self, kind: EventKind, jobs: (u32, u32)) -> Vec<(Kind, (u32, u32))> {
            let (sequence, at) = (self.0.cursor + 1, Timestamp::UNIX_EPOCH);
            let attempt = json!({"number": 1, "node": "n", "startedAt": at, "outcome": "Exited"});
            let event = json!({
                "sequence": sequence, "at": at, "cluster": 1, "jobs": jobs, "kind": kind,
                "attempt": attempt, "savedOutputs": false,
            });
            let event: LoggedEvent = from_value(event).unwrap();
            told(self.0.take(&[event.clone(), event], &TimeZone::UTC).entries)
        }
    }

    fn told(entries: Vec<Entry>) -> Vec<(Kind, (u32, u32))> {
        entries.iter().map(|entry| (entry.message.kind, entry.jobs)).collect()
    }

    #[test]
    fn the_removal_of_a_running_job_is_logged_once_it_has_stopped() {
        let mut day = Day::of(5);
        day.take(Started, (2, 2));
        assert_eq!(day.take(Removed, (0, 4)), [(Kind::Aborted, (0, 1)), (Kind::Aborted, (3, 4))]);
        assert!(!day.0.is_done());
        assert_eq!(day.take(Evicted, (2, 2)), [(Kind::Evicted, (2, 2)), (Kind::Aborted, (2, 2))]);
        assert!(day.0.is_done());
    }

    #[test]
    fn a_job_ends_once_unless_it_is_retried() {
        let mut day = Day::of(2);
        assert_eq!(day.take(Terminated, (0, 0)), [(Kind::Terminated, (0, 0))]);
        assert_eq!(day.take(Removed, (0, 0)), []);
        assert_eq!(day.take(Released, (0, 0)), [(Kind::Released, (0, 0))]);
        day.take(Terminated, (1, 1));
        assert!(!day.0.is_done());
    }

    #[test]
    fn closing_ends_every_job_that_has_not_ended() {
        let mut day = Day::of(3);
        day.take(Terminated, (1, 1));
        day.take(Started, (2, 2));
        day.take(Held, (2, 2));
        assert_eq!(
            told(day.0.close(DateTime::ZERO)),
            [(Kind::Held, (2, 2)), (Kind::Aborted, (0, 0)), (Kind::Aborted, (2, 2))]
        );
        assert!(day.0.is_done());
    }

    #[test]
    fn jobs_that_the_submission_lacks_are_passed_over() {
        let mut day = Day::of(2);
        assert_eq!(day.take(Started, (7, 7)), []);
        assert_eq!(day.take(Held, (1, u32::MAX)), [(Kind::Held, (1, 1))]);
    }
}
