//! The one rule for the names of files that travel, which both ends of every transfer apply.

const MAX_PATH_BYTES: usize = 1024;
const MAX_PART_BYTES: usize = 255;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadPath {
    #[error("{0:?} is not a name inside the folder: it is absolute, or has an empty, . or .. part")]
    Escapes(String),
    #[error("{0:?} has a control character")]
    Control(String),
    #[error("a name is longer than {MAX_PATH_BYTES} bytes, or {MAX_PART_BYTES} between slashes")]
    TooLong,
}

/// Accepts a path that stays below the folder that it is joined to, as long as no link is followed.
pub fn check(path: &str) -> Result<(), BadPath> {
    if path.len() > MAX_PATH_BYTES || path.split('/').any(|part| part.len() > MAX_PART_BYTES) {
        Err(BadPath::TooLong)
    } else if path.chars().any(char::is_control) {
        Err(BadPath::Control(path.into()))
    } else if path.split('/').any(|part| matches!(part, "" | "." | "..")) {
        Err(BadPath::Escapes(path.into()))
    } else {
        Ok(())
    }
}

/// Whether this is a SHA-256 as the messages write it.
pub fn is_sha256(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_below_the_folder_pass() {
        for path in ["a", "a/b.txt", "..a/b..", "größe 1.csv"] {
            assert_eq!(check(path), Ok(()));
        }
        for path in ["", "/a", "a/", "a//b", "./a", "..", "a/../../b"] {
            assert_eq!(check(path), Err(BadPath::Escapes(path.into())));
        }
        assert_eq!(check("a\0"), Err(BadPath::Control("a\0".into())));
        assert_eq!(check(&"a".repeat(256)), Err(BadPath::TooLong));
    }
}
