//! Weekly windows. They are merged on the wall clock, and only then placed in time.

use std::ops::Range;

use jiff::{
    SignedDuration, Timestamp,
    civil::{DateTime, Time},
    tz::{AmbiguousOffset, TimeZone},
};

use super::Span;

pub const MINUTES_A_DAY: i32 = 24 * 60;
const MINUTES_A_WEEK: i32 = 7 * MINUTES_A_DAY;
/// This week's windows may be over, and the clocks may skip next week's.
const WEEKS_SEARCHED: i32 = 3;

/// Minutes from Monday's midnight: in order, apart, and within the week.
pub struct Week(Vec<Range<i32>>);

impl Week {
    /// A window may run over into the next week.
    pub fn new(mut windows: Vec<Range<i32>>) -> Self {
        let overrun = windows.iter().map(|it| it.end - MINUTES_A_WEEK).max();
        windows.extend(overrun.filter(|end| *end > 0).map(|end| 0..end));
        windows.iter_mut().for_each(|it| it.end = it.end.min(MINUTES_A_WEEK));
        windows.sort_unstable_by_key(|it| it.start);
        windows.dedup_by(|next, last| {
            let joins = next.start <= last.end;
            if joins {
                last.end = last.end.max(next.end);
            }
            joins
        });
        Self(windows)
    }

    pub fn is_whole(&self) -> bool {
        self.0.first() == Some(&(0..MINUTES_A_WEEK))
    }

    /// The first window that ends after `time`.
    pub fn first_after(&self, zone: &TimeZone, time: Timestamp) -> Option<Span> {
        let wall = zone.to_datetime(time);
        let today = i32::from(wall.weekday().to_monday_zero_offset()) * MINUTES_A_DAY;
        let present = today + i32::from(wall.hour()) * 60 + i32::from(wall.minute());
        let midnight = wall.date().to_datetime(Time::midnight());
        let place = |minute: i32| {
            let wall = midnight.checked_add(SignedDuration::from_mins((minute - today).into()));
            first_reached(zone, wall.ok()?)
        };
        (0..WEEKS_SEARCHED)
            .map(|week| week * MINUTES_A_WEEK)
            .flat_map(|monday| self.0.iter().map(move |it| monday + it.start..monday + it.end))
            .filter(|it| it.end > present)
            .filter_map(|it| Some(Span { start: place(it.start)?, end: place(it.end)? }))
            .find(|it| it.start < it.end && it.end > time)
    }
}

/// When the clock first shows `wall` or later. That keeps times in their order when the clocks
/// change, so no seam opens between windows, and a lender never gets a node back late.
fn first_reached(zone: &TimeZone, wall: DateTime) -> Option<Timestamp> {
    match zone.to_ambiguous_timestamp(wall).offset() {
        AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Fold { before: offset, .. } => {
            offset.to_timestamp(wall).ok()
        }
        AmbiguousOffset::Gap { after, .. } => {
            zone.following(after.to_timestamp(wall).ok()?).next().map(|jump| jump.timestamp())
        }
    }
}
