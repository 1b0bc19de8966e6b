//! Names, checked before they become part of a URL.

use std::{fmt, str::FromStr};

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum NameError {
    #[error(
        "{0:?} is not a valid name: use lower-case letters, digits and '-', and begin and end \
         with a letter or digit"
    )]
    Invalid(String),
    #[error("{0:?} is not a job's name, which is BATCH-INDEX, such as \"sweep-0\"")]
    NotAJob(String),
}

/// Accepts a DNS label, such as a namespace's name.
pub fn dns_label(name: &str) -> Result<String, NameError> {
    checked(name, name.len() <= 63 && is_label(name))
}

/// Accepts a DNS subdomain, such as a JobBatch's name.
pub fn dns_subdomain(name: &str) -> Result<String, NameError> {
    checked(name, name.len() <= 253 && name.split('.').all(is_label))
}

fn checked(name: &str, valid: bool) -> Result<String, NameError> {
    if valid { Ok(name.into()) } else { Err(NameError::Invalid(name.into())) }
}

fn is_label(text: &str) -> bool {
    !text.is_empty()
        && !text.starts_with('-')
        && !text.ends_with('-')
        && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

/// `BATCH-INDEX`.
#[derive(Clone, Debug, PartialEq)]
pub struct JobName {
    pub batch: String,
    pub index: u32,
}

impl FromStr for JobName {
    type Err = NameError;

    fn from_str(text: &str) -> Result<Self, NameError> {
        let parse = || {
            let (batch, index) = text.rsplit_once('-')?;
            Some(Self { batch: dns_subdomain(batch).ok()?, index: index.parse().ok()? })
        };
        // RBAC can grant a job by its name, so a job has one spelling: `sweep-07` is no job.
        parse()
            .filter(|name| name.to_string() == text)
            .ok_or_else(|| NameError::NotAJob(text.into()))
    }
}

impl fmt::Display for JobName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}", self.batch, self.index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_follows_the_last_hyphen() {
        assert_eq!("run-1.b-2-30".parse(), Ok(JobName { batch: "run-1.b-2".into(), index: 30 }));
    }

    #[test]
    fn a_job_has_one_spelling() {
        for text in ["sweep", "sweep-", "-1", "sweep-07", "sweep-+7", "sweep--7", "a-4294967296"] {
            assert_eq!(text.parse::<JobName>(), Err(NameError::NotAJob(text.into())));
        }
    }

    #[test]
    fn a_name_holds_nothing_that_a_url_or_a_selector_would_read() {
        for name in ["", "..", "a/b", "a?b", "a,b=c", "a b", "A", "a.", &"a".repeat(254)] {
            assert!(dns_subdomain(name).is_err(), "{name}");
        }
        assert!(dns_subdomain("a.b").is_ok());
        assert!(dns_label("a.b").is_err());
    }
}
