//! The jobs that have not ended, in spans, so that what is done to many alike is done once.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem::take,
    ops::Range,
};

use kondor_protocol::{NodeName, v1::JobState};

use crate::queue::{
    amendments::Variant,
    records::{JobRecord, UnixMillis},
    standing::Standing,
};

#[derive(Default)]
pub struct Jobs {
    /// By first index. A removed job stays until it has left its slot.
    spans: BTreeMap<u32, Span>,

    // Indexes, which `insert` and `remove` keep true.
    lanes: BTreeMap<Variant, Lane>,
    wakes: BTreeSet<(UnixMillis, u32)>,
    held: BTreeSet<u32>,
    tally: Tally,

    unsaved: BTreeSet<u32>,
    unsaved_ended: Vec<JobRecord>,
}

#[derive(Clone)]
struct Span {
    end: u32,
    standing: Standing,
    schedule: Schedule,
}

#[derive(Clone, Copy)]
pub struct Schedule {
    /// They could start, given slots.
    pub is_ready: bool,
    /// When to look at them again.
    pub wake: Option<UnixMillis>,
}

/// The ready jobs of one variant.
#[derive(Default)]
pub struct Lane {
    pub jobs: u32,
    /// The first index of each span of those that will take any node.
    pub plain: BTreeSet<u32>,
    /// The others by the node that they have just failed on, with the end of their back-off.
    pub shunning: BTreeMap<NodeName, BTreeSet<(UnixMillis, u32)>>,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub idle: u32,
    pub running: u32,
    pub held: u32,
    pub in_slots: u32,
    pub backing_off: u32,
}

impl Tally {
    fn count(&mut self, span: &Span, change: impl Fn(&mut u32)) {
        let job = &span.standing;
        let counters = [
            (&mut self.idle, job.state == JobState::Idle),
            (&mut self.running, job.state == JobState::Running),
            (&mut self.held, job.state == JobState::Held),
            (&mut self.in_slots, job.is_in_slot()),
            (&mut self.backing_off, job.retry_at.is_some() && !span.schedule.is_ready),
        ];
        counters.into_iter().filter(|(_, applies)| *applies).for_each(|(it, _)| change(it));
    }
}

impl Jobs {
    pub fn tally(&self) -> Tally {
        self.tally
    }

    pub fn span_count(&self) -> usize {
        self.spans.len()
    }

    pub fn lanes(&self) -> &BTreeMap<Variant, Lane> {
        &self.lanes
    }

    pub fn first_held(&self) -> Option<&Standing> {
        self.get(*self.held.first()?)
    }

    /// The span that is to be looked at first, and when.
    pub fn next_wake(&self) -> Option<(UnixMillis, Range<u32>)> {
        let &(at, first) = self.wakes.first()?;
        Some((at, first..self.spans.get(&first)?.end))
    }

    pub fn get(&self, index: u32) -> Option<&Standing> {
        self.containing(index).map(|(_, span)| &span.standing)
    }

    fn containing(&self, index: u32) -> Option<(u32, &Span)> {
        let (first, span) = self.spans.range(..=index).next_back()?;
        (index < span.end).then_some((*first, span))
    }

    /// The part of each span that lies in `range`.
    pub fn within(&self, range: Range<u32>) -> impl Iterator<Item = (Range<u32>, &Standing)> {
        let from = self.containing(range.start).map_or(range.start, |(first, _)| first);
        self.spans.range(from..range.end).map(move |(first, span)| {
            (range.start.max(*first)..range.end.min(span.end), &span.standing)
        })
    }

    /// Takes out jobs that lie in one span. They must be put back, or else ended.
    pub fn take(&mut self, indexes: &Range<u32>) -> Option<Standing> {
        self.isolate(indexes).map(|span| span.standing)
    }

    pub fn put(&mut self, job: JobRecord, schedule: Schedule) {
        self.unsaved.insert(job.indexes.start);
        self.restore(job, schedule);
    }

    pub fn restore(&mut self, JobRecord { indexes, standing }: JobRecord, schedule: Schedule) {
        self.insert(indexes.start, Span { end: indexes.end, standing, schedule });
    }

    pub fn end(&mut self, job: JobRecord) {
        self.unsaved_ended.push(job);
    }

    /// Says whether the jobs became ready, or ceased to be.
    pub fn reschedule(&mut self, indexes: &Range<u32>, schedule: Schedule) -> bool {
        let Some(span) = self.isolate(indexes) else { return false };
        let was_ready = span.schedule.is_ready;
        self.insert(indexes.start, Span { schedule, ..span });
        was_ready != schedule.is_ready
    }

    pub fn reschedule_all(&mut self, schedule: impl Fn(&Standing) -> Schedule) {
        let spans = self.within(0..u32::MAX).map(|(indexes, job)| (indexes, schedule(job)));
        for (indexes, schedule) in spans.collect::<Vec<_>>() {
            self.reschedule(&indexes, schedule);
        }
    }

    /// Spans are never joined, so each record only replaces the one with its first index.
    pub fn take_unsaved(&mut self) -> impl Iterator<Item = JobRecord> {
        let (ended, live) = (take(&mut self.unsaved_ended), take(&mut self.unsaved));
        ended.into_iter().chain(live.into_iter().filter_map(|first| {
            let span = self.spans.get(&first)?;
            Some(JobRecord { indexes: first..span.end, standing: span.standing.clone() })
        }))
    }

    fn isolate(&mut self, indexes: &Range<u32>) -> Option<Span> {
        let first = self.containing(indexes.start)?.0;
        let span = self.remove(first)?;
        for rest in [first..indexes.start, indexes.end..span.end] {
            if !rest.is_empty() {
                self.unsaved.extend([rest.start, indexes.start]);
                self.insert(rest.start, Span { end: rest.end, ..span.clone() });
            }
        }
        Some(Span { end: indexes.end, ..span })
    }

    fn insert(&mut self, first: u32, span: Span) {
        let (job, size) = (&span.standing, span.end - first);
        self.tally.count(&span, |it| *it += size);
        self.wakes.extend(span.schedule.wake.map(|at| (at, first)));
        if job.state == JobState::Held {
            self.held.insert(first);
        }
        if span.schedule.is_ready {
            let lane = self.lanes.entry(job.variant).or_default();
            lane.jobs += size;
            match job.shunned_node().zip(job.retry_at) {
                Some((node, at)) => {
                    lane.shunning.entry(node.clone()).or_default().insert((at, first))
                }
                None => lane.plain.insert(first),
            };
        }
        self.spans.insert(first, span);
    }

    fn remove(&mut self, first: u32) -> Option<Span> {
        let span = self.spans.remove(&first)?;
        let (job, size) = (&span.standing, span.end - first);
        self.tally.count(&span, |it| *it -= size);
        self.held.remove(&first);
        if let Some(at) = span.schedule.wake {
            self.wakes.remove(&(at, first));
        }
        if let Some(lane) = self.lanes.get_mut(&job.variant).filter(|_| span.schedule.is_ready) {
            lane.jobs -= size;
            lane.plain.remove(&first);
            if let Some((node, at)) = job.shunned_node().zip(job.retry_at)
                && let Some(shunning) = lane.shunning.get_mut(node)
                && shunning.remove(&(at, first))
                && shunning.is_empty()
            {
                lane.shunning.remove(node);
            }
            if lane.jobs == 0 {
                self.lanes.remove(&job.variant);
            }
        }
        Some(span)
    }
}
