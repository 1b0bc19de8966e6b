//! The failed jobs that may yet be given back, and which failure would then be the batch's first.

use std::collections::BTreeMap;

use crate::queue::{batch::reasons, standing::Standing};

/// There can be very many, and the store has the whole text.
const MAX_DETAIL_BYTES: usize = 256;

#[derive(Default)]
pub struct FailedJobs {
    count: u64,
    revocable: BTreeMap<u32, (Failure, Standing)>,
    first_final: Option<Failure>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Failure {
    order: u64,
    text: String,
}

impl FailedJobs {
    /// Names the batch's first failure, which is final unless it is among those that are not.
    pub fn set_first(&mut self, text: &str) {
        let is_revocable = self.revocable.values().any(|(it, _)| text.starts_with(&it.text));
        let first = Failure { order: 0, text: text.to_owned() };
        self.first_final = Some(first).filter(|it| !it.text.is_empty() && !is_revocable);
    }

    pub fn add(&mut self, index: u32, job: &Standing) {
        self.count += 1;
        let detail = &job.detail[..job.detail.floor_char_boundary(MAX_DETAIL_BYTES)];
        let failure = Failure { order: self.count, text: reasons::failure(index, detail) };
        let job = Standing { detail: Default::default(), ..job.clone() };
        self.revocable.insert(index, (failure, job));
    }

    pub fn starts(&self, index: u32) -> Option<u32> {
        self.revocable.get(&index).map(|(_, job)| job.starts)
    }

    pub fn revoke(&mut self, index: u32) -> Option<Standing> {
        self.revocable.remove(&index).map(|(_, job)| job)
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
