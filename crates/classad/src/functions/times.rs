//! Dates and durations. The local time zone is UTC.

use jiff::civil::DateTime;
use jiff::fmt::strtime;
use jiff::tz::TimeZone;

use super::conversions;
use super::site::{Outcome, Site, text};
use crate::eval::Val;
use crate::{Ad, Expr, Name, Value, time};

pub(super) fn absolute<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let value = site.optional(0).unwrap_or(Val::Int(site.evaluator.now));
    let offset = site.optional(1).map(|offset| match offset {
        Val::Int(_) | Val::Real(_) | Val::RelTime(_) => {
            i32::try_from(conversions::int(offset)?).or(Err(Val::Error))
        }
        _ => Err(Val::Error),
    });
    let offset = offset.transpose()?;
    let (seconds, offset) = match value {
        Val::AbsTime(..) => return Ok(value),
        Val::Str(text) => {
            let (seconds, written) = time::parse_absolute(text).ok_or(Val::Error)?;
            (seconds, offset.unwrap_or(written))
        }
        Val::Bool(_) => return Err(Val::Error),
        _ => (conversions::int(value)?, offset.unwrap_or(0)),
    };
    Ok(Val::AbsTime(seconds, offset))
}

pub(super) fn relative(value: Val<'_>) -> Outcome<'_> {
    match value {
        Val::Str(text) => time::parse_relative(text).map(Val::RelTime).ok_or(Val::Error),
        Val::Bool(_) => Err(Val::Error),
        Val::RelTime(_) => Ok(value),
        _ => conversions::real(value).map(Val::RelTime),
    }
}

pub(super) fn interval<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let seconds = conversions::int(site.argument(0)).or(Err(Val::Error))?;
    // HTCondor keeps 32 bits of it.
    site.string(&time::format_interval((seconds as i32).into(), 1))
}

/// A field of an absolute time, in UTC.
pub(super) fn date_field(value: Val<'_>, field: fn(DateTime) -> i16) -> Outcome<'_> {
    let Val::AbsTime(seconds, _) = value else { return Err(Val::Error) };
    Ok(Val::Int(field(time::civil(seconds, 0).ok_or(Val::Error)?).into()))
}

/// How many of `unit` seconds a time has beyond its whole multiples of `next_unit`.
pub(super) fn clock_field(value: Val<'_>, unit: i64, next_unit: i64) -> Outcome<'_> {
    match value {
        Val::AbsTime(seconds, _) => Ok(Val::Int(seconds.rem_euclid(next_unit) / unit)),
        Val::RelTime(seconds) => Ok(Val::Int(seconds as i64 % next_unit / unit)),
        _ => Err(Val::Error),
    }
}

pub(super) fn days(value: Val<'_>) -> Outcome<'_> {
    let Val::RelTime(seconds) = value else { return Err(Val::Error) };
    Ok(Val::Int(seconds as i64 / time::DAY))
}

/// The date and time that a value shows, and its offset.
fn shown(value: Val<'_>) -> Outcome<'_, (DateTime, i32)> {
    let (seconds, offset) = match value {
        Val::AbsTime(seconds, offset) => (seconds, offset),
        Val::Int(_) | Val::Real(_) => (conversions::int(value)?, 0),
        _ => return Err(Val::Error),
    };
    Ok((time::civil(seconds, offset).ok_or(Val::Error)?, offset))
}

const CIVIL_FIELDS: [&str; 6] = ["Year", "Month", "Day", "Hours", "Minutes", "Seconds"];

pub(super) fn split<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let record = match site.argument(0) {
        Val::Undefined => return Err(Val::Undefined),
        Val::RelTime(seconds) => split_relative(seconds),
        value => {
            let (it, offset) = shown(value)?;
            let small = [it.month(), it.day(), it.hour(), it.minute(), it.second()].map(i64::from);
            let fields = [it.year().into()].into_iter().chain(small);
            let mut record: Ad = CIVIL_FIELDS.into_iter().zip(fields).collect();
            record.insert("Offset", i64::from(offset));
            record.insert("Type", "AbsoluteTime");
            record
        }
    };
    let record = Expr::from(record);
    site.spend(record.weight())?;
    Ok(site.evaluator.eval(site.evaluator.keep_expr(record), site.frame))
}

/// The first field that is not zero carries the sign.
fn split_relative(seconds: f64) -> Ad {
    let whole = seconds.abs() as i64;
    let mut sign = if seconds < 0.0 { -1 } else { 1 };
    let mut record = Ad::from_iter([("Type", "RelativeTime")]);
    let fields =
        [("Days", whole / time::DAY), ("Hours", whole / 3600 % 24), ("Minutes", whole / 60 % 60)];
    for (name, count) in fields {
        record.insert(name, sign * count);
        if count != 0 {
            sign = 1;
        }
    }
    record.insert("Seconds", Value::Real(sign as f64 * (seconds.abs() % 60.0)));
    record
}

/// The inverse of `splitTime`.
fn from_fields<'a>(site: &mut Site<'_, 'a>, record: Val<'a>) -> Option<DateTime> {
    let [year, small @ ..] =
        CIVIL_FIELDS.map(|name| match site.evaluator.select(record, Name::from(name).key()) {
            Val::Int(field) => field,
            _ => 0,
        });
    let [month, day, hour, minute, second] = small.map(|field| i8::try_from(field).ok());
    DateTime::new(year.try_into().ok()?, month?, day?, hour?, minute?, second?, 0).ok()
}

pub(super) fn format<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let civil = match site.optional(0).unwrap_or(Val::Int(site.evaluator.now)) {
        record @ Val::Record(_) => from_fields(site, record).ok_or(Val::Error)?,
        value => shown(value)?.0,
    };
    let zoned = civil.to_zoned(TimeZone::UTC).or(Err(Val::Error))?;
    let mut rest = site.optional(1).map_or(Ok("%c"), text)?;
    let mut built = String::new();
    while let Some((plain, directive)) = rest.split_once('%') {
        let named = directive.trim_start_matches(['-', '_', '0', '^']);
        let flags = &directive[..directive.len() - named.len()];
        let Some(letter) = named.chars().next() else { break };
        let format = match letter {
            'c' => "%a %b %e %H:%M:%S %Y".into(),
            'r' => "%I:%M:%S %p".into(),
            'x' => "%D".into(),
            'X' => "%T".into(),
            _ if "%aAbBCdDeFgGhHIjklmMnpPRsStTuUVwWyYzZ".contains(letter) => {
                format!("%{flags}{letter}")
            }
            _ => format!("%%{flags}{letter}"),
        };
        site.spend(1)?;
        site.append(&mut built, plain)?;
        site.append(&mut built, &strtime::format(format, &zoned).or(Err(Val::Error))?)?;
        rest = &named[letter.len_utf8()..];
    }
    site.append(&mut built, rest)?;
    site.string(&built)
}
