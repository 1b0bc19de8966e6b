//! Times as text.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

/// The date and time at `offset` seconds east of UTC, if it falls in the years 0 to 9999.
pub(crate) fn civil(seconds: i64, offset: i32) -> Option<DateTime> {
    let shifted = Timestamp::from_second(seconds.checked_add(offset.into())?).ok()?;
    Some(Offset::UTC.to_datetime(shifted)).filter(|time| time.year() >= 0)
}

pub(crate) fn format_absolute(seconds: i64, offset: i32) -> String {
    let time = civil(seconds, offset).map_or_else(String::new, |time| time.to_string());
    let sign = if offset < 0 { '-' } else { '+' };
    let minutes = offset.unsigned_abs() / 60;
    format!("{time}{sign}{:02}:{:02}", minutes / 60, minutes % 60)
}

pub(crate) fn format_relative(seconds: f64) -> String {
    let sign = if seconds < 0.0 { "-" } else { "" };
    let millis = (seconds.abs() * 1000.0).round() as u64;
    let whole = format_interval(millis / 1000);
    match millis % 1000 {
        0 => format!("{sign}{whole}"),
        fraction => format!("{sign}{whole}.{fraction:03}"),
    }
}

/// `days+hh:mm:ss`, without the parts at the front that are zero.
pub(crate) fn format_interval(seconds: u64) -> String {
    match (seconds / 86_400, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60) {
        (0, 0, 0, seconds) => format!("{seconds}"),
        (0, 0, minutes, seconds) => format!("{minutes}:{seconds:02}"),
        (0, hours, minutes, seconds) => format!("{hours}:{minutes:02}:{seconds:02}"),
        (days, hours, minutes, seconds) => format!("{days}+{hours:02}:{minutes:02}:{seconds:02}"),
    }
}
