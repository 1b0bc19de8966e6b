//! Compiling regular expressions, and what they cost.

use std::{mem::replace, sync::Arc};

use regex_lite::{Captures, Regex, RegexBuilder};

use super::site::{Outcome, Site};
use crate::eval::{BYTES_PER_STEP, Val};
use crate::expr::Node;
use crate::{MAX_REGEX_BYTES, MAX_REGEX_GROUPS};

const SMALLEST_BYTES: usize = 1024;
/// A compiled pattern keeps memory by its size times its groups. One with more is not kept.
const KEPT_BYTES: usize = 8 * 1024;
/// A search takes time in proportion to the text times the compiled size. This much is one step.
const WORK_PER_STEP: usize = 4096;

pub(super) struct Pattern {
    regex: Regex,
    /// The compiled size, rounded up to a power of two.
    bytes: usize,
    /// Set if it has no repetition: a search reads no more than this past its match.
    longest_match: Option<usize>,
}

impl Pattern {
    /// Compiles once if it is small, and the arguments at `from`, which gave it, are constants.
    /// It costs the same steps each time, so that no value depends on earlier evaluations.
    pub fn of_call<'a>(
        site: &mut Site<'_, 'a>,
        source: &str,
        options: &str,
        from: [usize; 2],
    ) -> Outcome<'a, Arc<Self>> {
        site.spend(source.len())?;
        let compile = || Self::compile(source, options).map(Arc::new);
        let mut given = from.into_iter().filter_map(|index| site.call.arguments.get(index));
        let pattern = if given.all(|argument| matches!(argument.node(), Node::Literal(_))) {
            let is_small = |it: &Arc<Self>| it.bytes * it.regex.captures_len() <= KEPT_BYTES;
            site.call.pattern.get_or_init(|| compile().filter(is_small)).clone().or_else(compile)
        } else {
            compile()
        };
        site.spend(pattern.as_ref().map_or(MAX_REGEX_BYTES, |it| it.bytes) / BYTES_PER_STEP)?;
        pattern.ok_or(Val::Error)
    }

    fn compile(source: &str, options: &str) -> Option<Self> {
        let mut builder = RegexBuilder::new(&from_pcre(source)?);
        builder
            .case_insensitive(options.contains('i'))
            .multi_line(options.contains('m'))
            .dot_matches_new_line(options.contains('s'))
            .ignore_whitespace(options.contains('x'));
        let longest_match = (!source.contains(['*', '+', '{'])).then_some(source.len() * 4);
        // The library tells a pattern's size only by refusing it.
        let sizes = (SMALLEST_BYTES.ilog2()..=MAX_REGEX_BYTES.ilog2()).map(|power| 1 << power);
        let mut compiled = sizes.filter_map(|bytes| {
            Some(Self { regex: builder.size_limit(bytes).build().ok()?, bytes, longest_match })
        });
        compiled.next().filter(|pattern| pattern.regex.captures_len() <= MAX_REGEX_GROUPS + 1)
    }

    pub fn is_match<'a>(&self, site: &mut Site<'_, 'a>, text: &str) -> Outcome<'a, bool> {
        site.spend(self.steps(text.len()))?;
        Ok(self.regex.is_match(text))
    }

    pub fn search<'a, 't>(
        &self,
        site: &mut Site<'_, 'a>,
        text: &'t str,
        from: usize,
    ) -> Outcome<'a, Option<Captures<'t>>> {
        // The first search has paid for one reading of the whole text.
        let overlap = self.longest_match.filter(|_| from > 0);
        site.spend(self.steps(overlap.unwrap_or(text.len() - from)))?;
        Ok(self.regex.captures_at(text, from))
    }

    fn steps(&self, text_bytes: usize) -> usize {
        (text_bytes + 1).saturating_mul(self.bytes).div_ceil(WORK_PER_STEP)
    }
}

/// Escapes what is plain text to PCRE but syntax to `regex_lite`, and spells out `\Q…\E`. None for
/// what the two would read differently: `\v`, and a possessive quantifier.
fn from_pcre(source: &str) -> Option<String> {
    let mut translated = String::new();
    // Where the members of the open class begin in `translated`.
    let mut class = None;
    let (mut rest, mut is_after_quantifier) = (source, false);
    while let Some(first) = rest.chars().next() {
        let mut after = &rest[first.len_utf8()..];
        let count = count(after).filter(|_| first == '{');
        let is_quantifier =
            class.is_none() && (matches!(first, '*' | '+' | '?') || count.is_some());
        let follows_quantifier = replace(&mut is_after_quantifier, is_quantifier);
        let kept_whole = match (first, class) {
            ('+', None) if follows_quantifier => return None,
            ('\\', _) if after.starts_with('v') => return None,
            ('\\', _) if after.starts_with('Q') => {
                let (quoted, tail) = after[1..].split_once("\\E").unwrap_or((&after[1..], ""));
                translated.push_str(&regex_lite::escape(quoted));
                rest = tail;
                continue;
            }
            ('\\', _) if after.starts_with(['<', '>']) => {
                rest = after;
                continue;
            }
            ('\\', _) if after.starts_with("x{") => "x{".len(),
            ('\\', _) => after.chars().next().map_or(0, char::len_utf8),
            ('[', None) => {
                let caret = usize::from(after.starts_with('^'));
                class = Some(translated.len() + 1 + caret);
                caret
            }
            ('[', Some(_)) if let Some(length) = posix_class(after) => length,
            (']', Some(start)) if translated.len() > start => {
                class = None;
                0
            }
            ('{', None) if let Some(length) = count => length,
            ('{', None) | ('[' | ']' | '&' | '~' | '#' | ' ', Some(_)) => {
                translated.push('\\');
                0
            }
            _ => 0,
        };
        after = &after[kept_whole..];
        translated.push_str(&rest[..rest.len() - after.len()]);
        rest = after;
    }
    Some(translated)
}

/// The length of `:alpha:]`, or the like, at the front.
fn posix_class(text: &str) -> Option<usize> {
    let name = text.strip_prefix(':')?;
    let rest = name.trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '^');
    rest.strip_prefix(":]").map(|rest| text.len() - rest.len())
}

/// The length of `2}`, `2,}` or `2,3}` at the front.
fn count(text: &str) -> Option<usize> {
    let is_digit = |c: char| c.is_ascii_digit();
    let rest = text.trim_start_matches(is_digit);
    let rest = rest.strip_prefix(',').unwrap_or(rest).trim_start_matches(is_digit);
    rest.strip_prefix('}').filter(|_| text.starts_with(is_digit)).map(|it| text.len() - it.len())
}
