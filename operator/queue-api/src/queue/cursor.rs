//! The `continue` token. It holds all that a list needs to go on, so any replica can take it.

use std::{cmp::Ordering, fmt, str::FromStr};

use super::Batch;
use crate::failure::Failure;

/// The default is the start of a list. A forged one can only move within what the caller may list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cursor {
    /// The API server's token for the chunk of JobBatches that is being read; empty for the first.
    pub chunk: String,
    key: String,
    uid: String,
    index: u32,
}

impl Cursor {
    pub fn at(&self, batch: &Batch, index: u32) -> Self {
        Self { chunk: self.chunk.clone(), key: batch.key(), uid: batch.uid.to_string(), index }
    }

    pub fn in_chunk(&self, chunk: String) -> Self {
        Self { chunk, ..self.clone() }
    }

    /// The first of the batch's jobs that is not listed yet, or `None` if the list is past the batch.
    pub fn first_index(&self, batch: &Batch) -> Result<Option<u32>, Failure> {
        match batch.key().cmp(&self.key) {
            Ordering::Less => Ok(None),
            Ordering::Greater => Ok(Some(0)),
            Ordering::Equal if batch.uid.as_str() == self.uid => Ok(Some(self.index)),
            Ordering::Equal => Err(Failure::Expired("a JobBatch was deleted and made again")),
        }
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { chunk, key, uid, index } = self;
        write!(formatter, "{index}~{uid}~{key}~{chunk}")
    }
}

impl FromStr for Cursor {
    type Err = Failure;

    fn from_str(token: &str) -> Result<Self, Failure> {
        let mut parts = token.splitn(4, '~');
        let mut parse = || {
            Some(Self {
                index: parts.next()?.parse().ok()?,
                uid: parts.next()?.into(),
                key: parts.next()?.into(),
                chunk: parts.next()?.into(),
            })
        };
        parse().ok_or_else(|| Failure::BadRequest("the continue token is not this API's".into()))
    }
}
