//! Time as the ledger sees it.

use std::{
    cell::Cell,
    ops::{Add, Sub},
    time::Duration,
};

use jiff::{SignedDuration, Timestamp};

/// The wall clock has been set if it gains or loses this much on the steady one.
const STEP: SignedDuration = SignedDuration::from_millis(250);

/// The time since the negotiator started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(pub Duration);

impl Add<Duration> for Moment {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration))
    }
}

impl Sub for Moment {
    type Output = Duration;

    fn sub(self, earlier: Self) -> Duration {
        self.0.saturating_sub(earlier.0)
    }
}

/// Remembers the nearest moment that a pass asked about in vain, so no timer is ever set or
/// forgotten: whatever waits for a time is woken at that time.
#[derive(Default)]
pub struct Clock {
    pub now: Moment,
    /// The same instant by the calendar, which borrow windows go by.
    pub wall: Timestamp,
    /// The calendar's time at the first moment, as of its last step.
    origin: Timestamp,
    alarm: Cell<Option<Moment>>,
}

impl Clock {
    /// Says whether the wall clock has stepped, so that the moments worked out from it are wrong.
    pub fn set(&mut self, now: Moment, wall: Timestamp) -> bool {
        (self.now, self.wall) = (now, wall);
        let origin = wall.checked_sub(now.0).unwrap_or(Timestamp::MIN);
        let has_stepped = origin.duration_since(self.origin).abs() >= STEP;
        if has_stepped {
            self.origin = origin;
        }
        has_stepped
    }

    /// For what can change with no event, and so has to be looked at now and then.
    pub fn wake_in(&self, delay: Duration) {
        self.wake_at(self.now + delay);
    }

    pub fn wake_at(&self, moment: Moment) {
        self.alarm.set(Some(self.alarm.get().map_or(moment, |alarm| alarm.min(moment))));
    }

    pub fn reached(&self, moment: Moment) -> bool {
        if moment > self.now {
            self.wake_at(moment);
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

    /// 0 if it is yet to come.
    pub fn since(&self, time: Timestamp) -> Duration {
        self.wall.duration_since(time).try_into().unwrap_or_default()
    }

    pub fn after(&self, delay: Duration) -> Timestamp {
        self.wall.checked_add(delay).unwrap_or(Timestamp::MAX)
    }

    pub fn replace_alarm(&self, alarm: Option<Moment>) -> Option<Moment> {
        self.alarm.replace(alarm)
    }
}
