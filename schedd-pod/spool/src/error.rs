use std::io;

use kondor_protocol::paths::BadPath;
use rusqlite::ErrorCode;
use tonic::{Code, Status};

use crate::database::Unusable;

/// It is `Clone` because all the changes of one commit fail together.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Unusable(#[from] Unusable),
    #[error("the spool failed: {0}")]
    Failed(String),
    #[error("the spool has lost the content of a file: {0}")]
    Lost(String),
    #[error("the schedd is stopping")]
    Stopping,
    #[error("too many transfers are waiting at the schedd")]
    Busy,
    #[error("the transfer stalled or broke off")]
    Stalled,
    #[error("the spool does not know batch {0}")]
    UnknownBatch(u64),
    #[error(
        "namespace {namespace} has {used} bytes in the spool, and {wanted} more would pass its \
         quota of {quota}; delete finished batches, send large files by way of S3, or have the \
         AccessPoint's spool.namespaceQuota raised"
    )]
    OverQuota { namespace: String, used: u64, wanted: u64, quota: u64 },
    #[error(
        "the access point's volume is full; delete finished batches, or have the AccessPoint's \
         storage.size raised"
    )]
    VolumeFull,
    #[error("{0}")]
    Invalid(String),
    #[error("upload {0} is not in the spool, or has expired; send it with kubectl kondor submit")]
    NoSuchUpload(String),
    #[error("the upload of {0:?} has not arrived, or has another size; send it again")]
    Incomplete(String),
    #[error("the spool has no output {0:?} of that attempt")]
    NoSuchOutput(String),
    #[error("only {0} bytes of this upload have arrived; go on from there")]
    Gap(u64),
    #[error("a later attempt of the job has saved its files")]
    Superseded,
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self::VolumeFull,
            io::ErrorKind::UnexpectedEof => Self::Lost(error.to_string()),
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Self::VolumeFull,
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl From<BadPath> for Error {
    fn from(error: BadPath) -> Self {
        Self::Invalid(error.to_string())
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Unusable(_) | Error::Failed(_) => {
                tracing::error!(%error);
                Code::Unavailable
            }
            Error::Stopping | Error::Busy | Error::Stalled | Error::UnknownBatch(_) => {
                Code::Unavailable
            }
            Error::Lost(_) => Code::DataLoss,
            Error::OverQuota { .. } | Error::VolumeFull => Code::ResourceExhausted,
            Error::Invalid(_) | Error::Incomplete(_) | Error::Superseded => Code::InvalidArgument,
            Error::NoSuchUpload(_) | Error::NoSuchOutput(_) => Code::NotFound,
            Error::Gap(_) => Code::OutOfRange,
        };
        Self::new(code, error.to_string())
    }
}
