//! What the queue asks the store to keep, and what it gets back after a restart.

use std::collections::BTreeMap;

use kondor_protocol::{
    BatchUid, ClaimId, NodeName,
    v1::{AttemptId, Items, JobState, Outcome, Stream, Template},
};

use super::runtimes::Runtimes;

/// The schedd's own number for a batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClusterId(pub u64);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct UnixMillis(pub i64);

impl UnixMillis {
    pub const NEVER: Self = Self(i64::MAX);

    pub fn after(self, millis: u64) -> Self {
        Self(self.0.saturating_add_unsigned(millis))
    }

    /// 0 if `earlier` is not.
    pub fn since(self, earlier: Self) -> u64 {
        self.0.abs_diff(earlier.0.min(self.0))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct BatchRecord {
    pub cluster: ClusterId,
    pub uid: BatchUid,
    pub namespace: String,
    pub name: String,
    pub total: u32,
    pub items: Items,
    pub generation: i64,
    pub template: Template,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Progress {
    /// Jobs from this index on are idle, and have no record yet.
    pub materialized: u32,
    pub succeeded: u32,
    pub failed: u32,
    pub first_failure: String,
    /// Of the jobs that succeeded.
    pub runtimes: Runtimes,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tries {
    pub starts: u32,
    /// The attempts that failed by the job's own fault.
    pub failures: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct JobRecord {
    pub cluster: ClusterId,
    pub index: u32,
    /// How many jobs from `index` on the record stands for. Only jobs that never ran share one.
    pub span: u32,
    pub state: JobState,
    pub tries: Tries,
    pub detail: String,
}

/// An attempt that has not ended, and whose result will count.
#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    pub id: AttemptId,
    pub node: NodeName,
    pub started: UnixMillis,
    /// Its batch was suspended while it ran.
    pub suspended: bool,
    /// The negotiator wants its slot for another job.
    pub preempted: bool,
    /// The batch's generation when the attempt was made.
    pub generation: i64,
    /// The job's failures before this attempt.
    pub failures: u32,
    /// The bytes stored of stdout and of stderr.
    pub output_bytes: [u32; 2],
}

impl Attempt {
    pub fn tries(&self) -> Tries {
        Tries { starts: self.id.number, failures: self.failures }
    }

    pub fn cluster(&self) -> ClusterId {
        ClusterId(self.id.batch)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Write {
    Batch(Box<BatchRecord>),
    Template { cluster: ClusterId, generation: i64, template: Box<Template> },
    Progress(ClusterId, Progress),
    Deletion(ClusterId),
    Job(JobRecord),
    Start { claim: ClaimId, attempt: Attempt },
    End { id: AttemptId, outcome: Outcome, exit_code: Option<i32>, at: UnixMillis },
    Output { id: AttemptId, stream: Stream, offset: u32, data: Vec<u8> },
}

/// All that the queue needs in memory. Finished jobs stay in the store.
#[derive(Debug, Default)]
pub struct Restored {
    pub last_cluster: ClusterId,
    pub batches: Vec<RestoredBatch>,
}

#[derive(Debug)]
pub struct RestoredBatch {
    pub record: BatchRecord,
    pub progress: Progress,
    pub requeued: BTreeMap<u32, Tries>,
    pub running: Vec<(ClaimId, Attempt)>,
}
