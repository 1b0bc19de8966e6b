//! Jobs that have ended, and stay in the queue until they are removed.

use std::ops::Range;

use kondor_protocol::v1::{IndexRange, JobState};

use super::Batch;
use crate::queue::records::JobRecord;

impl Batch {
    /// For jobs that have just entered their state.
    pub(super) fn settle_lingering(&mut self, JobRecord { indexes, standing }: &mut JobRecord) {
        standing.lingers = matches!(standing.state, JobState::Succeeded | JobState::Failed)
            && self.record.template_of(standing.variant.template).leaves_in_queue;
        if standing.lingers {
            self.lingering.insert(indexes.start);
        } else {
            self.lingering.remove(&indexes.start);
        }
    }

    pub fn lingering_in(
        &self,
        ranges: impl Iterator<Item = Range<u32>>,
    ) -> impl Iterator<Item = u32> {
        ranges.flat_map(|range| self.lingering.range(range).copied())
    }

    /// Takes a lingering job out of the queue. Its result is final from here on.
    pub fn dismiss(&mut self, index: u32) {
        self.withdraw_from_streaks(&(index..index + 1));
        self.lingering.remove(&index);
        self.dismissed.push(index);
    }

    pub fn queued_indexes(&self) -> Option<IndexRange> {
        let lingering = self.lingering.first().into_iter().chain(self.lingering.last()).copied();
        let ends = self.jobs.bounds().into_iter().flatten().chain(lingering);
        Some(IndexRange { first: ends.clone().min()?, last: ends.max()? })
    }
}
