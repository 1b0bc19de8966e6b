//! What is free on one node, now and as its slots leave.

use crate::resources::Resources;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Horizon {
    Now,
    /// When the recalled slots that run no job have gone.
    Soon,
    /// When the recalled slots' jobs have ended too.
    Later,
}

#[derive(Clone)]
pub struct Room([Resources; 3]);

impl Room {
    pub fn new(capacity: &Resources) -> Self {
        Self(std::array::from_fn(|_| capacity.clone()))
    }

    pub fn now(&self) -> &Resources {
        &self.0[Horizon::Now as usize]
    }

    /// Later horizons count too, so that room promised to a large job is not given to small ones.
    pub fn lacking<'a>(
        &self,
        request: &'a Resources,
        from: Horizon,
    ) -> impl Iterator<Item = &'a str> {
        self.0[from as usize..].iter().flat_map(|free| free.lacking(request))
    }

    pub fn fits(&self, request: &Resources, from: Horizon) -> bool {
        self.lacking(request, from).next().is_none()
    }

    pub fn take(&mut self, request: &Resources, from: Horizon) {
        self.0[from as usize..].iter_mut().for_each(|free| *free -= request);
    }

    pub fn give_back(&mut self, request: &Resources, from: Horizon) {
        self.0[from as usize..].iter_mut().for_each(|free| *free += request);
    }
}
