//! Gets each event into its log exactly once. The entries are stored with the ledger that follows
//! from them, and with each log's length, before any is written. So whoever resumes knows what to
//! write, and where to look for what was written already.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{
    fault::{At, Fault},
    home::{Home, Shelf, SubmissionId},
    ledger::{Entry, Ledger},
    record::Record,
};
use crate::condor::user_log::file;

#[derive(Clone, Serialize, Deserialize)]
pub struct Progress {
    /// The JobBatch's.
    pub uid: String,
    pub ledger: Ledger,
    unwritten: Vec<Entry>,
    marks: BTreeMap<PathBuf, u64>,
}

impl Progress {
    /// Whether the event with this sequence number has had all its effects.
    pub fn has_reached(&self, sequence: u64) -> bool {
        self.ledger.cursor() >= sequence && self.unwritten.is_empty()
    }
}

/// Its calls wait for the disk. After an error, go on with [`Self::resume`].
#[derive(Clone)]
pub struct Journal {
    pub home: Home,
    pub id: SubmissionId,
    pub record: Arc<Record>,
}

impl Journal {
    /// Logs the submission, now that the queue has it.
    pub fn begin(&self, uid: String) -> Result<Progress, Fault> {
        let Record { jobs, target, submitted_at, .. } = &*self.record;
        let (ledger, entry) = Ledger::open(jobs.count(), &target.access_point, *submitted_at);
        self.commit(uid, ledger, vec![entry])
    }

    /// Finishes the latest commit. `None` if there was none.
    pub fn resume(&self) -> Result<Option<Progress>, Fault> {
        match self.home.load::<Progress>(Shelf::Progress, &self.id)? {
            Some(progress) if !progress.unwritten.is_empty() => {
                let events = self.events(&progress.unwritten);
                self.write(progress, &events).map(Some)
            }
            progress => Ok(progress),
        }
    }

    pub fn commit(
        &self,
        uid: String,
        ledger: Ledger,
        entries: Vec<Entry>,
    ) -> Result<Progress, Fault> {
        let events = self.events(&entries);
        let mut progress = Progress { uid, ledger, unwritten: entries, marks: BTreeMap::new() };
        for log in events.keys() {
            progress.marks.insert(log.clone(), file::mark(log).at(log)?);
        }
        if !events.is_empty() {
            self.home.store(Shelf::Progress, &self.id, &progress)?;
        }
        self.write(progress, &events)
    }

    fn write(&self, mut progress: Progress, events: &Events) -> Result<Progress, Fault> {
        for (log, events) in events {
            file::append(log, progress.marks.remove(log).unwrap_or(0), events).at(log)?;
        }
        progress.unwritten.clear();
        self.home.store(Shelf::Progress, &self.id, &progress)?;
        Ok(progress)
    }

    fn events(&self, entries: &[Entry]) -> Events {
        let mut events = Events::new();
        for Entry { jobs, at, message } in entries {
            for index in jobs.0..=jobs.1 {
                if let Some(log) = self.record.jobs.log(index) {
                    let event = message.event(self.record.cluster, index, *at);
                    events.entry(log).or_default().push(event);
                }
            }
        }
        events
    }
}

/// By their log.
type Events = BTreeMap<PathBuf, Vec<String>>;
