//! Lists that are written as one string, such as `"a, b, c"`.

use std::collections::BTreeSet;

use super::conversions::{leading_real, truncate};
use super::patterns::Pattern;
use super::site::{Outcome, Site, strict, text};
use crate::eval::Val;
use crate::syntax::is_blank;

const DELIMITERS: Val = Val::Str(", ");

fn one_of(delimiters: &str) -> impl Fn(char) -> bool + use<> {
    let delimiters: BTreeSet<char> = delimiters.chars().collect();
    move |c| delimiters.contains(&c)
}

/// The pieces that are not empty.
fn pieces<'a>(site: &mut Site<'_, 'a>, list: &'a str, at: &str) -> Outcome<'a, Vec<&'a str>> {
    let pieces: Vec<_> = list.split(one_of(at)).filter(|piece| !piece.is_empty()).collect();
    site.spend(pieces.len())?;
    Ok(pieces)
}

/// The pieces, without the blanks around them.
fn words<'a>(site: &mut Site<'_, 'a>, list: Val<'a>, at: Val<'a>) -> Outcome<'a, Vec<&'a str>> {
    let pieces = pieces(site, text(list)?, text(at)?)?.into_iter();
    Ok(pieces.map(|piece| piece.trim_matches(is_blank)).filter(|word| !word.is_empty()).collect())
}

/// The words of the argument at `index`, whose delimiters may follow it.
fn argument<'a>(site: &mut Site<'_, 'a>, index: usize) -> Outcome<'a, Vec<&'a str>> {
    let (list, delimiters) = (site.argument(index), site.optional(index + 1));
    words(site, list, delimiters.unwrap_or(DELIMITERS))
}

pub(super) fn size<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    Ok(Val::Int(argument(site, 0)?.len() as i64))
}

/// An integer if every word is one.
pub(super) fn summarize<'a>(
    site: &mut Site<'_, 'a>,
    if_empty: Val<'a>,
    summary: fn(&[f64]) -> f64,
) -> Outcome<'a> {
    let words = argument(site, 0)?;
    if words.is_empty() {
        return Ok(if_empty);
    }
    let numbers: Option<Vec<_>> = words.iter().map(|word| leading_real(word)).collect();
    let result = summary(&numbers.ok_or(Val::Error)?);
    let is_whole = |word: &&str| word.chars().all(|c| matches!(c, '0'..='9' | '+' | '-'));
    Ok(if words.iter().all(is_whole) { Val::Int(truncate(result)) } else { Val::Real(result) })
}

/// Two strings and their delimiters. One string that is undefined counts as empty.
fn lenient_arguments<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a, [Val<'a>; 3]> {
    let or = |value, default| match value {
        Val::Undefined => Ok(default),
        _ => text(value).map(Val::Str),
    };
    let [left, right] = site.pair();
    let delimiters = or(site.optional(2).unwrap_or(DELIMITERS), DELIMITERS)?;
    if let (Val::Undefined, Val::Undefined) = (left, right) {
        return Err(Val::Undefined);
    }
    Ok([or(left, Val::Str(""))?, or(right, Val::Str(""))?, delimiters])
}

pub(super) fn member<'a>(site: &mut Site<'_, 'a>, equal: fn(&str, &str) -> bool) -> Outcome<'a> {
    let [wanted, list, delimiters] = lenient_arguments(site)?;
    let wanted = text(wanted)?;
    Ok(Val::Bool(words(site, list, delimiters)?.iter().any(|word| equal(word, wanted))))
}

pub(super) fn subset<'a>(site: &mut Site<'_, 'a>, fold: fn(&str) -> String) -> Outcome<'a> {
    let [part, whole, delimiters] = lenient_arguments(site)?;
    let whole: BTreeSet<_> = words(site, whole, delimiters)?.into_iter().map(fold).collect();
    let wanted = words(site, part, delimiters)?;
    // In HTCondor the empty string is part of anything, but a string of delimiters of nothing.
    let only_delimiters = wanted.is_empty() && !text(part)?.is_empty();
    Ok(Val::Bool(!only_delimiters && wanted.iter().all(|word| whole.contains(&fold(word)))))
}

pub(super) fn intersect<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let [left, right] = site.pair();
    let delimiters = site.optional(2).filter(|given| !matches!(given, Val::Str("")));
    let delimiters = delimiters.unwrap_or(DELIMITERS);
    strict(&[left, right, delimiters])?;
    let delimiters = text(delimiters)?;
    let left = BTreeSet::from_iter(pieces(site, text(left)?, delimiters)?);
    Ok(Val::Bool(pieces(site, text(right)?, delimiters)?.iter().any(|piece| left.contains(piece))))
}

pub(super) fn regexp_member<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let source = text(site.argument(0))?;
    let words = argument(site, 1)?;
    let options = site.optional(3).map_or(Ok(""), text)?.to_ascii_lowercase();
    let pattern = Pattern::of_call(site, source, &options, [0, 3])?;
    if words.is_empty() {
        return Err(Val::Undefined);
    }
    for word in words {
        if pattern.is_match(site, word)? {
            return Ok(Val::Bool(true));
        }
    }
    Ok(Val::Bool(false))
}

/// An empty piece counts only before a repeat of the last delimiter that was not a blank.
pub(super) fn split<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let whole = text(site.argument(0))?;
    let is_delimiter = one_of(site.optional(1).map_or(Ok(", \t"), text)?);
    let (mut items, mut last_delimiter) = (Vec::new(), None);
    for chunk in whole.split_inclusive(&is_delimiter) {
        let piece = chunk.strip_suffix(&is_delimiter).unwrap_or(chunk);
        let delimiter = chunk[piece.len()..].chars().next().filter(|&c| !is_blank(c));
        if !piece.is_empty() || (delimiter.is_some() && delimiter == last_delimiter) {
            items.push(Val::Str(piece));
        }
        last_delimiter = delimiter.or(last_delimiter);
    }
    Ok(site.evaluator.list(items))
}
