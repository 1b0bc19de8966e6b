//! How `condor_submit` gives a submission to the follower.

use std::{collections::BTreeSet, fs::File, sync::Arc};

use jiff::Zoned;
use kondor_crds::queue::ClusterSummary;

use super::{
    fault::{At, Fault},
    home::{Home, QueueKey, Shelf, SubmissionId},
    jobs::Jobs,
    journal::Journal,
    process,
    record::{Record, Target, device},
};
use crate::{cluster::Cluster, condor::user_log::file, error::Error, output::note};

pub struct Submission {
    pub access_point: String,
    pub cluster: u64,
    /// The JobBatch's name.
    pub batch: String,
    pub jobs: Jobs,
    pub is_spooled: bool,
}

/// A submission whose JobBatch is about to be created. If it is just dropped, or the process is
/// killed, the follower finds out whether the JobBatch came to be.
pub struct Pending {
    journal: Journal,
    /// The record, which the follower leaves alone while it is locked. `None`: nothing to follow.
    lock: Option<File>,
}

/// Creates the logs, stores the record and starts the follower.
pub fn record(cluster: &Cluster, submission: Submission) -> Result<Pending, Error> {
    let Submission { access_point, cluster: number, batch, jobs, is_spooled } = submission;
    let mut logs = BTreeSet::new();
    logs.extend((0..jobs.count()).filter_map(|index| jobs.log(index)));
    for log in &logs {
        file::open_for_writing(log, true).at(log)?;
    }
    let first = jobs.destinations(0);
    let paths = [Some(first.folder), first.log, first.output, first.error];
    let devices: BTreeSet<_> = paths.iter().flatten().filter_map(|path| device(path)).collect();
    let id = SubmissionId::new(&QueueKey::of(cluster, &access_point), number);
    let record = Record {
        target: Target::of(cluster, access_point),
        cluster: number,
        batch,
        submitted_at: Zoned::now().datetime(),
        is_spooled,
        devices: devices.into_iter().collect(),
        jobs,
    };
    let journal = Journal { home: Home::locate()?, id, record: Arc::new(record) };
    let mut pending = Pending { journal, lock: None };
    match pending.store(!is_spooled || !logs.is_empty()) {
        Ok(()) => Ok(pending),
        Err(fault) => {
            pending.abandon();
            Err(fault.into())
        }
    }
}

impl Pending {
    /// Logs the submission, so that a `condor_wait` right after it finds the jobs.
    pub fn confirm(self, summary: &ClusterSummary) {
        if self.lock.is_none() {
            return;
        }
        if let Err(fault) = self.journal.begin(summary.uid.clone()) {
            note(format_args!("WARNING: {fault}. The follower goes on trying."));
        }
        if let Err(fault) = process::start(&self.journal.home) {
            note(format_args!("WARNING: the follower can't be started: {fault}"));
        }
    }

    /// The JobBatch was refused for certain.
    pub fn abandon(self) {
        for shelf in [Shelf::Incoming, Shelf::Spooled] {
            self.journal.home.remove(shelf, &self.journal.id);
        }
    }

    fn store(&mut self, is_followed: bool) -> Result<(), Fault> {
        let Journal { home, id, record } = &self.journal;
        home.create()?;
        if record.is_spooled {
            home.store(Shelf::Spooled, id, &**record)?;
        }
        if is_followed {
            self.lock = Some(home.store(Shelf::Incoming, id, &**record)?);
            process::start(home)?;
        }
        Ok(())
    }
}
