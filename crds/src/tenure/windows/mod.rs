//! When a group's windows are open, with those that overlap or adjoin taken as one.

#[cfg(test)]
mod tests;
mod week;
pub mod zones;

use jiff::{Timestamp, tz::TimeZone};

use crate::{Borrow, Day, Window};
use week::{MINUTES_A_DAY, Week};

/// The end of a stay that has none.
pub const FOR_EVER: Timestamp = Timestamp::MAX;

/// It holds its start and not its end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub start: Timestamp,
    pub end: Timestamp,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ScheduleError {
    #[error("timeZone {0:?} is not an IANA time zone, such as Europe/Berlin")]
    UnknownZone(String),
    #[error("windows[{0}] needs either two different times of day, or a start and a later end")]
    BadWindow(usize),
}

pub enum Schedule {
    Never,
    Always,
    /// The week has a gap, so every stay ends within a week of the last one-off window in it.
    Windows {
        zone: TimeZone,
        week: Week,
        one_offs: Vec<Span>,
    },
}

impl Schedule {
    pub fn new(borrow: &Borrow) -> Result<Self, ScheduleError> {
        let zone = zones::find(&borrow.time_zone)
            .ok_or_else(|| ScheduleError::UnknownZone(borrow.time_zone.clone()))?;
        let (mut weekly, mut one_offs) = (Vec::new(), Vec::new());
        for (index, window) in borrow.windows.iter().enumerate() {
            let bad = || ScheduleError::BadWindow(index);
            match window {
                Window { days, from: Some(from), to: Some(to), start: None, end: None } => {
                    let (from, to) = times_of_day(from, to).ok_or_else(bad)?;
                    let days = days.as_deref().unwrap_or(&Day::ALL);
                    let midnights = days.iter().map(|day| *day as i32 * MINUTES_A_DAY);
                    weekly.extend(midnights.map(|midnight| midnight + from..midnight + to));
                }
                Window { days: None, from: None, to: None, start: Some(start), end: Some(end) } => {
                    one_offs.push(one_off(start, end).ok_or_else(bad)?);
                }
                _ => return Err(bad()),
            }
        }
        let week = Week::new(weekly);
        Ok(if week.is_whole() { Self::Always } else { Self::Windows { zone, week, one_offs } })
    }

    /// The stay that is open at `time`, or else the next. Its start is not before `time`.
    pub fn stay(&self, time: Timestamp) -> Option<Span> {
        let first = self.first_window_after(time)?;
        Some(Span { start: first.start.max(time), end: self.open_until(first.end) })
    }

    /// The first moment from `time` on at which no window is open.
    pub fn open_until(&self, mut time: Timestamp) -> Timestamp {
        while let Some(window) = self.first_window_after(time).filter(|it| it.start <= time) {
            time = window.end;
        }
        time
    }

    /// Of those that end after `time`, the one that starts first.
    fn first_window_after(&self, time: Timestamp) -> Option<Span> {
        match self {
            Self::Never => None,
            Self::Always => (time < FOR_EVER).then_some(Span { start: time, end: FOR_EVER }),
            Self::Windows { zone, week, one_offs } => {
                let one_offs = one_offs.iter().copied().filter(|it| it.end > time);
                one_offs.chain(week.first_after(zone, time)).min_by_key(|it| it.start)
            }
        }
    }
}

/// In minutes from the opening day's midnight.
fn times_of_day(from: &str, to: &str) -> Option<(i32, i32)> {
    let (from, to) = (minute_of_day(from)?, minute_of_day(to)?);
    let overnight = if to < from { MINUTES_A_DAY } else { 0 };
    (from != to && from < MINUTES_A_DAY).then_some((from, to + overnight))
}

fn minute_of_day(text: &str) -> Option<i32> {
    let (hour, minute) = text.split_once(':')?;
    let (hour, minute) = (hour.parse::<u8>().ok()?, minute.parse::<u8>().ok()?);
    let total = i32::from(hour) * 60 + i32::from(minute);
    (minute < 60 && total <= MINUTES_A_DAY).then_some(total)
}

fn one_off(start: &str, end: &str) -> Option<Span> {
    let (start, end) = (start.parse().ok()?, end.parse().ok()?);
    (start < end).then_some(Span { start, end })
}
