//! Matching and replacing with regular expressions.

use regex_lite::Captures;

use super::patterns::Pattern;
use super::site::{Outcome, Site, list, strict, text};
use crate::eval::Val;

const NO_OPTIONS: Val = Val::Str("");

pub(super) fn regexp<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let [source, target] = site.pair();
    let options = site.optional(2).unwrap_or(NO_OPTIONS);
    strict(&[source, target, options])?;
    let pattern = Pattern::of_call(site, text(source)?, text(options)?, [0, 2])?;
    pattern.is_match(site, text(target)?).map(Val::Bool)
}

pub(super) fn member<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let [source, targets] = site.pair();
    let options = site.optional(2).unwrap_or(NO_OPTIONS);
    strict(&[source, targets, options])?;
    let targets = list(targets)?;
    // Here HTCondor takes a bad pattern to match nothing.
    let pattern = Pattern::of_call(site, text(source)?, text(options)?, [0, 2]).ok();
    let mut otherwise = Val::Bool(false);
    for index in 0..targets.len() {
        match (site.item(targets, index), &pattern) {
            (Some(Val::Str(target)), Some(pattern)) if pattern.is_match(site, target)? => {
                return Ok(Val::Bool(true));
            }
            (Some(Val::Str(_)), _) => {}
            (Some(Val::Undefined), _) => otherwise = Val::Undefined,
            _ => return Err(Val::Error),
        }
    }
    Ok(otherwise)
}

/// The option `f` keeps the text around a match, and `g` goes on to the matches after the first.
pub(super) fn substitute<'a>(site: &mut Site<'_, 'a>, implied_options: &str) -> Outcome<'a> {
    let [source, target] = site.pair();
    let (template, options) = (site.argument(2), site.optional(3).unwrap_or(NO_OPTIONS));
    strict(&[source, target, template, options])?;
    let (target, template, options) = (text(target)?, text(template)?, text(options)?);
    let pattern = Pattern::of_call(site, text(source)?, options, [0, 3])?;
    let [full, global] = ['f', 'g'].map(|it| options.contains(it) || implied_options.contains(it));
    let mut built = String::new();
    let (mut copied, mut from) = (0, 0);
    while let Some(captures) = pattern.search(site, target, from)? {
        let found = captures.get(0).ok_or(Val::Error)?;
        if full {
            site.append(&mut built, &target[copied..found.start()])?;
        }
        expand(site, template, &captures, &mut built)?;
        copied = found.end();
        from = match target[copied..].chars().next() {
            _ if !global => break,
            _ if !found.is_empty() => copied,
            Some(next) => copied + next.len_utf8(),
            None => break,
        };
    }
    if full {
        site.append(&mut built, &target[copied..])?;
    }
    site.string(&built)
}

/// `\0` to `\9` stand for groups. One past the last group that took part is an error.
fn expand<'a>(
    site: &mut Site<'_, 'a>,
    template: &str,
    captures: &Captures,
    built: &mut String,
) -> Outcome<'a, ()> {
    let last_group = (0..captures.len()).rfind(|&group| captures.get(group).is_some());
    let mut pieces = template.split('\\');
    site.append(built, pieces.next().unwrap_or(""))?;
    for piece in pieces {
        let (front, rest) = match piece.chars().next().and_then(|c| c.to_digit(10)) {
            Some(group) if Some(group as usize) > last_group => return Err(Val::Error),
            Some(group) => (captures.get(group as usize).map_or("", |it| it.as_str()), &piece[1..]),
            None => ("\\", piece),
        };
        site.spend(1)?;
        site.append(built, front)?;
        site.append(built, rest)?;
    }
    Ok(())
}
