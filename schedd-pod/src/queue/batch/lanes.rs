//! What a batch's jobs ask for, and which of them wait in one line.

use std::{collections::BTreeSet, mem::take, sync::Arc};

use kondor_protocol::{ShapeKey, v1::Significant};

use super::Batch;
use crate::queue::{amendments::Variant, assignment::TemplateId, grouping::Terms};

/// All that placement asks of a job. Variants that agree in it share a lane, so that their jobs start
/// in the order of their indexes and a batch takes few places in line.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Likeness {
    shape: ShapeKey,
    priority: i32,
    expected_runtime_millis: Option<u64>,
    checkpoints: bool,
    backs_off: bool,
}

impl Batch {
    /// Says whether any job now has another shape.
    pub fn regroup(&mut self, significant: Arc<Significant>) -> bool {
        self.significant = significant;
        let (mut has_moved, earlier) = (false, take(&mut self.terms));
        self.first_alike.clear();
        let mut lanes = Vec::new();
        for (variant, terms) in earlier {
            lanes.push((variant, self.add_terms(variant)));
            has_moved |= self.terms(variant).is_some_and(|new| new.shape != terms.shape);
        }
        self.jobs.set_lanes(lanes);
        self.had_room = None;
        has_moved
    }

    pub(super) fn learn_terms(&mut self, variant: Variant) {
        if !self.terms.contains_key(&variant) {
            let lane = self.add_terms(variant);
            self.jobs.add_to_lane(variant, lane);
        }
    }

    /// Gives the variant by which its lane is known.
    fn add_terms(&mut self, variant: Variant) -> Variant {
        let (terms, id) = (Terms::of(&self.record, variant, &self.significant), variant.template);
        let likeness = Likeness {
            shape: terms.shape.clone(),
            priority: terms.priority,
            expected_runtime_millis: self.record.template_of(id).expected_runtime_millis,
            checkpoints: self.checkpoints(id),
            backs_off: self.record.policy(id).retry_backoff_millis > 0,
        };
        self.terms.insert(variant, terms);
        match id {
            TemplateId::ONLY => variant,
            _ => *self.first_alike.entry(likeness).or_insert(variant),
        }
    }

    /// Each edit of all the jobs adds terms for every template, and leaves as many unused.
    pub(super) fn forget_unused_terms(&mut self) {
        let needed = self.jobs.span_count() + self.record.variants.templates.len();
        if !self.record.assignment().is_varied() || self.terms.len() <= 2 * needed {
            return;
        }
        let mut used: BTreeSet<_> = self.record.template_ids().map(Variant::of).collect();
        used.extend(self.jobs.within(0..self.record.total).map(|(_, job)| job.variant));
        self.terms.retain(|variant, _| used.contains(variant));
        self.regroup(self.significant.clone());
    }

    /// Whether its places in line may differ from when this was last asked.
    pub fn has_moved_in_line(&mut self) -> bool {
        let has_room = self.room() > 0;
        self.jobs.have_lanes_changed() | (self.had_room.replace(has_room) != Some(has_room))
    }
}
