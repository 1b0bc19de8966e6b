use std::mem;

use super::SyntaxError;

pub(crate) const NULL_FILE: &str = "/dev/null";

/// An output that is stored under another name, or at a URL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remap {
    pub from: String,
    pub to: String,
}

pub fn is_url(name: &str) -> bool {
    name.split_once("://").is_some_and(|(scheme, rest)| {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte);
        scheme.starts_with(|first: char| first.is_ascii_alphabetic())
            && scheme.bytes().all(is_allowed)
            && !rest.is_empty()
    })
}

/// `name` as seen from `folder`, without doubled slashes. Dots stay, as links may be on the way.
pub(crate) fn join_path(folder: &str, name: &str) -> String {
    let mut path = if name.starts_with('/') { name.into() } else { [folder, "/", name].concat() };
    while path.contains("//") {
        path = path.replace("//", "/");
    }
    path
}

pub(crate) fn split_files(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim_ascii).filter(|name| !name.is_empty())
}

/// Reads `a = b; c = d`. A backslash makes the `=` or `;` after it part of a name.
pub fn split_remaps(text: &str) -> Result<Vec<Remap>, SyntaxError> {
    let mut remaps = Vec::new();
    let (mut from, mut name) = (None, String::new());
    let mut characters = text.chars().peekable();
    loop {
        match characters.next() {
            Some('\\') => name.push(characters.next_if(|c| "=;".contains(*c)).unwrap_or('\\')),
            Some('=') if from.is_none() => from = Some(mem::take(&mut name)),
            end @ (Some(';') | None) => {
                match (from.take().as_deref().map(str::trim), mem::take(&mut name).trim()) {
                    (None, "") => {}
                    (None | Some(""), part) | (Some(part), "") => {
                        return Err(SyntaxError::Remap(part.into()));
                    }
                    (Some(from), to) => remaps.push(Remap { from: from.into(), to: to.into() }),
                }
                if end.is_none() {
                    return Ok(remaps);
                }
            }
            Some(character) => name.push(character),
        }
    }
}
