//! A job's arguments, environment and user. In version 2 of HTCondor's syntax, blanks separate
//! words and single quotes protect them. Version 1 has no quotes.

use std::collections::BTreeMap;

use super::site::{Outcome, Site, defined, list, text};
use crate::eval::Val;

const BLANKS: [char; 4] = [' ', '\t', '\n', '\r'];

fn quoted_words<'a>(site: &mut Site<'_, 'a>, line: &str) -> Outcome<'a, Vec<String>> {
    let (mut words, mut word) = (Vec::new(), None::<String>);
    let mut in_quotes = false;
    let mut chars = line.chars().peekable();
    while let Some(c) = chars.next() {
        if c == '\'' && !(in_quotes && chars.next_if_eq(&'\'').is_some()) {
            in_quotes = !in_quotes;
            word.get_or_insert_default();
        } else if !in_quotes && BLANKS.contains(&c) {
            words.extend(word.take());
        } else {
            word.get_or_insert_default().push(c);
        }
    }
    words.extend(word);
    site.spend(words.len())?;
    if in_quotes { Err(Val::Error) } else { Ok(words) }
}

/// Like HTCondor, this puts quotes around only the characters that need them.
fn quote(word: &str) -> String {
    let mut quoted = String::from(if word.is_empty() { "''" } else { "" });
    let mut in_quotes = false;
    for c in word.chars() {
        if in_quotes != (c == '\'' || BLANKS.contains(&c)) {
            in_quotes = !in_quotes;
            quoted.push('\'');
        }
        quoted.extend((c == '\'').then_some(c).into_iter().chain([c]));
    }
    quoted.extend(in_quotes.then_some('\''));
    quoted
}

fn is_version_1<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a, bool> {
    match site.optional(1) {
        Some(Val::Int(1)) => Ok(true),
        Some(Val::Int(2)) | None => Ok(false),
        _ => Err(Val::Error),
    }
}

pub(super) fn args_to_list<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let line = text(site.argument(0))?;
    let words = if is_version_1(site)? {
        line.split(BLANKS).filter(|word| !word.is_empty()).map(Val::Str).collect()
    } else {
        quoted_words(site, line)?.iter().map(|word| site.evaluator.string(word)).collect()
    };
    Ok(site.evaluator.list(words))
}

pub(super) fn list_to_args<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let is_version_1 = is_version_1(site)?;
    let items = list(site.argument(0)).or(Err(Val::Error))?;
    let words = site.items(items).map(|item| match text(item)? {
        word if !is_version_1 => Ok(quote(word)),
        word if word.contains(BLANKS) => Err(Val::Error),
        word => Ok(word.to_owned()),
    });
    let line = words.collect::<Outcome<Vec<_>>>()?.join(" ");
    site.string(&line)
}

/// The last setting of each name, in the order of the names.
fn environment<'a>(site: &mut Site<'_, 'a>, settings: &[impl AsRef<str>]) -> Outcome<'a> {
    site.spend(settings.len())?;
    let mut by_name = BTreeMap::new();
    for setting in settings.iter().map(AsRef::as_ref) {
        let (name, _) = setting.split_once('=').filter(|it| !it.0.is_empty()).ok_or(Val::Error)?;
        by_name.insert(name, quote(setting));
    }
    site.string(&Vec::from_iter(by_name.into_values()).join(" "))
}

pub(super) fn env_v1_to_v2<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let old = site.argument(0);
    defined(&[old])?;
    let settings = text(old)?.split([';', '\n']).map(|setting| setting.trim_start_matches(BLANKS));
    environment(site, &Vec::from_iter(settings.filter(|setting| !setting.is_empty())))
}

pub(super) fn merge_environment<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let mut settings = Vec::new();
    for value in site.rest(0).into_iter().filter(|value| !matches!(value, Val::Undefined)) {
        settings.extend(quoted_words(site, text(value)?)?);
    }
    environment(site, &settings)
}

/// A pool has no password file, so no user has a home.
pub(super) fn user_home<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    match (site.argument(0), site.optional(1)) {
        (_, Some(Val::Str(default))) if !default.is_empty() => Ok(Val::Str(default)),
        (Val::Str(_), _) => Ok(Val::Undefined),
        (user, _) => Err(user.rejected()),
    }
}

/// A pool has no map files, so no user is in a map.
pub(super) fn user_map<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    match site.pair() {
        [Val::Error, _] | [_, Val::Error] => Err(Val::Error),
        _ => site.optional(3).ok_or(Val::Undefined),
    }
}
