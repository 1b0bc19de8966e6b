//! Which template each of a batch's jobs has.
//!
//! Jobs of several templates may lie in any order. So that those of one can still share a record, a
//! range of indexes stands for the jobs in it *that have the template of its first*.

use std::{collections::BTreeSet, iter, ops::Range};

/// The place among a batch's variants, from 1. 0 for all the jobs of a batch that has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct TemplateId(pub u16);

impl TemplateId {
    pub const ONLY: Self = Self(0);
}

/// The default is that of a batch with no variants.
#[derive(Debug, Default, PartialEq)]
pub struct Assignment {
    /// The jobs come in blocks of this many, each with one template.
    stride: u32,
    blocks: Vec<TemplateId>,
    /// Each template's blocks, rising.
    blocks_of: Vec<Vec<u32>>,
}

impl Assignment {
    pub fn new(stride: u32, blocks: Vec<TemplateId>) -> Self {
        let templates = blocks.iter().max().map_or(0, |last| usize::from(last.0) + 1);
        let mut blocks_of = vec![Vec::new(); templates];
        for (block, template) in (0..).zip(&blocks) {
            blocks_of[usize::from(template.0)].push(block);
        }
        Self { stride: stride.max(1), blocks, blocks_of }
    }

    pub fn is_varied(&self) -> bool {
        !self.blocks.is_empty()
    }

    pub fn stride(&self) -> u32 {
        self.stride
    }

    pub fn blocks(&self) -> &[TemplateId] {
        &self.blocks
    }

    pub fn template(&self, index: u32) -> TemplateId {
        let block = index.checked_div(self.stride).and_then(|it| self.blocks.get(it as usize));
        block.copied().unwrap_or_default()
    }

    /// Every template that has a job in the range, and maybe others.
    pub fn templates_in(&self, range: &Range<u32>) -> BTreeSet<TemplateId> {
        if !self.is_varied() {
            return [TemplateId::ONLY].into();
        }
        let blocks = range.start / self.stride..range.end.div_ceil(self.stride);
        if blocks.len() < self.blocks_of.len() {
            return blocks.filter_map(|it| self.blocks.get(it as usize).copied()).collect();
        }
        (1..self.blocks_of.len() as u16).map(TemplateId).collect()
    }

    /// How many jobs the range stands for.
    pub fn count(&self, jobs: &Range<u32>) -> u32 {
        let template = self.template(jobs.start);
        self.rank(template, jobs.end) - self.rank(template, jobs.start)
    }

    /// From the first to the last job in `range` that has the template.
    pub fn trim(&self, template: TemplateId, range: Range<u32>) -> Option<Range<u32>> {
        let (first, end) = (self.rank(template, range.start), self.rank(template, range.end));
        (first < end).then(|| self.nth(template, first)..self.nth(template, end - 1) + 1)
    }

    /// The consecutive jobs from the range's first on that have its template.
    pub fn first_run(&self, range: Range<u32>) -> Range<u32> {
        if !self.is_varied() {
            return range;
        }
        let (template, block) = (self.template(range.start), range.start / self.stride);
        let mut starts = (block + 1..).map(|it| it * self.stride).take_while(|it| *it < range.end);
        range.start..starts.find(|it| self.template(*it) != template).unwrap_or(range.end)
    }

    /// The jobs in `range` that have the template, in runs of consecutive ones.
    pub fn runs(
        &self,
        template: TemplateId,
        mut range: Range<u32>,
    ) -> impl Iterator<Item = Range<u32>> {
        iter::from_fn(move || {
            let run = self.first_run(self.trim(template, range.clone())?);
            range.start = run.end;
            Some(run)
        })
    }

    /// The same one by one, at a cost that does not depend on how long a run is.
    pub fn jobs(&self, template: TemplateId, range: Range<u32>) -> impl Iterator<Item = u32> {
        let ranks = self.rank(template, range.start)..self.rank(template, range.end);
        ranks.map(move |rank| self.nth(template, rank))
    }

    /// How many jobs below `index` have the template.
    fn rank(&self, template: TemplateId, index: u32) -> u32 {
        let Some(own) = self.blocks_of.get(usize::from(template.0)) else { return index };
        let block = index / self.stride;
        match own.binary_search(&block) {
            Ok(before) => before as u32 * self.stride + index % self.stride,
            Err(before) => before as u32 * self.stride,
        }
    }

    /// The template has more jobs than `rank`.
    fn nth(&self, template: TemplateId, rank: u32) -> u32 {
        let Some(own) = self.blocks_of.get(usize::from(template.0)) else { return rank };
        own[(rank / self.stride) as usize] * self.stride + rank % self.stride
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn agrees_with_looking_at_every_job(
            blocks in prop::collection::vec(1..4_u16, 12),
            stride in 1..4_u32,
            (start, length) in (0..12_u32, 1..30_u32),
        ) {
            let assignment = Assignment::new(stride, blocks.into_iter().map(TemplateId).collect());
            let range = start..(start + length).min(12 * stride);
            let template = assignment.template(start);
            let own = |from| -> Vec<_> {
                (from..range.end).filter(|it| assignment.template(*it) == template).collect()
            };
            prop_assert_eq!(assignment.count(&range) as usize, own(start).len());
            prop_assert!(assignment.templates_in(&range).contains(&template));
            let (rest, expected) = (start + 1..range.end, own(start + 1));
            let ends = expected.first().zip(expected.last());
            let trimmed = ends.map(|(first, last)| *first..last + 1);
            prop_assert_eq!(assignment.trim(template, rest.clone()), trimmed);
            prop_assert_eq!(&Vec::from_iter(assignment.jobs(template, rest.clone())), &expected);
            prop_assert_eq!(Vec::from_iter(assignment.runs(template, rest).flatten()), expected);
        }
    }
}
