//! The two syntaxes of `arguments` and `environment`.

use super::SyntaxError;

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

pub fn variable(entry: &str) -> Result<(String, String), SyntaxError> {
    match entry.split_once('=') {
        None => Err(SyntaxError::VariableWithoutValue(entry.into())),
        Some(("", _)) => Err(SyntaxError::ValueWithoutVariable(entry.into())),
        Some((name, value)) => Ok((name.into(), value.into())),
    }
}
