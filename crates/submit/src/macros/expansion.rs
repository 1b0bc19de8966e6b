//! Finds `$(name)` and `$FUNCTION(…)` in a text, and replaces them.

use kondor_classad::Name;

use super::functions::Function;
use super::{Macros, is_macro_name};
use crate::site::OVERHEAD_BYTES;
use crate::{MAX_NESTING, MAX_SUBSTITUTIONS, MAX_VALUE_BYTES, Refusal};

/// The expansion of one value.
pub struct Expansion<'m, 'a> {
    pub macros: &'m mut Macros<'a>,
    /// The one macro to replace, with its text as it is.
    only: Option<&'m Name>,
    depth: usize,
    substitutions: usize,
}

impl<'m, 'a> Expansion<'m, 'a> {
    pub fn of_all(macros: &'m mut Macros<'a>) -> Self {
        Self { macros, only: None, depth: 0, substitutions: 0 }
    }

    pub fn of_only(macros: &'m mut Macros<'a>, name: &'m Name) -> Self {
        Self { only: Some(name), ..Self::of_all(macros) }
    }

    pub fn run(&mut self, text: &str) -> Result<String, Refusal> {
        let mut out = String::with_capacity(text.len());
        self.write(text, &mut out)?;
        Ok(out)
    }

    /// The value of a macro, if `name` is that of one.
    pub fn value(&mut self, name: &str) -> Result<Option<String>, Refusal> {
        let text = is_macro_name(name).then(|| self.macros.unexpanded(name)).flatten();
        text.map(|text| self.run(&text)).transpose()
    }

    fn write(&mut self, text: &str, out: &mut String) -> Result<(), Refusal> {
        if self.depth > MAX_NESTING {
            return Err(Refusal::new(format!("macros are nested more than {MAX_NESTING} deep"))
                .way_round("Look for macros that refer to each other."));
        }
        self.macros.site.spend(text.len())?;
        self.depth += 1;
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('$') {
            out.push_str(before);
            rest = self.replace(after, out)?;
        }
        out.push_str(rest);
        self.depth -= 1;
        check_length(out)
    }

    /// Writes what a `$` before `text` stands for, and returns the rest.
    fn replace<'t>(&mut self, text: &'t str, out: &mut String) -> Result<&'t str, Refusal> {
        if text.starts_with("$(") {
            out.push_str("$$");
            return Ok(&text[1..]);
        }
        let is_letter = |c: char| c.is_ascii_alphabetic() || c == '_';
        let (word, bracketed) = text.split_at(text.find(|c| !is_letter(c)).unwrap_or(text.len()));
        let function = Function::named(word);
        if bracketed.starts_with('(') && (word.is_empty() || function.is_some()) {
            self.count_substitution()?;
            let inside = inside_brackets(bracketed);
            self.macros.site.spend(inside.map_or(text.len(), str::len))?;
            let is_replaced = match (inside, function) {
                (None, _) => false,
                (Some(inside), None) => self.write_macro(inside, out)?,
                (Some(inside), Some(function)) => self.write_call(function, inside, out)?,
            };
            if let Some(inside) = inside.filter(|_| is_replaced) {
                check_length(out)?;
                return Ok(&bracketed[inside.len() + 2..]);
            }
        }
        out.push('$');
        Ok(text)
    }

    fn count_substitution(&mut self) -> Result<(), Refusal> {
        self.substitutions += 1;
        if self.substitutions > MAX_SUBSTITUTIONS {
            return Err(Refusal::new(format!(
                "the value has more than {MAX_SUBSTITUTIONS} macros"
            )));
        }
        self.macros.site.spend(OVERHEAD_BYTES)
    }

    fn skips(&self, name: &str) -> bool {
        self.only.is_some_and(|only| !only.as_str().eq_ignore_ascii_case(name))
    }

    /// False if `$(inside)` stays as it is.
    fn write_macro(&mut self, inside: &str, out: &mut String) -> Result<bool, Refusal> {
        let (name, default) = split_outside_brackets(inside, ':');
        let fits_default = |c: char| c.is_ascii_alphanumeric() || r"_./\$,: ()".contains(c);
        if self.skips(name) || !default.unwrap_or_default().chars().all(fits_default) {
            return Ok(false);
        }
        let computed = name.contains('$').then(|| self.run(name)).transpose()?;
        let name = computed.as_deref().unwrap_or(name);
        if !name.is_empty() && !is_macro_name(name) {
            return Ok(false);
        }
        if name.eq_ignore_ascii_case("DOLLAR") {
            out.push('$');
            return Ok(true);
        }
        let text = self.macros.unexpanded(name).filter(|text| !text.is_empty());
        let text = text.as_deref().or(default).unwrap_or_default();
        if self.only.is_some() {
            self.macros.site.spend(text.len())?;
            out.push_str(text);
        } else {
            self.write(text, out)?;
        }
        Ok(true)
    }

    fn write_call(
        &mut self,
        function: Function,
        inside: &str,
        out: &mut String,
    ) -> Result<bool, Refusal> {
        if self.skips(split_outside_brackets(inside, ',').0.trim()) {
            return Ok(false);
        }
        let only = self.only.take();
        let arguments = self.run(inside)?;
        let result = function.call(&arguments, self)?;
        self.only = only;
        self.macros.site.spend(result.len())?;
        out.push_str(&result);
        Ok(true)
    }
}

fn check_length(value: &str) -> Result<(), Refusal> {
    if value.len() > MAX_VALUE_BYTES {
        return Err(Refusal::new(format!(
            "the value is longer than {} MiB",
            MAX_VALUE_BYTES >> 20
        )));
    }
    Ok(())
}

/// What is between the bracket that `text` starts with and its partner.
fn inside_brackets(text: &str) -> Option<&str> {
    let mut depth = 0_usize;
    let end = text.bytes().position(|byte| {
        depth = depth + usize::from(byte == b'(') - usize::from(byte == b')');
        depth == 0
    })?;
    Some(&text[1..end])
}

/// Splits at the first `separator` that is in no brackets.
pub fn split_outside_brackets(text: &str, separator: char) -> (&str, Option<&str>) {
    let mut depth = 0_isize;
    let parts = text.split_once(|c| {
        depth += isize::from(matches!(c, '(' | '{')) - isize::from(matches!(c, ')' | '}'));
        depth == 0 && c == separator
    });
    parts.map_or((text, None), |(first, rest)| (first, Some(rest)))
}
