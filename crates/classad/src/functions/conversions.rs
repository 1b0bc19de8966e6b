//! From one type to another.

use std::sync::Arc;

use super::site::{Outcome, Site};
use crate::eval::{List, Val};
use crate::expr::Node;
use crate::syntax::{Unparsed, is_blank};
use crate::{Expr, time};

pub(super) fn int<'a>(value: Val<'a>) -> Outcome<'a, i64> {
    match value {
        Val::Int(integer) | Val::AbsTime(integer, _) => Ok(integer),
        _ => real(value).map(truncate),
    }
}

pub(super) fn real<'a>(value: Val<'a>) -> Outcome<'a, f64> {
    match value {
        Val::Str(text) => leading_real(text).ok_or(Val::Error),
        Val::AbsTime(seconds, _) => Ok(seconds as f64),
        Val::RelTime(seconds) => Ok(seconds.trunc()),
        _ => value.number().map(|number| number.real()).ok_or(value.rejected()),
    }
}

/// What does not fit becomes the least integer, as it does in HTCondor on x86.
pub(super) fn truncate(real: f64) -> i64 {
    if real < i64::MAX as f64 { real as i64 } else { i64::MIN }
}

pub(super) fn bool(value: Val<'_>) -> Outcome<'_> {
    Ok(Val::Bool(match value {
        Val::Str(text) if text.eq_ignore_ascii_case("true") => true,
        Val::Str(text) if text.eq_ignore_ascii_case("false") => false,
        Val::Str(_) => return Ok(Val::Undefined),
        Val::RelTime(seconds) => seconds.abs() >= 1.0,
        _ => value.truth().ok_or(value.rejected())?,
    }))
}

pub(super) fn string<'a>(site: &mut Site<'_, 'a>, value: Val<'a>) -> Outcome<'a, &'a str> {
    let written = match value {
        Val::Str(text) => return Ok(text),
        Val::Undefined | Val::Error => return Err(value),
        Val::AbsTime(seconds, offset) => {
            time::format_absolute(seconds, offset).ok_or(Val::Error)?
        }
        Val::RelTime(seconds) => time::format_relative(seconds as i64),
        Val::List(List::Written(items, _)) => {
            unparsed(site, &Expr::new(Node::List(items.clone())))?
        }
        Val::Record(record) => {
            unparsed(site, &Expr::new(Node::Record(Arc::new(record.ad.clone()))))?
        }
        _ => {
            let expr = site.evaluator.export(value, 0).into();
            unparsed(site, &expr)?
        }
    };
    super::site::text(site.evaluator.string(&written))
}

pub(super) fn unparsed<'a>(site: &mut Site<'_, 'a>, expr: &Expr) -> Outcome<'a, String> {
    site.spend(expr.weight())?;
    Ok(Unparsed(expr).to_string())
}

/// C's `strtod`: the number at the front, whatever follows it.
pub(super) fn leading_real(text: &str) -> Option<f64> {
    let text = text.trim_start_matches(is_blank);
    let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
    let text = text.strip_prefix(['-', '+']).unwrap_or(text);
    let after = |prefix: &str| {
        let (front, rest) = text.split_at_checked(prefix.len())?;
        front.eq_ignore_ascii_case(prefix).then_some(rest)
    };
    let magnitude = (after("inf").map(|_| f64::INFINITY))
        .or_else(|| after("nan").map(|_| f64::NAN))
        .or_else(|| after("0x").and_then(hexadecimal))
        .or_else(|| {
            let (mantissa, exponent) = mantissa_and_exponent(text, 10, ['e', 'E']);
            format!("{mantissa}e{exponent}").parse().ok()
        })?;
    Some(sign * magnitude)
}

fn hexadecimal(text: &str) -> Option<f64> {
    let (mantissa, exponent) = mantissa_and_exponent(text, 16, ['p', 'P']);
    let digits = mantissa.chars().filter_map(|c| c.to_digit(16)).map(f64::from);
    let whole = digits.reduce(|sum, digit| sum * 16.0 + digit)?;
    let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    Some(whole * (exponent.parse::<f64>().ok()? - 4.0 * places as f64).exp2())
}

fn mantissa_and_exponent(text: &str, radix: u32, marks: [char; 2]) -> (&str, &str) {
    let rest = text.trim_start_matches(|c: char| c.is_digit(radix));
    let rest = rest.strip_prefix('.').unwrap_or(rest);
    let rest = rest.trim_start_matches(|c: char| c.is_digit(radix));
    let exponent = rest.strip_prefix(marks).and_then(|signed| {
        let digits = signed.strip_prefix(['-', '+']).unwrap_or(signed);
        let tail = digits.trim_start_matches(|c: char| c.is_ascii_digit());
        (tail.len() < digits.len()).then(|| &signed[..signed.len() - tail.len()])
    });
    (&text[..text.len() - rest.len()], exponent.unwrap_or("0"))
}
