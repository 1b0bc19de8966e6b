use std::cmp::Ordering;

use super::conversions::string;
use super::site::{Outcome, Site, defined, text};
use crate::eval::Val;

pub(super) fn strcat<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let mut built = String::new();
    for index in 0..site.call.arguments.len() {
        let part = site.argument(index);
        let part = string(site, part)?;
        site.append(&mut built, part)?;
    }
    site.string(&built)
}

/// Undefined parts are left out. If there are no others, so is the result.
pub(super) fn join<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let arguments = site.rest(0);
    let (separator, parts) = match arguments[..] {
        [] => return Ok(Val::Str("")),
        [Val::List(parts)] => (Val::Str(""), site.items(parts).collect()),
        [separator, Val::List(parts)] => (separator, site.items(parts).collect()),
        [separator, ref parts @ ..] => (separator, parts.to_vec()),
    };
    let is_undefined = |part: &Val| matches!(part, Val::Undefined);
    let between = if is_undefined(&separator) { "" } else { string(site, separator)? };
    if parts.iter().all(is_undefined) && (is_undefined(&separator) || !parts.is_empty()) {
        return Err(Val::Undefined);
    }
    let mut built = String::new();
    for part in parts.into_iter().filter(|part| !is_undefined(part)) {
        let part = string(site, part)?;
        if !built.is_empty() {
            site.append(&mut built, between)?;
        }
        site.append(&mut built, part)?;
    }
    site.string(&built)
}

/// Converts the only argument to a string, and changes that.
pub(super) fn map<'a>(site: &mut Site<'_, 'a>, change: fn(&str) -> String) -> Outcome<'a> {
    let value = site.argument(0);
    let changed = change(string(site, value)?);
    site.string(&changed)
}

pub(super) fn substr<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let [whole, offset] = site.pair();
    let length = site.optional(2).unwrap_or(Val::Int(i64::MAX));
    defined(&[whole, offset, length])?;
    let (Val::Str(whole), Val::Int(offset), Val::Int(length)) = (whole, offset, length) else {
        return Err(Val::Error);
    };
    let size = whole.len() as i64;
    let start = if offset < 0 { size + offset } else { offset }.clamp(0, size);
    let end = if length < 0 { size + length } else { start.saturating_add(length) };
    let bytes = &whole.as_bytes()[start as usize..end.clamp(start, size) as usize];
    site.string(&String::from_utf8_lossy(bytes))
}

/// Both arguments, converted.
pub(super) fn two_strings<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a, [&'a str; 2]> {
    let [left, right] = site.pair();
    defined(&[left, right])?;
    Ok([string(site, left)?, string(site, right)?])
}

pub(super) fn compare<'a>(
    site: &mut Site<'_, 'a>,
    order: fn(&str, &str) -> Ordering,
) -> Outcome<'a> {
    let [left, right] = two_strings(site)?;
    Ok(Val::Int(order(left, right) as i64))
}

/// The parts before and after the first `@`. Without one, the whole is part number `whole_is`.
pub(super) fn split_at_sign<'a>(site: &mut Site<'_, 'a>, whole_is: usize) -> Outcome<'a> {
    let whole = text(site.argument(0))?;
    let mut parts = [""; 2];
    match whole.split_once('@') {
        Some(both) => parts = both.into(),
        None => parts[whole_is] = whole,
    }
    Ok(site.evaluator.list(parts.map(Val::Str).into()))
}
