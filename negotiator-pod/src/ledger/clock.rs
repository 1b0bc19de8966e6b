//! Time as the ledger sees it.

use std::{cell::Cell, ops::Add, time::Duration};

use jiff::Timestamp;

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
    /// The same instant by the calendar, which borrow windows go by.
    pub wall: Timestamp,
    alarm: Cell<Option<Moment>>,
}

impl Clock {
    pub fn reached(&self, moment: Moment) -> bool {
        if moment > self.now {
            self.alarm.set(Some(self.alarm.get().map_or(moment, |alarm| alarm.min(moment))));
        }
        moment <= self.now
    }

    pub fn reached_time(&self, time: Timestamp) -> bool {
        self.reached(self.now + self.until(time))
    }

    /// 0 if it has passed.
    pub fn until(&self, time: Timestamp) -> Duration {
        time.duration_since(self.wall).try_into().unwrap_or_default()
    }

    /// To the second, so that it does not waver. `None` if it has passed.
    pub fn time_of(&self, moment: Moment) -> Option<Timestamp> {
        let time = self.wall.checked_add(moment.0.checked_sub(self.now.0)?).ok()?;
        Timestamp::from_second(time.as_second()).ok()
    }

    pub fn take_alarm(&self) -> Option<Moment> {
        self.alarm.take()
    }
}
