//! Times as text.

use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use jiff::{Span, Timestamp};

pub(crate) const DAY: i64 = 86_400;

/// The date and time at `offset` seconds east of UTC, if it falls in the years 0 to 9999.
pub(crate) fn civil(seconds: i64, offset: i32) -> Option<DateTime> {
    let shifted = Timestamp::from_second(seconds.checked_add(offset.into())?).ok()?;
    Some(Offset::UTC.to_datetime(shifted)).filter(|time| time.year() >= 0)
}

pub(crate) fn format_absolute(seconds: i64, offset: i32) -> Option<String> {
    let sign = if offset > 0 { '+' } else { '-' };
    let minutes = offset.unsigned_abs() / 60;
    Some(format!("{}{sign}{:02}:{:02}", civil(seconds, offset)?, minutes / 60, minutes % 60))
}

pub(crate) fn format_relative(seconds: i64) -> String {
    format_interval(seconds, 2)
}

/// `days+hh:mm:ss`, without the parts at the front that are zero. The first has `width` digits.
pub(crate) fn format_interval(seconds: i64, width: usize) -> String {
    let sign = if seconds < 0 { "-" } else { "" };
    let all = seconds.unsigned_abs();
    match (all / DAY as u64, all / 3600 % 24, all / 60 % 60, all % 60) {
        (0, 0, 0, seconds) => format!("{sign}{seconds:0width$}"),
        (0, 0, minutes, seconds) => format!("{sign}{minutes:0width$}:{seconds:02}"),
        (0, hours, minutes, seconds) => format!("{sign}{hours:0width$}:{minutes:02}:{seconds:02}"),
        (days, hours, minutes, seconds) => {
            format!("{sign}{days}+{hours:02}:{minutes:02}:{seconds:02}")
        }
    }
}

/// ISO 8601, with any separators or none. Fields may be missing at the end, and may overflow.
pub(crate) fn parse_absolute(text: &str) -> Option<(i64, i32)> {
    let (mut rest, offset) = split_offset(text.trim());
    let mut fields = [0; 6];
    for (index, field) in fields.iter_mut().enumerate() {
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_digit());
        if rest.is_empty() && index > 0 {
            break;
        }
        let (digits, after) = rest.split_at_checked(if index == 0 { 4 } else { 2 })?;
        (*field, rest) = (digits.parse::<u16>().ok()?.into(), after);
    }
    let [year, month, day, hour, minute, second]: [i64; 6] = fields;
    let months = Span::new().try_months((month - 1).max(0)).ok()?;
    let first = Date::new(year as i16, 1, 1).ok()?.checked_add(months).ok()?;
    let start = Offset::UTC.to_timestamp(first.into()).ok()?.as_second();
    let shown = start + (day - 1) * DAY + hour * 3600 + minute * 60 + second;
    (!rest.contains(|c: char| c.is_ascii_digit())).then_some((shown - i64::from(offset), offset))
}

/// Takes `+hh:mm` or `-hhmm` off the end.
fn split_offset(text: &str) -> (&str, i32) {
    let split = || {
        let at = text.rfind(['+', '-'])?;
        let digits = text[at + 1..].replacen(':', "", 1);
        let hhmm = i32::from(digits.parse::<u16>().ok().filter(|_| digits.len() == 4)?);
        let sign = if text[at..].starts_with('-') { -1 } else { 1 };
        Some((&text[..at], sign * (hhmm / 100 * 3600 + hhmm % 100 * 60)))
    };
    split().unwrap_or((text, 0))
}

/// `-1+02:03:04.5` or `1d 2h 3m 4.5s`, in which any part may be missing.
pub(crate) fn parse_relative(text: &str) -> Option<f64> {
    let text = text.trim();
    let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
    let mut rest = text.strip_prefix('-').unwrap_or(text);
    let units = [("sS", 1), ("mM:", 60), ("hH:", 3600), ("dD+", DAY)];
    let mut total = 0.0;
    for (marks, unit) in units {
        let number = match rest.strip_suffix(|c| marks.contains(c)) {
            Some(number) => number.trim_end(),
            None if unit == 1 => rest,
            None => continue,
        };
        let before =
            number.trim_end_matches(|c: char| c.is_ascii_digit() || (c == '.' && unit == 1));
        if before.len() < number.len() {
            total += number[before.len()..].parse::<f64>().ok()? * unit as f64;
        }
        rest = before.trim_end();
    }
    rest.is_empty().then_some(sign * total)
}
