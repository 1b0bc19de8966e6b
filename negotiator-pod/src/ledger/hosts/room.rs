//! What is free on one node, now and as its slots leave.

use std::ops::RangeInclusive;

use crate::resources::Resources;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Horizon {
    Now,
    /// When the recalled slots that run no job have gone.
    Soon,
    /// When the recalled slots' jobs have ended too.
    Later,
}

impl Horizon {
    pub const ALL: [Self; 3] = [Self::Now, Self::Soon, Self::Later];

    pub fn onwards(self) -> Span {
        Span(self, Self::Later)
    }
}

/// The first and the last horizon at which something is held.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span(pub Horizon, pub Horizon);

impl Span {
    pub fn indexes(self) -> RangeInclusive<usize> {
        self.0 as usize..=self.1 as usize
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Room([Resources; 3]);

impl Room {
    pub fn new(capacity: &Resources) -> Self {
        Self(std::array::from_fn(|_| capacity.clone()))
    }

    pub fn at(&self, horizon: Horizon) -> &Resources {
        &self.0[horizon as usize]
    }

    /// The least that is free of a resource from that horizon on.
    pub fn least(&self, name: &str, from: Horizon) -> i64 {
        self.0[from as usize..].iter().map(|free| free.get(name)).min().unwrap_or_default()
    }

    /// Later horizons count too, so that room promised to a large job is not given to small ones.
    pub fn fits(&self, request: &Resources, span: Span) -> bool {
        self.0[span.indexes()].iter().all(|free| free.covers(request))
    }

    pub fn take(&mut self, request: &Resources, span: Span) {
        self.0[span.indexes()].iter_mut().for_each(|free| *free -= request);
    }

    pub fn give_back(&mut self, request: &Resources, span: Span) {
        self.0[span.indexes()].iter_mut().for_each(|free| *free += request);
    }
}
