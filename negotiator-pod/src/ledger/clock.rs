//! Time as the ledger sees it.

use std::{cell::Cell, ops::Add, time::Duration};

/// The time since the negotiator started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(pub Duration);

impl Add<Duration> for Moment {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration))
    }
}

/// Remembers the nearest moment that a pass asked about in vain, so no timer is ever set or
/// forgotten: whatever waits for a time is woken at that time.
#[derive(Default)]
pub struct Clock {
    pub now: Moment,
    alarm: Cell<Option<Moment>>,
}

impl Clock {
    pub fn reached(&self, moment: Moment) -> bool {
        if moment > self.now {
            self.alarm.set(Some(self.alarm.get().map_or(moment, |alarm| alarm.min(moment))));
        }
        moment <= self.now
    }

    pub fn take_alarm(&self) -> Option<Moment> {
        self.alarm.take()
    }
}
