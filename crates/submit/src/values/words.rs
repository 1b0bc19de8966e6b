//! The two syntaxes of `arguments` and `environment`.

use std::collections::BTreeMap;

use super::SyntaxError;

pub type Variables = BTreeMap<String, String>;

pub struct Arguments {
    pub words: Vec<String>,
    pub is_new_syntax: bool,
}

fn is_blank(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\n' | '\r')
}

pub fn split_on_blanks(text: &str) -> Vec<String> {
    text.split(is_blank).filter(|word| !word.is_empty()).map(String::from).collect()
}

/// The new syntax, as an ad holds it: single quotes group, and two of them inside stand for one.
pub fn split_words(text: &str) -> Result<Vec<String>, SyntaxError> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut open_quote = None;
    let mut characters = text.char_indices().peekable();
    while let Some((at, character)) = characters.next() {
        if open_quote.is_none() && is_blank(character) {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match (character, open_quote) {
            ('\'', None) => open_quote = Some(at),
            ('\'', Some(_)) if characters.next_if(|next| next.1 == '\'').is_none() => {
                open_quote = None;
            }
            _ => word.push(character),
        }
    }
    if let Some(at) = open_quote {
        return Err(SyntaxError::UnbalancedQuote(text[at..].into()));
    }
    words.extend(word);
    Ok(words)
}

fn variable(entry: &str) -> Result<(String, String), SyntaxError> {
    match entry.split_once('=') {
        None => Err(SyntaxError::VariableWithoutValue(entry.into())),
        Some(("", _)) => Err(SyntaxError::ValueWithoutVariable(entry.into())),
        Some((name, value)) => Ok((name.into(), value.into())),
    }
}

/// The reverse of [`split_words`], with quotes only around blanks and quotes, as HTCondor has them.
pub fn join_words(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut text = String::new();
    for word in words {
        if !text.is_empty() {
            text.push(' ');
        }
        let mut is_quoted = false;
        for character in word.as_ref().chars() {
            if is_quoted != (is_blank(character) || character == '\'') {
                is_quoted = !is_quoted;
                text.push('\'');
            }
            text.extend((character == '\'').then_some('\''));
            text.push(character);
        }
        text.extend(is_quoted.then_some('\''));
        text.extend(word.as_ref().is_empty().then_some("''"));
    }
    text
}

/// What follows the double quote that starts the new syntax, up to the one that ends it.
fn inside_double_quotes(mut rest: &str) -> Result<String, SyntaxError> {
    let mut inside = String::new();
    loop {
        let (before, after) = rest.split_once('"').ok_or(SyntaxError::UnterminatedDoubleQuote)?;
        inside.push_str(before);
        match after.strip_prefix('"') {
            Some(after) => rest = after,
            None if after.is_empty() => return Ok(inside),
            None => return Err(SyntaxError::AfterDoubleQuote(format!("\"{after}"))),
        }
        inside.push('"');
    }
}

/// The value of `arguments`. In the old syntax blanks separate, and `\"` is a double quote.
pub fn arguments(text: &str) -> Result<Arguments, SyntaxError> {
    if let Some(rest) = text.strip_prefix('"') {
        let words = split_words(&inside_double_quotes(rest)?)?;
        return Ok(Arguments { words, is_new_syntax: true });
    }
    match text.match_indices('"').find(|(at, _)| !text[..*at].ends_with('\\')) {
        Some((at, _)) => Err(SyntaxError::UnescapedDoubleQuote(text[at..].into())),
        None => Ok(Arguments {
            words: split_on_blanks(&text.replace("\\\"", "\"")),
            is_new_syntax: false,
        }),
    }
}

/// The value of `environment`. In the old syntax `;` separates, or `|` if the text starts with it.
pub fn environment(text: &str) -> Result<Variables, SyntaxError> {
    if let Some(rest) = text.strip_prefix('"') {
        return split_variables(&inside_double_quotes(rest)?);
    }
    let entries = text.split([if text.starts_with('|') { '|' } else { ';' }, '\n']);
    entries.map(str::trim_ascii_start).filter(|entry| !entry.is_empty()).map(variable).collect()
}

/// The attribute `Environment`.
pub fn split_variables(text: &str) -> Result<Variables, SyntaxError> {
    split_words(text)?.iter().map(|word| variable(word)).collect()
}

pub fn join_variables(variables: &Variables) -> String {
    join_words(variables.iter().map(|(name, value)| format!("{name}={value}")))
}
