//! The failed jobs that may yet be given back, and which failure would then be the batch's first.

use std::collections::BTreeMap;

use crate::queue::records::{JobRecord, Tries};

/// There can be very many, and the store has the whole text.
const MAX_DETAIL_BYTES: usize = 256;

#[derive(Default)]
pub struct FailedJobs {
    count: u64,
    revocable: BTreeMap<u32, (Failure, Tries)>,
    first_final: Option<Failure>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Failure {
    order: u64,
    text: String,
}

impl FailedJobs {
    /// `first_failure` is the batch's so far, and is final.
    pub fn new(first_failure: &str) -> Self {
        let first = Failure { order: 0, text: first_failure.to_owned() };
        Self { first_final: Some(first).filter(|it| !it.text.is_empty()), ..Self::default() }
    }

    pub fn add(&mut self, job: &JobRecord) {
        self.count += 1;
        let detail = &job.detail[..job.detail.floor_char_boundary(MAX_DETAIL_BYTES)];
        let failure = Failure { order: self.count, text: format!("job {}: {detail}", job.index) };
        self.revocable.insert(job.index, (failure, job.tries));
    }

    pub fn tries(&self, index: u32) -> Option<Tries> {
        self.revocable.get(&index).map(|(_, tries)| *tries)
    }

    pub fn revoke(&mut self, index: u32) -> Option<Tries> {
        self.revocable.remove(&index).map(|(_, tries)| tries)
    }

    pub fn make_final(&mut self, index: u32) {
        if let Some((failure, _)) = self.revocable.remove(&index) {
            self.first_final = self.first_final.take().into_iter().chain([failure]).min();
        }
    }

    /// Empty if no job has failed.
    pub fn first(&self) -> &str {
        let all = self.revocable.values().map(|(failure, _)| failure).chain(&self.first_final);
        all.min().map_or("", |failure| &failure.text)
    }
}
