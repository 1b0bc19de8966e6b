//! What a starter has said of its job on one connection.

use std::sync::OnceLock;

use kondor_classad::{Ad, Expr, Value};
use kondor_protocol::v1::{Attribute, JobStatus};

pub struct Job {
    status: JobStatus,
    /// Parsed when a policy first reads it.
    ad: OnceLock<Ad>,
}

impl Job {
    /// Only an attempt's first status has its attributes.
    pub fn following(earlier: Option<Self>, status: JobStatus) -> Self {
        match earlier.filter(|job| job.status.attempt == status.attempt) {
            Some(Self { status: JobStatus { attributes, .. }, ad }) => {
                Self { status: JobStatus { attributes, ..status }, ad }
            }
            None => Self { status, ad: OnceLock::new() },
        }
    }

    pub fn status(&self) -> &JobStatus {
        &self.status
    }

    pub(super) fn ad(&self) -> &Ad {
        self.ad.get_or_init(|| parse_ad(&self.status.attributes))
    }
}

/// An attribute that does not parse is `error`, and spoils only what reads it.
pub(super) fn parse_ad(attributes: &[Attribute]) -> Ad {
    let parsed = attributes.iter().map(|Attribute { name, expression }| {
        (name.as_str(), expression.parse::<Expr>().unwrap_or_else(|_| Value::Error.into()))
    });
    parsed.collect()
}
