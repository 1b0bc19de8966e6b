use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// An attribute's name. It compares without regard to ASCII case, and prints as it was spelled.
#[derive(Clone)]
pub struct Name {
    head: u128,
    text: Arc<str>,
}

/// A borrowed name, to look one up without allocating.
#[derive(Clone, Copy)]
pub(crate) struct Key<'a> {
    /// The first bytes in lower case, so that most comparisons are one of integers.
    head: u128,
    pub text: &'a str,
}

const HEAD_BYTES: usize = size_of::<u128>();

impl<'a> Key<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut head = [0; HEAD_BYTES];
        for (folded, byte) in head.iter_mut().zip(text.bytes()) {
            *folded = byte.to_ascii_lowercase();
        }
        Self { head: u128::from_be_bytes(head), text }
    }

    #[inline]
    pub fn compare(self, other: Key) -> Ordering {
        self.head.cmp(&other.head).then_with(|| {
            if self.text.len().min(other.text.len()) <= HEAD_BYTES {
                self.text.len().cmp(&other.text.len())
            } else {
                compare_ignoring_case(self.text, other.text)
            }
        })
    }
}

pub(crate) fn compare_ignoring_case(left: &str, right: &str) -> Ordering {
    let fold = |byte: u8| byte.to_ascii_lowercase();
    left.bytes().map(fold).cmp(right.bytes().map(fold))
}

impl Name {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub(crate) fn key(&self) -> Key<'_> {
        Key { head: self.head, text: &self.text }
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self { head: Key::new(text).head, text: text.into() }
    }
}

impl From<String> for Name {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().compare(other.key())
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Name {}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.head.hash(state);
        for byte in self.text.bytes().skip(HEAD_BYTES) {
            byte.to_ascii_lowercase().hash(state);
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(&self.text, f)
    }
}
