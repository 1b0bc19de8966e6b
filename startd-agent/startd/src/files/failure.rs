use std::error::Error;

use kondor_protocol::{paths::BadPath, v1::End};
use tonic::{Code, Status};

use super::resolve::BadInput;
use crate::closed::Closed;

/// Why a transfer failed, for the user.
#[derive(Clone, Debug)]
pub enum Failure {
    /// The platform's fault. The starter asks again.
    Passing(String),
    Lasting(String),
}

/// Why a transfer ended early.
pub enum Fault {
    Failed(Failure),
    Closed(Closed),
}

impl Failure {
    pub fn broken_off() -> Self {
        Self::Passing("the schedd broke the transfer off".into())
    }
}

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        // A broken connection can have one of these codes too, but only it has a source.
        let is_the_spools_word = status.source().is_none();
        match status.code() {
            Code::InvalidArgument | Code::NotFound | Code::ResourceExhausted | Code::DataLoss
                if is_the_spools_word =>
            {
                Self::Lasting(status.message().to_owned())
            }
            _ => Self::Passing(format!("the schedd is unavailable: {}", status.message())),
        }
    }
}

impl From<BadInput> for Failure {
    fn from(error: BadInput) -> Self {
        Self::Lasting(error.to_string())
    }
}

impl From<BadPath> for Failure {
    fn from(error: BadPath) -> Self {
        Self::Lasting(error.to_string())
    }
}

impl From<Failure> for End {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Passing(error) => Self { error, is_transient: true },
            Failure::Lasting(error) => Self { error, is_transient: false },
        }
    }
}

impl<T: Into<Failure>> From<T> for Fault {
    fn from(failure: T) -> Self {
        Self::Failed(failure.into())
    }
}

impl From<Closed> for Fault {
    fn from(why: Closed) -> Self {
        Self::Closed(why)
    }
}
